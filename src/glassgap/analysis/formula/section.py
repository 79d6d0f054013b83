"""The readable model's entry in a result: its formula, its score by size, and the gap that it closes."""

import numpy as np

from glassgap.analysis.formula.advice import Suggestion, advise
from glassgap.analysis.formula.summary import summarize_readable
from glassgap.analysis.formula.table import term_table
from glassgap.analysis.verdict.comparison import Comparison
from glassgap.catalog.shaped import FREE_FORM, READABLE
from glassgap.core.types import Json
from glassgap.formula.formula import Formula
from glassgap.formula.level_rows import level_rows
from glassgap.protocol.competitors import Fold
from glassgap.results.level_effects import LevelEffect
from glassgap.results.readable import Closed, FittedOn, FormCost, FormulaFindings, SizePoint

_MOST_ROWS = 20_000


def describe_formula(
    comparison: Comparison, final: Formula, fit: Json, fitted_on: FittedOn
) -> tuple[FormulaFindings, list[Suggestion]]:
    """What the formula holds on the rows that it was fitted to, and what a plain model could take from it."""
    contest, folds = comparison.contest, comparison.contenders[READABLE]
    formulas = [Formula.from_json(fold.details["formula"]) for fold in folds]
    dataset = contest.dataset
    rows = contest.first_repeat[0].train if fitted_on == "development_rows" else np.arange(len(dataset))
    features, units = dataset.features.iloc[rows], contest.design.take(rows).units
    table = term_table(final, formulas, features, dataset.target[rows], dataset.weights(rows), units)
    level_effects = [LevelEffect(**row) for row in level_rows(final, features)]
    if len(features) > _MOST_ROWS:
        features = features.sample(_MOST_ROWS, random_state=0)
    found = FormulaFindings(
        **dict(summarize_readable(final, formulas, features)),
        teacher=fit.get("teacher"),
        confirmed=fit.get("confirmed"),
        form=final.form,
        form_cost=_form_cost(comparison) if final.form != "free" else None,
        table=table,
        intervals="selective",
        level_effects=level_effects,
        ratio_name=final.task.family.ratio,
        fitted_on=fitted_on,
        size_curve=_size_curve(folds),
        closed=closed_share(comparison),
    )
    return found, advise(final, formulas, features)


def _form_cost(comparison: Comparison) -> FormCost | None:
    free = next((other for other in comparison.competitors if other.name == FREE_FORM and other.folds), None)
    return FormCost(**dict(comparison.measured_lead(free.folds, READABLE))) if free else None


def _size_curve(folds: list[Fold]) -> list[SizePoint]:
    """The mean held-out score of each fold's largest formula with at most that many terms."""
    paths = [fold.details["sizes"] for fold in folds]
    largest = max(path[-1]["terms"] for path in paths)
    limits = {point["terms"] for path in paths for point in path[:-1]} | {largest}
    curve = []
    for limit in sorted(limits):
        within = [[point["score"] for point in path if point["terms"] <= limit] for path in paths]
        if all(within) and (scores := [points[-1] for points in within if points[-1] is not None]):
            curve.append(SizePoint(terms=limit, score=np.mean(scores)))
    return curve


def closed_share(comparison: Comparison) -> Closed | None:
    """The formula's share of the gap from plain to black, or None unless that gap is clear."""
    if not {"plain", "black"} <= comparison.contenders.keys():
        return None
    whole, closed = comparison.lead("black", "plain"), comparison.lead(READABLE, "plain")
    if not comparison.evidence.interval(whole)[0] > 0:
        return None
    low, high = comparison.evidence.ratio_interval(closed, whole)
    return Closed(share=closed.value / whole.value, low=low, high=high)
