"""Scores with their sampling error, measured in the way that suits the run's splits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from glassgap.arrays import Floats, Ints, Json
from glassgap.catalog.metrics import USUAL_MARGIN, Metric
from glassgap.protocol.identity import rng_for
from glassgap.protocol.plan import Plan

_CONFIDENCE = 0.95
_BLOCKS = 50
_TIME_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class Series:
    """A score, and replicates of it whose spread measures its error. Differences pair the replicates."""

    value: float
    replicates: Floats

    def __sub__(self, other: "Series") -> "Series":
        return Series(self.value - other.value, self.replicates - other.replicates)

    def times(self, factor: float) -> "Series":
        return Series(factor * self.value, factor * self.replicates)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Over several splits the replicates are the folds' scores. On one split they are a jackknife's."""

    plan: Plan

    @property
    def single(self) -> bool:
        return len(self.plan.outer.splits) == 1

    @property
    def method(self) -> str:
        if not self.single:
            return "Nadeau–Bengio corrected t over the outer folds"
        kind = "groups" if "group" in self.plan.dataset.by_row else "rows"
        kind = "consecutive rows" if self.plan.design.times is not None and kind == "rows" else kind
        return f"Jackknife over {self._blocks.max() + 1} blocks of the test {kind}, for the models as fitted"

    def series(
        self,
        scores: Sequence[float | None],
        predictions: Sequence[Floats | None],
        metric: Metric | None = None,
    ) -> Series:
        """From each outer split's score, and its predictions if there is only one split."""
        values = np.array(scores, dtype=float)
        if not self.single:
            return Series(
                float(values[~np.isnan(values)].mean()) if (~np.isnan(values)).any() else math.nan, values
            )
        dataset, rows, prediction = self.plan.dataset, self.plan.outer.splits[0].test, predictions[0]
        assert prediction is not None
        score = (metric or self.plan.metric).score
        masks = (self._blocks != block for block in range(self._blocks.max() + 1))
        left_out = [score(dataset.target[rows[m]], prediction[m], dataset.weights(rows[m])) for m in masks]
        return Series(float(values[0]), np.array(left_out))

    def interval(self, series: Series) -> tuple[float, float]:
        """The 95% interval, or NaN where fewer than two replicates are defined."""
        reach = float(np.maximum(math.sqrt(self._spread(series, series)[0, 0]), self._resolution))
        return series.value - reach, series.value + reach

    def estimate(self, series: Series, name: str) -> Json:
        low, high = self.interval(series)
        return {name: series.value, "low": low, "high": high}

    def ratio_interval(self, top: Series, bottom: Series) -> tuple[float, float]:
        """Fieller's interval, which is bounded just when the bottom's own interval excludes zero."""
        spread = self._spread(top, bottom)
        a, b = bottom.value**2 - spread[1, 1], top.value * bottom.value - spread[0, 1]
        root = math.sqrt(max(b**2 - a * (top.value**2 - spread[0, 0]), 0))
        return (b - root) / a, (b + root) / a

    def _spread(self, first: Series, second: Series) -> Floats:
        """The covariance of two estimates, times the square of the critical t."""
        replicates = np.array([first.replicates, second.replicates])
        defined = ~np.isnan(replicates).any(axis=0)
        count = int(defined.sum())
        # A jackknife that cannot leave out some block rests on that block, so it measures nothing.
        if count < 2 or (self.single and not defined.all()):
            return np.full((2, 2), np.nan)
        if self.single:
            factor = (count - 1) ** 2 / count
        else:
            # Repeats of a few groups' folds bring no more evidence than there are groups.
            count = min(count, self.plan.design.unit_count)
            factor = 1 / count + self._overlap
        critical = stats.t.ppf((1 + _CONFIDENCE) / 2, count - 1)
        return np.asarray(critical**2 * factor * np.cov(replicates[:, defined]))

    @cached_property
    def _resolution(self) -> float:
        """The narrowest reach. Folds can agree by luck, yet n rows cannot rule out a chance of 3 in n."""
        metric, dataset = self.plan.metric, self.plan.dataset
        if metric.margin is None:
            return 0.0
        rows = np.concatenate([split.test for split in self.plan.outer.splits if split.repeat == 0])
        cases = np.bincount(dataset.target[rows].astype(int)).min() if metric.ranks_only else len(rows)
        return float(3 / cases * metric.margin / USUAL_MARGIN)

    @cached_property
    def _overlap(self) -> float:
        splits = self.plan.outer.splits
        return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)

    @cached_property
    def _blocks(self) -> Ints:
        """A block for each test row. Groups stay whole; rows that are close in time stay together."""
        design = self.plan.design.take(self.plan.outer.splits[0].test)
        if design.times is not None and design.units is None:
            order = np.argsort(np.argsort(design.times, kind="stable"))
            return np.asarray(order * min(_TIME_BLOCKS, design.rows) // design.rows)
        shuffled = rng_for(self.plan.options.seed, "jackknife").permutation(design.unit_count)
        return np.asarray(shuffled[design.unit_codes] % _BLOCKS)
