"""Partial dependence curves, and predictions for rows in which some columns were swapped."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from glassgap.analysis.dependence_forest import Forest, forest_curves
from glassgap.analysis.dependence_grid import frame_like, padded_frame
from glassgap.arrays import Floats, Ints, Task

Predict = Callable[[pd.DataFrame], Floats]
# The columns to replace, and for each row the position of the donor row that supplies their values.
Swap = tuple[tuple[Hashable, ...], Ints]

# One call to a model gets no more than this, which bounds memory.
_BATCH_ROWS = 20_000
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Predictor:
    """`predict` gives a number, the positive class's probability, or one probability per class.

    `forest`, where given, is the same model, and has seen every class.
    """

    name: str
    predict: Predict
    forest: Forest | None = None


def predict_swapped(
    predict: Predict, rows: pd.DataFrame, donors: pd.DataFrame, swaps: Iterable[Swap]
) -> Iterator[Floats]:
    """The predictions for `rows` under each swap in turn. Many swaps share one call to the model."""
    n = len(rows)
    pool = {name: column.array for name, column in pd.concat([rows, donors]).items()}
    per_call = max(1, min(_BATCH_ROWS, _BATCH_CELLS // len(pool)) // n)
    remaining = iter(swaps)
    while batch := list(islice(remaining, per_call)):
        unchanged = np.tile(np.arange(n), len(batch))
        taken: dict[Hashable, Ints] = {}
        for block, (names, positions) in enumerate(batch):
            for name in names:
                if name not in taken:
                    taken[name] = unchanged.copy()
                taken[name][block * n : (block + 1) * n] = n + positions
        stacked = frame_like(rows, {name: pool[name].take(taken.get(name, unchanged)) for name in pool})
        yield from np.split(np.asarray(predict(stacked), dtype=float), len(batch))


def partial_dependence(
    model: Predictor, rows: pd.DataFrame, values: list[pd.Series], task: Task, weights: Floats | None = None
) -> list[Floats]:
    """For each named series, the mean prediction over `rows` with that column set to each of its values."""
    if not values:
        return []
    grid = padded_frame(rows, values)
    shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
    if model.forest is None:
        swaps = (((series.name,), np.full(len(rows), i)) for series in values for i in range(len(series)))
        means = (shares @ prediction for prediction in predict_swapped(model.predict, rows, grid, swaps))
        return [np.array(list(islice(means, len(series)))) for series in values]
    positions = [rows.columns.get_loc(series.name) for series in values]
    sizes = np.zeros(rows.shape[1], dtype=np.int64)
    sizes[positions] = [len(series) for series in values]
    curves = forest_curves(model.forest, rows, shares, grid, sizes)
    if task != "multiclass":
        curves = curves[:, :, -1]
    return [curves[position, : sizes[position]] for position in positions]


def distance(first: Floats, second: Floats) -> Floats:
    """Absolute differences; for class probabilities, half their sum."""
    difference = np.abs(first - second)
    return difference if difference.ndim == 1 else np.asarray(difference.sum(axis=1) / 2)


def target_scale(task: Task, y: Floats | Ints, weights: Floats | None) -> float:
    """What differences in prediction are divided by: for regression, the target's standard deviation."""
    if task != "regression":
        return 1.0
    return float(np.sqrt(np.average((y - np.average(y, weights=weights)) ** 2, weights=weights))) or 1.0


def representative_rows(
    predict: Predict, features: pd.DataFrame, weights: Floats | None, size: int, rng: np.random.Generator
) -> Ints:
    """A sample, in proportion to weight, that is spread evenly over a model's predictions.

    The mean prediction of such a sample varies far less than that of a simple random one.
    """
    pool = rng.choice(len(features), min(len(features), 10 * size), replace=False)
    prediction = predict(features.iloc[pool])
    if prediction.ndim == 2:
        prediction = prediction.argmax(axis=1) + prediction.max(axis=1)
    pool = pool[np.argsort(prediction, kind="stable")]
    running = np.cumsum(np.ones(len(pool)) if weights is None else weights[pool])
    marks = (np.arange(size) + rng.random()) / size * running[-1]
    return np.asarray(pool[np.searchsorted(running, marks)])
