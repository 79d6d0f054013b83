"""How much a model leans on each column."""

from dataclasses import dataclass

import numpy as np

from glassgap.analysis.dependence.curves import Predict, predict_swapped
from glassgap.core.types import Floats, Ints
from glassgap.results.dependence import ImportanceMethod
from glassgap.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Importance:
    """Each column's rise in loss. `statement` is the report's sentence on how it was measured."""

    raw: Floats
    method: ImportanceMethod
    statement: str


def draw_donors(rows: int, weights: Floats | None, rng: np.random.Generator) -> Ints:
    """A permutation of the rows, or where they have weights a draw in proportion to those."""
    return rng.permutation(rows) if weights is None else rng.choice(rows, rows, p=weights / weights.sum())


def permutation_importance(predict: Predict, rows: Dataset, repeats: int, rng: np.random.Generator) -> Floats:
    """The mean rise in loss when each column in turn is permuted among the rows."""
    features, y, weights, losses = rows.features, rows.target, rows.by_row.get("weight"), rows.task.losses
    donors = [draw_donors(len(y), weights, rng) for _ in range(repeats)]
    swaps = (((name,), positions) for name in features.columns for positions in donors)
    unchanged = losses(y, predict(features))
    rises = [
        np.average(losses(y, prediction) - unchanged, weights=weights)
        for prediction in predict_swapped(predict, features, features, swaps)
    ]
    rise = np.reshape(rises, (-1, repeats)).mean(axis=1)
    # A matrix product rounds differently in batches of different size, which is no sign of importance.
    return np.where(np.abs(rise) > 1e-12 * unchanged.mean(), rise, 0.0)


def relative_importance(raw: Floats) -> Floats:
    """Negatives become 0 and the rest sum to 1. If none is positive, all columns count the same."""
    positive = np.maximum(raw, 0)
    return positive / positive.sum() if positive.any() else np.full(len(raw), 1 / len(raw))
