"""The training rows that one fit uses: all of them, or a bounded sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassgap.arrays import Floats, Ints, Task
from glassgap.formula.assemble import Outcome
from glassgap.formula.columns import Column, read_columns
from glassgap.formula.glm import target_matrix


@dataclass(frozen=True, eq=False)
class Sample:
    """`matrix` is (columns, rows) and `targets` (outputs, rows). `positions` are the rows' in the input."""

    columns: list[Column]
    matrix: Floats
    targets: Floats
    weights: Floats
    positions: Ints
    outcome: Outcome

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def task(self) -> Task:
        return self.outcome.task

    @property
    def effective_rows(self) -> float:
        """Kish's effective sample size."""
        return float(1 / (self.weights @ self.weights))


def take_sample(
    features: pd.DataFrame,
    y: Floats | Ints,
    task: Task,
    classes: tuple[str, ...],
    weights: Floats | None,
    limit: int,
    rng: np.random.Generator,
) -> Sample:
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)
    positions = np.flatnonzero(weights > 0)
    weights = weights[positions]
    if len(positions) > limit:
        strata = np.zeros(len(positions), dtype=int) if task == "regression" else y[positions].astype(int)
        kept, inflation = _stratified(strata, limit, rng)
        positions, weights = positions[kept], weights[kept] * inflation
    outcome = Outcome.of(y[positions], task, classes)
    columns = read_columns(features.iloc[positions])
    matrix = np.array([column.values for column in columns]).reshape(len(columns), len(positions))
    targets = (target_matrix(y[positions], task) - outcome.mean) / outcome.spread
    return Sample(columns, matrix, targets, weights / weights.sum(), positions, outcome)


def _stratified(strata: Ints, limit: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """About `limit` rows in which rare classes keep more than their share, and the weights that undo that."""
    counts = np.bincount(strata)
    floor = limit // (5 * int(np.count_nonzero(counts)))
    quotas = np.minimum(counts, np.maximum(counts * limit // len(strata), max(floor, 1)))
    drawn = [
        rng.choice(np.flatnonzero(strata == code), quota, replace=False) for code, quota in enumerate(quotas)
    ]
    kept = np.sort(np.concatenate(drawn))
    return kept, (counts / np.maximum(quotas, 1))[strata[kept]]
