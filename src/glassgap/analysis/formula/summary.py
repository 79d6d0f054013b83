"""What a result says about the readable formula: its columns, their shapes, and how stable it is."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.formula.formula import Formula
from glassgap.results.readable import ColumnShape, Effect, FormulaColumn, FormulaSummary, Recurrence

_CURVE_POINTS = 40


def summarize_readable(
    final: Formula, fold_formulas: Sequence[Formula], features: pd.DataFrame
) -> FormulaSummary:
    """Describe `final`, which was fitted to `features`, beside the formulas that the outer folds found."""
    # One split says nothing of stability.
    folds = len(fold_formulas) if len(fold_formulas) > 1 else 0
    found = Counter(group for formula in fold_formulas for group in _column_groups(formula))
    return FormulaSummary(
        formula=str(final),
        terms=len(final.terms),
        columns=[
            FormulaColumn(
                name=name,
                importance=final.importance[name],
                terms=sum(name in term.columns for term in final.terms),
                recurrence=found[(name,)] / folds if folds else None,
            )
            for name in final.rules
        ],
        recurrence=_recurrence(final, found, folds),
        shapes=[_shape(final, name, features) for name in final.rules],
    )


def _column_groups(formula: Formula) -> set[tuple[str, ...]]:
    """Each column that the formula reads, and each pair that shares a term."""
    return {(name,) for name in formula.rules} | {tuple(sorted(term.columns)) for term in formula.terms}


def _recurrence(final: Formula, found: Counter[tuple[str, ...]], folds: int) -> list[Recurrence]:
    """The final formula's columns and pairs, and those it lacks that half the folds or more used."""
    if not folds:
        return []
    in_final = _column_groups(final)
    listed = in_final | {group for group, count in found.items() if 2 * count >= folds}

    def order(group: tuple[str, ...]) -> tuple[int, int, float, tuple[str, ...]]:
        return -found[group], len(group), -sum(final.importance.get(name, 0.0) for name in group), group

    return [
        Recurrence(
            columns=list(group),
            folds=found[group],
            of=folds,
            share=found[group] / folds,
            in_final=group in in_final,
        )
        for group in sorted(listed, key=order)
    ]


def _shape(formula: Formula, name: str, features: pd.DataFrame) -> ColumnShape:
    """The partial dependence of the score on one column, less its mean over the rows."""
    column, rule = features[name], formula.rules[name]
    present = column.dropna()
    if rule.kind == "numeric":
        points: list[float] | list[str] = _curve_points(formula, name)
        spread = {"deciles": present.quantile(np.arange(1, 10) / 10).tolist()}
    else:
        points = list(rule.levels)
        counts = present.value_counts().reindex(points, fill_value=0)
        spread = {"shares": (counts / len(column)).tolist()}
    effects = _effects(formula, name, pd.Series([*points, np.nan]), features)
    labels = formula.classes if formula.task.family.per_class else (None,)
    partners = (other for term in formula.terms if name in term.columns for other in term.columns)
    return ColumnShape(
        column=name,
        kind=rule.kind,
        unit=formula.task.family.unit,
        x=points,
        series=[
            Effect(label=label, y=y[:-1].tolist(), missing=y[-1] if column.hasnans else None)
            for label, y in zip(labels, effects, strict=True)
        ],
        interacts_with=[other for other in dict.fromkeys(partners) if other != name],
        **spread,
    )


def _curve_points(formula: Formula, name: str) -> list[float]:
    """Even steps, every knot, and a point just past each step so that it is drawn upright."""
    rule = formula.rules[name]
    factors = [factor for term in formula.terms for factor in term.factors if factor.column == name]
    knots = [factor.knot for factor in factors if factor.kind not in ("linear", "missing")]
    past = [np.nextafter(factor.knot, np.inf) for factor in factors if factor.kind in ("greater", "at_most")]
    points = np.concatenate([np.linspace(rule.low, rule.high, _CURVE_POINTS), knots, past])
    return [float(point) for point in np.unique(np.clip(points, rule.low, rule.high))]


def _effects(formula: Formula, name: str, points: pd.Series, features: pd.DataFrame) -> Floats:
    """(outputs, points). A term is a product, so its other factor enters by its mean."""
    effects, rule = np.zeros((len(formula.intercept), len(points))), formula.rules[name]
    for term in formula.terms:
        if own := [factor for factor in term.factors if factor.column == name]:
            others = (formula.factor_values(f, features).mean() for f in term.factors if f not in own)
            at_points = math.prod(factor.values(points, rule) for factor in own)
            usual = np.mean(math.prod(factor.values(features[name], rule) for factor in own))
            effects += np.outer(term.coefficients, math.prod(others) * (at_points - usual))
    return effects
