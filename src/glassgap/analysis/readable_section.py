"""The readable model's entry in a result: its formula, its score by size, and the gap that it closes."""

import numpy as np

from glassgap.analysis.comparison import Comparison
from glassgap.analysis.readable_summary import summarize_readable
from glassgap.arrays import Json
from glassgap.catalog.shaped import READABLE
from glassgap.formula.formula import Formula
from glassgap.protocol.competitors import Fold
from glassgap.protocol.plan import Plan


def readable_section(plan: Plan, comparison: Comparison, final: Formula, teacher: str | None) -> Json:
    folds = comparison.contenders[READABLE]
    formulas = [Formula.from_json(fold.details["formula"]) for fold in folds]
    features = plan.dataset.features
    summary = summarize_readable(
        final, formulas, features.iloc[plan.kept_split.train] if plan.kept_split else features
    )
    summary["fitted_on"] = fitted_on(plan)
    return summary | {"teacher": teacher, "size_curve": _size_curve(folds)} | closed_share(comparison)


def fitted_on(plan: Plan) -> str:
    if plan.outer.kind != "test_column":
        return "all_rows"
    return "development_rows" if plan.kept_split else "development_and_test_rows"


def _size_curve(folds: list[Fold]) -> list[Json]:
    """The mean held-out score of each fold's largest formula with at most that many terms."""
    paths = [fold.details["sizes"] for fold in folds]
    largest = max(path[-1]["terms"] for path in paths)
    limits = {point["terms"] for path in paths for point in path[:-1]} | {largest}
    curve = []
    for limit in sorted(limits):
        within = [[point["score"] for point in path if point["terms"] <= limit] for path in paths]
        if all(within) and (scores := [points[-1] for points in within if points[-1] is not None]):
            curve.append({"terms": limit, "score": float(np.mean(scores))})
    return curve


def closed_share(comparison: Comparison) -> Json:
    if not {"plain", "black"} <= comparison.contenders.keys():
        return {
            "closed": None,
            "closed_note": "The share of the gap closed needs a plain model and a black box.",
        }
    whole, closed = comparison.lead("black", "plain"), comparison.lead(READABLE, "plain")
    if not comparison.evidence.interval(whole)[0] > 0:
        note = (
            "The black box is not clearly ahead of the plain models, so there is no gap to take a share of."
        )
        return {"closed": None, "closed_note": note}
    low, high = comparison.evidence.ratio_interval(closed, whole)
    return {"closed": {"share": closed.value / whole.value, "low": low, "high": high}, "closed_note": None}
