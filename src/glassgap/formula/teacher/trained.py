"""A teacher that is trained on a table's rows, for formulas to learn from and as a black box itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from glassgap.core.types import Floats, Ints
from glassgap.formula.budgets import BUDGETS, Budget
from glassgap.formula.constraints import UNCONSTRAINED, Constraints
from glassgap.formula.glm import one_thread
from glassgap.formula.sample import TrainingSample, take_sample
from glassgap.formula.teacher.blend import Blend, Split, fit_blend
from glassgap.formula.teacher.protocol import lesson
from glassgap.learners.training import Effort
from glassgap.tasks.task import Task

_FEWEST_ROWS = 6


@dataclass(frozen=True, eq=False)
class TrainedTeacher:
    """The rows that it was given, its sample of them, and its blend, or None if there is nothing to learn."""

    features: pd.DataFrame
    y: Floats | Ints
    weights: Floats | None
    units: Ints | None
    sample: TrainingSample
    blend: Blend | None
    budget: Budget
    _rng: np.random.Generator

    @cached_property
    def lesson(self) -> tuple[Floats, Floats]:
        """The sample's rows followed by synthetic ones, and the blend's predictions for all."""
        assert self.blend
        return lesson(self.blend, self.sample, self.budget.synthetic_rows, self._rng)


def train_teacher(
    features: pd.DataFrame,
    y: Floats | Ints,
    task: Task,
    classes: tuple[str, ...],
    *,
    constraints: Constraints = UNCONSTRAINED,
    weights: Floats | None = None,
    units: Ints | None = None,
    splits: Sequence[Split] | None = None,
    seed: int = 0,
    effort: Effort = "full",
) -> TrainedTeacher:
    """Train a teacher on a frame of floats and categoricals. For classes, `y` holds positions.

    `splits` are (train, valid) positions for its own validation; by default they are random. Rows with the
    same code in `units` count as one piece of evidence. Of `constraints`, it heeds directions and codes.
    """
    budget, rng = BUDGETS[effort], np.random.default_rng(seed)
    sample = take_sample(features, y, task, classes, weights, budget.sample_rows, rng, constraints, units)
    blend = None
    if len(sample) >= _FEWEST_ROWS and sample.columns and np.ptp(sample.targets, axis=1).any():
        with one_thread():
            parts = _validation_splits(sample, splits, len(features), budget, rng)
            blend = fit_blend(sample, parts, int(rng.integers(2**30)), effort == "quick")
    return TrainedTeacher(features, y, weights, units, sample, blend, budget, rng)


def _validation_splits(
    sample: TrainingSample,
    given: Sequence[Split] | None,
    available: int,
    budget: Budget,
    rng: np.random.Generator,
) -> list[Split]:
    """The given splits as positions in the sample, or folds that are even in the target."""
    place = np.full(available, -1)
    place[sample.positions] = np.arange(len(sample))
    mapped = [(place[train], place[valid]) for train, valid in given or ()]
    splits = [(train[train >= 0], valid[valid >= 0]) for train, valid in mapped]
    if usable := [(train, valid) for train, valid in splits if len(train) >= 2 and len(valid)]:
        return usable
    strata = sample.targets.argmax(axis=0) if sample.family.per_class else sample.targets[0]
    # Where rows are few, each fit gets more of them.
    count = 5 if len(sample) <= budget.few_rows else 3
    folds = np.empty(len(sample), dtype=int)
    folds[np.lexsort((rng.random(len(sample)), strata))] = np.arange(len(sample)) % count
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]
