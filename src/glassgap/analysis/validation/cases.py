"""Rows with outcomes, on which predictions that are already made are scored, with the error of sampling."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from glassgap.core.types import Floats, Ints
from glassgap.protocol.identity import rng_for
from glassgap.protocol.splits import effective_count
from glassgap.tables.levels import clusters
from glassgap.tasks.calibrand import Calibrand
from glassgap.tasks.metrics import Metric
from glassgap.tasks.task import Task

_BLOCKS = 50
# With this many rows in each block, and of each kind that decides a score, a block can be scored alone.
_AMPLE_ROWS, _AMPLE_DECIDING = 200, 20
_FEWEST_DECIDING = 5


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error, which is NaN where the rows are too few to measure it."""

    value: float
    error: float
    freedom: float = math.inf

    @property
    def interval(self) -> tuple[float, float]:
        reach = self.error * special.stdtrit(self.freedom, 0.975)
        return self.value - reach, self.value + reach

    @property
    def chance_above(self) -> float:
        """The one-sided p-value of a true value of 0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(special.stdtr(self.freedom, -np.divide(self.value, self.error)))

    @property
    def chance(self) -> float:
        return 2 * replace(self, value=abs(self.value)).chance_above

    def with_error(self, further: float) -> Self:
        """Allowing for an independent error as well."""
        return replace(self, error=math.hypot(self.error, further))


@dataclass(frozen=True, eq=False)
class Cases:
    task: Task
    classes: tuple[str, ...]
    y: np.ndarray
    weights: Floats
    # Each row's group, numbered from 0, where groups and not rows are independent.
    units: Ints | None

    @classmethod
    def of(cls, task: Task, classes: tuple[str, ...], y: np.ndarray, by_row: dict[str, np.ndarray]) -> Self:
        return cls(task, classes, y, by_row.get("weight", np.ones(len(y))), clusters(by_row.get("group")))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> Self:
        units = None if self.units is None else pd.factorize(self.units[rows])[0]
        return replace(self, y=self.y[rows], weights=self.weights[rows], units=units)

    def calibrands(self, prediction: Floats) -> list[Calibrand]:
        return self.task.calibrands(self.y, prediction, self.weights, self.classes)

    @cached_property
    def deciding(self) -> float:
        """The effective rows of the scarcest kind that a score rests on: for two classes, of the rarer."""
        parts = [self.weights[rows] for rows in self.task.deciding_rows(self.y)]
        return min(effective_count(weights) if len(weights) else 0 for weights in parts)

    def score(self, metric: Metric, prediction: Floats) -> Estimate:
        return self._estimate(*self._measure(metric, prediction))

    def lead(self, metric: Metric, first: Floats, second: Floats) -> Estimate:
        """Positive where the first is the better."""
        (one, own), (other, others) = self._measure(metric, first), self._measure(metric, second)
        return self._estimate(metric.sign * (one - other), own - others)

    def _estimate(self, value: float, deviations: Floats) -> Estimate:
        return Estimate(value, float(np.linalg.norm(deviations)), max(len(deviations) - 1, 1))

    def _measure(self, metric: Metric, prediction: Floats) -> tuple[float, Floats]:
        """The score, and deviations whose squares sum to its variance."""

        def score(rows: np.ndarray) -> float:
            return metric.score(self.y[rows], prediction[rows], self.weights[rows])

        value, count = metric.score(self.y, prediction, self.weights), int(self._blocks.max()) + 1
        if count < _FEWEST_DECIDING or (metric.ranks_only and self.deciding < _FEWEST_DECIDING - 0.5):
            return value, np.array([math.nan])
        if len(self) >= _AMPLE_ROWS * _BLOCKS and self.deciding >= _AMPLE_DECIDING * _BLOCKS:
            # The spread of separate blocks says what the jackknife does, in one pass over the rows.
            alone = np.array([score(rows) for rows in self._members])
            shares = np.bincount(self._blocks, self.weights) / self.weights.sum()
            if np.isfinite(alone).all() and shares.max() < 2 * shares.min():
                return value, shares * (alone - shares @ alone) * math.sqrt(count / (count - 1))
        without = np.array([score(self._blocks != block) for block in range(count)])
        return value, (without.mean() - without) * math.sqrt(1 - 1 / count)

    @cached_property
    def _blocks(self) -> Ints:
        units = np.arange(len(self)) if self.units is None else self.units
        return np.asarray(rng_for(0, "jackknife").permutation(int(units.max()) + 1)[units] % _BLOCKS)

    @cached_property
    def _members(self) -> list[Ints]:
        return rows_by_code(self._blocks, int(self._blocks.max()) + 1)


def rows_by_code(codes: Ints, count: int) -> list[Ints]:
    order = np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=count))[:-1])


def total(parts: Floats, units: Ints | None, least_variance: float = 0.0) -> Estimate:
    """The sum of the rows' parts. Their spread about 0, by group if they have groups, gives its error."""
    sums = parts if units is None else np.bincount(pd.factorize(units)[0], parts)
    if len(sums) < 2:
        return Estimate(float(parts.sum()), math.nan)
    variance = max(float(sums @ sums) * len(sums) / (len(sums) - 1), least_variance)
    return Estimate(float(parts.sum()), math.sqrt(variance), len(sums) - 1)
