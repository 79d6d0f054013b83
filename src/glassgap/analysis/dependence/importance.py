"""How much a model leans on each column."""

import numpy as np
import pandas as pd

from glassgap.analysis.dependence.curves import Predict, predict_swapped
from glassgap.arrays import Floats, Ints, Task
from glassgap.catalog.metrics import squared_errors


def loss_name(task: Task) -> str:
    return "squared error" if task == "regression" else "Brier score"


def draw_donors(rows: int, weights: Floats | None, rng: np.random.Generator) -> Ints:
    """A permutation of the rows, or where they have weights a draw in proportion to those."""
    return rng.permutation(rows) if weights is None else rng.choice(rows, rows, p=weights / weights.sum())


def permutation_importance(
    predict: Predict,
    features: pd.DataFrame,
    y: Floats | Ints,
    weights: Floats | None,
    repeats: int,
    rng: np.random.Generator,
) -> Floats:
    """The mean rise in loss when each column in turn is permuted among the rows."""
    donors = [draw_donors(len(y), weights, rng) for _ in range(repeats)]
    swaps = (((name,), positions) for name in features.columns for positions in donors)
    unchanged = squared_errors(y, predict(features))
    rises = [
        np.average(squared_errors(y, prediction) - unchanged, weights=weights)
        for prediction in predict_swapped(predict, features, features, swaps)
    ]
    rise = np.reshape(rises, (-1, repeats)).mean(axis=1)
    # A matrix product rounds differently in batches of different size, which is no sign of importance.
    return np.where(np.abs(rise) > 1e-12 * unchanged.mean(), rise, 0.0)


def relative_importance(raw: Floats) -> Floats:
    """Negatives become 0 and the rest sum to 1. If none is positive, all columns count the same."""
    positive = np.maximum(raw, 0)
    return positive / positive.sum() if positive.any() else np.full(len(raw), 1 / len(raw))
