"""The readable formula's advice, in words."""

from collections.abc import Collection

from glassgap.analysis.formula.advice import Change
from glassgap.formula.terms import name_text, number_text
from glassgap.results.readable import Advice, FormulaFindings, Readable


def readable_in_words(found: FormulaFindings, changes: list[Change], sides: Collection[str]) -> Readable:
    """`sides` names those that have a score."""
    note = "The share of the gap closed needs a plain model and a black box."
    if "plain" in sides and "black" in sides:
        note = (
            "The black box is not clearly ahead of the plain models, so there is no gap to take a share of."
        )
    advice = list(map(advice_in_words, changes))
    return Readable(**dict(found), advice=advice, closed_note=None if found.closed else note)


def advice_in_words(change: Change) -> Advice:
    return Advice(text=_sentence(change), folds=change.folds, of=change.of)


def _sentence(change: Change) -> str:
    leading = change.terms[0]
    names = " and ".join(map(name_text, leading.columns))
    if change.kind == "missing":
        return f"Add a flag for rows where {names} is missing."
    if change.kind == "interaction":
        return f"Add an interaction of {names}: {leading.product}."
    if change.kind == "curve":
        return f"Add a curve in {names}: {leading.product}."
    *others, last = map(number_text, sorted({term.factors[0].knot for term in change.terms}))
    if others:
        return f"Add {change.kind}s in {names} at {', '.join(others)} and {last}."
    return f"Add a {change.kind} in {names} at {last}."
