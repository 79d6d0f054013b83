"""A model's score, calibration and gap in each level of a column, and whether the levels differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from glassgap.analysis.validation.calibration import Calibrated, calibrations, worst
from glassgap.analysis.validation.cases import Cases, Estimate, rows_by_code
from glassgap.core.types import Floats, Ints
from glassgap.results.breakdowns import Contrast, Level, Measured, Role
from glassgap.tasks.metrics import Metric

# With fewer deciding rows, an estimate and its error move together too much for a test.
_FEWEST_TO_TEST = 20


@dataclass(frozen=True, eq=False)
class Rival:
    """Its `prediction` is NaN where it has none. `metric` is one that can judge it."""

    name: str
    prediction: Floats
    metric: Metric

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(np.isfinite(np.atleast_2d(self.prediction.T)[0]))


@dataclass(frozen=True, eq=False)
class Judged:
    """One model on some rows that have outcomes."""

    cases: Cases
    prediction: Floats
    metric: Metric
    rival: Rival | None = None

    def take(self, rows: Ints) -> "Judged":
        rival = self.rival and Rival(self.rival.name, self.rival.prediction[rows], self.rival.metric)
        return Judged(self.cases.take(rows), self.prediction[rows], self.metric, rival)

    @cached_property
    def score(self) -> Estimate:
        return self.cases.score(self.metric, self.prediction)

    @cached_property
    def calibrations(self) -> list[Calibrated]:
        return calibrations(self.cases, self.prediction)

    @cached_property
    def gap(self) -> Estimate:
        """The rival's lead, on the rows that it has."""
        if self.rival is None or not len(rows := self.rival.rows):
            return Estimate(math.nan, math.nan)
        return self.cases.take(rows).lead(
            self.rival.metric, self.rival.prediction[rows], self.prediction[rows]
        )


def measured(estimate: Estimate, metric: Metric | None = None) -> Measured:
    low, high = map(metric.within_range if metric else float, estimate.interval)
    return Measured(value=estimate.value, low=low, high=high)


def split_by(judged: Judged, levels: pd.Categorical) -> dict[str, Judged]:
    members = zip(levels.categories, rows_by_code(levels.codes, len(levels.categories)), strict=True)
    return {level: judged.take(rows) for level, rows in members if len(rows)}


def level_section(column: str, level: str, part: Judged) -> Level:
    gap, calibration = measured(part.gap), worst(part.calibrations)
    return Level(
        column=column,
        level=level,
        rows=len(part.cases),
        scored=len(part.cases),
        predicted=calibration.expected if calibration.seen.label is None else None,
        score=measured(part.score, part.metric),
        calibration=calibration.figures(),
        gap=gap.value,
        low=gap.low,
        high=gap.high,
    )


def contrast(
    column: str,
    role: Role,
    parts: list[Judged],
    model: str,
    is_feature: bool,
) -> Contrast:
    p_values = {name: p for name, p in _tests(parts) if not math.isnan(p)}
    return Contrast(
        column=column,
        role=role,
        model=model,
        rival=next((part.rival.name for part in parts if part.rival), None),
        is_feature=is_feature,
        p_values=p_values,
        differs=[name for name, p in p_values.items() if p * len(p_values) < 0.05],
    )


def _tests(parts: list[Judged]) -> Iterator[tuple[str, float]]:
    parts = [part for part in parts if part.cases.deciding >= _FEWEST_TO_TEST]
    yield "score", chance_of_spread([part.score for part in parts])
    for name in ("intercept", "slope"):
        by_class = zip(*(part.calibrations for part in parts), strict=True)
        chances = [chance_of_spread([getattr(each, name) for each in found]) for found in by_class]
        if chances := [chance for chance in chances if not math.isnan(chance)]:
            yield name, min(1, min(chances) * len(chances))
    yield "gap", chance_of_spread([part.gap for part in parts])


def chance_of_spread(estimates: list[Estimate]) -> float:
    """Welch's test that independent estimates have one true value."""
    usable = [(e.value, e.error**-2, e.freedom) for e in estimates if e.error > 0 and math.isfinite(e.value)]
    if (count := len(usable)) < 2:
        return math.nan
    values, precision, freedom = np.array(usable).T
    spread = precision @ (values - np.average(values, weights=precision)) ** 2 / (count - 1)
    doubt = np.sum((1 - precision / precision.sum()) ** 2 / freedom) / (count**2 - 1)
    return float(special.fdtrc(count - 1, 1 / (3 * doubt), spread / (1 + 2 * (count - 2) * doubt)))
