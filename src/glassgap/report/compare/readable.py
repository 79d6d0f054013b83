"""The readable formula's advice, in words."""

from collections import Counter
from collections.abc import Collection, Mapping

from glassgap.analysis.formula.advice import Suggestion
from glassgap.core.wording import counted, listed
from glassgap.formula.constraints import Code
from glassgap.formula.formula import Factor, Formula
from glassgap.formula.neutral import neutral_flags
from glassgap.formula.terms import name_text, printed_number
from glassgap.report.wording import number, standing, standing_interval
from glassgap.results.readable import Advice, FormulaFindings, Readable


def readable_in_words(found: FormulaFindings, changes: list[Suggestion], sides: Collection[str]) -> Readable:
    """The formula's findings with their advice and notes. `sides` names those that have a score."""
    note = "The share of the gap closed needs a plain model and a black box."
    if "plain" in sides and "black" in sides:
        note = (
            "The black box is not clearly ahead of the plain models, so there is no gap to take a share of."
        )
    advice = list(map(advice_in_words, changes))
    return Readable(**dict(found), advice=advice, closed_note=None if found.closed else note)


def advice_in_words(change: Suggestion) -> Advice:
    return Advice(text=_sentence(change), folds=change.folds, of=change.of)


def _sentence(change: Suggestion) -> str:
    leading = change.terms[0]
    names = " and ".join(map(name_text, leading.columns))
    if change.kind == "missing":
        return f"Add a flag for rows where {names} is missing."
    if change.kind == "table":
        return f"Add a table of shrunken effects for the levels of {names}: {leading.written}."
    if change.kind == "code":
        return f"Add a flag for {listed([term.product for term in change.terms])}."
    if change.kind == "interaction":
        return f"Add an interaction of {names}: {leading.product}."
    if change.kind == "curve":
        return f"Add a curve in {names}: {leading.product}."
    *others, last = map(printed_number, sorted({term.simple_factors[0].knot for term in change.terms}))
    if others:
        return f"Add {change.kind}s in {names} at {', '.join(others)} and {last}."
    return f"Add a {change.kind} in {names} at {last}."


def origin(readable: Readable) -> str:
    """The sentences on whether the labels or a black box chose the terms."""
    teacher, confirmed = (readable.teacher or "").rstrip("."), readable.confirmed
    if confirmed is None:
        return f"The search for its terms was guided by {teacher}." if teacher else ""
    if teacher.startswith("none"):
        return "There was nothing to learn from."
    if marks := support_counts(readable):
        return f"{marks} The search for terms was guided by {teacher}."
    if confirmed < readable.terms:
        return (
            f"The labels by themselves chose {confirmed} of its {counted(readable.terms, 'term')}. "
            f"The rest are less sure: they imitate a black box that did better on held-out rows, {teacher}."
        )
    chosen = "The labels by themselves chose every term" if confirmed else "The labels support no term"
    return f"{chosen}. A black box added none; it was {teacher}."


def support_counts(readable: Readable) -> str:
    """The sentence on how many terms have each mark, or "" where they have none."""
    if not (marks := {row.support for row in readable.table} - {None}):
        return ""
    if marks == {"confirmed"}:
        return "The labels confirm every term."
    counts = Counter(support for _, support in {(row.term, row.support) for row in readable.table})
    parts = [
        (readable.confirmed, "confirmed by the labels"),
        (counts["suggested"], "only suggested by the black box"),
        (counts["required"], "required by your options"),
    ]
    said = [f"{count} {'is' if count == 1 else 'are'} {what}" for count, what in parts if count]
    return f"Of its terms, {listed(said)}."


def form_cost(readable: Readable, digits: int) -> str:
    """The sentence on what an additive or scorecard form costs, or "" where that was not measured."""
    if not (cost := readable.form_cost) or cost.gap is None:
        return ""
    subject = "Keeping it additive" if readable.form == "additive" else "Keeping it to a scorecard"
    price = f"costs {number(cost.gap, digits)}" if round(cost.gap, digits) > 0 else "cost nothing here"
    lead = f"{standing(cost.gap, digits)} it{standing_interval(cost.low, cost.high, digits)}"
    return f"{subject} {price}: a formula of free form scored {lead}."


def code_notes(formula: Formula, special: Mapping[str, tuple[Code, ...]]) -> list[str]:
    """A note for each special code that has no effect of its own, in the columns that the formula reads."""
    factors, neutral = formula.leaves(), neutral_flags(formula)
    notes = []
    for name, rule in formula.rules.items():
        for code in special.get(name, ()):
            if not isinstance(code, str):
                flag, shown, fate = (
                    Factor(name, "equals", code),
                    printed_number(code),
                    printed_number(rule.fill),
                )
            else:
                flag, shown, fate = Factor(name, "in", levels=(code,)), repr(code), "a label in no set"
            if flag in neutral:
                notes.append(
                    f"The code {shown} in {name_text(name)} has no effect of its own: too few rows hold it. "
                    "It gets the average effect of the column."
                )
            elif flag not in factors and (rule.kind == "numeric" or rule.ordered):
                notes.append(
                    f"The code {shown} in {name_text(name)} has no effect of its own: too few rows hold it, "
                    f"they do not differ enough, or the terms ran out. It scores as {fate}."
                )
    return notes
