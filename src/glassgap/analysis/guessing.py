"""What can be scored without looking at any column, which is where a model's skill starts."""

import numpy as np

from glassgap.arrays import Floats
from glassgap.catalog.metrics import Metric
from glassgap.protocol.identity import rng_for
from glassgap.protocol.splits import Split
from glassgap.tables.dataset import Dataset


def _guesses(dataset: Dataset, split: Split) -> list[Floats]:
    """The training rows' mean, and for classes also a draw by their shares, which F1 prefers."""
    y, weights, rows = dataset.target[split.train], dataset.weights(split.train), len(split.test)
    if not dataset.classes:
        return [np.full(rows, np.average(y, weights=weights))]
    shares = np.bincount(y.astype(int), weights, len(dataset.classes))
    shares = shares / shares.sum()
    drawn = rng_for(0, "guess", split.name).multinomial(1, shares, rows).astype(float)
    return [guess[:, 1] if len(shares) == 2 else guess for guess in (np.tile(shares, (rows, 1)), drawn)]


def guessed(dataset: Dataset, metric: Metric, splits: list[Split]) -> tuple[list[float], list[Floats]]:
    """The scores and predictions, split by split, of the better way to guess."""
    ways = []
    for predictions in zip(*(_guesses(dataset, split) for split in splits), strict=True):
        scores = [
            metric.score(dataset.target[split.test], prediction, dataset.weights(split.test))
            for split, prediction in zip(splits, predictions, strict=True)
        ]
        ways.append((scores, list(predictions)))
    # A draw can rank the rows well only by luck.
    return ways[0] if metric.ranks_only else max(ways, key=lambda way: metric.sign * np.nansum(way[0]))
