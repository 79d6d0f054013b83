"""Changes that someone who keeps their own regression can make, read off the readable formula."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.formula.formula import Formula
from glassgap.formula.level_table import table_of
from glassgap.formula.neutral import without_neutral_bands
from glassgap.formula.terms import Term

_MOST_ADVICE = 8
# Advice must move the score by this share of its standard deviation, beyond what straight lines can do.
_LEAST_EFFECT = 0.05
# Two knots are the same finding if fewer than this share of the rows lie between them.
_NEARBY = 0.15
_KINDS = {
    "above": "bend",
    "below": "bend",
    "greater": "step",
    "at_most": "step",
    "missing": "missing",
    "equals": "code",
}


class _ChangeKey(NamedTuple):
    kind: str
    columns: tuple[str, ...]


class Suggestion(NamedTuple):
    """Terms to add, the most important first, and in how many of the folds they were found too."""

    kind: str
    terms: list[Term]
    folds: int
    of: int


def advise(final: Formula, fold_formulas: Sequence[Formula], features: pd.DataFrame) -> list[Suggestion]:
    """The changes to a plain model that the formula suggests, the most useful first.

    A change that no fold found is left out. One fold measures no stability, so it is not counted.
    """
    changes = _terms_by_change(final)
    effects = {change: _effect_beyond_plain(final, terms, features) for change, terms in changes.items()}
    least = _LEAST_EFFECT * float(np.sqrt(final.scores(features).var(axis=0).sum()))
    useful = sorted((change for change in changes if effects[change] > least), key=lambda c: -effects[c])
    by_fold = [_terms_by_change(formula) for formula in fold_formulas]
    advice = []
    for change in useful:
        terms = sorted(changes[change], key=lambda term: -term.importance)
        folds = sum(_agrees(change, terms[0], fold.get(change, []), features) for fold in by_fold)
        if folds or not by_fold:
            counts = (folds, len(by_fold)) if len(by_fold) > 1 else (0, 0)
            advice.append(Suggestion(change.kind, terms, *counts))
    return advice[:_MOST_ADVICE]


def _terms_by_change(formula: Formula) -> dict[_ChangeKey, list[Term]]:
    """The terms that a plain model lacks. It has a slope for each number and an effect for each level."""
    changes: dict[_ChangeKey, list[Term]] = {}
    for term in without_neutral_bands(formula).terms:
        if table_of(term):
            kind: str | None = "table"
        elif len(term.factors) == 1:
            kind = _KINDS.get(term.simple_factors[0].kind)
        else:
            kind = "interaction" if len(term.columns) == 2 else "curve"
        if kind:
            changes.setdefault(_ChangeKey(kind, tuple(sorted(term.columns))), []).append(term)
    return changes


def _effect_beyond_plain(formula: Formula, terms: list[Term], features: pd.DataFrame) -> float:
    """The standard deviation of what the terms add to plain effects of their own columns."""
    plain: list[Floats] = [np.ones(len(features))]
    for name in terms[0].columns:
        rule = formula.rules[name]
        if rule.kind == "numeric":
            numbers = rule.numbers(features[name])
            plain.append((numbers - numbers.mean()) / (numbers.std() or 1.0))
    added = np.zeros((len(features), len(formula.intercept)))
    for term in terms:
        values = [formula.factor_values(factor, features) for factor in term.factors]
        plain += [values[at] for at, factor in enumerate(term.simple_factors) if factor.kind == "in"]
        added += np.outer(math.prod(values), term.coefficients)
    design = np.column_stack(plain)
    return float(np.sqrt((added - design @ np.linalg.lstsq(design, added)[0]).var(axis=0).sum()))


def _agrees(change: _ChangeKey, leading: Term, theirs: list[Term], features: pd.DataFrame) -> bool:
    """Whether a fold's terms make the same change: for a bend or a step, at nearly the same knot."""
    if change.kind not in ("bend", "step"):
        return bool(theirs)
    values = features[change.columns[0]].dropna()
    ours = values > leading.simple_factors[0].knot
    return any((ours != (values > term.simple_factors[0].knot)).mean() < _NEARBY for term in theirs)
