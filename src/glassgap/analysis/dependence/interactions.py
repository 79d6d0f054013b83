"""The pairs of columns whose joint effect in a model is not the sum of their own effects.

Give a row another row's value of one column, of the other, and of both. If the two columns' effects add
up, three of the four predictions fix the fourth. Half the root mean square of the miss is the standard
deviation of the interaction (the square root of Liu and Owen's superset importance).
"""

from collections.abc import Hashable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import softmax

from glassgap.analysis.dependence.curves import Predict, distance, predict_swapped
from glassgap.analysis.dependence.importance import draw_donors
from glassgap.arrays import Floats, Json, Task

MOST_PAIRS = 5
# As a share of the standard deviation of the model's predictions.
WEAKEST_SHOWN = 0.05


def strongest_interactions(
    predict: Predict,
    task: Task,
    rows: pd.DataFrame,
    weights: Floats | None,
    columns: Sequence[Hashable],
    rng: np.random.Generator,
) -> list[Json]:
    """`strength` is in the prediction's units, and `relative` is that over the predictions' spread."""
    pairs = list(combinations(columns, 2))
    own = predict(rows)
    spread = _root_mean_square(distance(own, np.average(own, axis=0, weights=weights)), weights)
    if not pairs or spread < 1e-12 * np.abs(own).max() or spread == 0:
        return []
    donors = draw_donors(len(rows), weights, rng)
    changes = [*((name,) for name in columns), *pairs]
    predictions = predict_swapped(predict, rows, rows, ((names, donors) for names in changes))
    swapped = dict(zip(changes, predictions, strict=True))
    found = []
    for first, second in pairs:
        misses = _misses(task, np.stack([own, swapped[first,], swapped[second,], swapped[first, second]]))
        strength = _root_mean_square(misses, weights) / 2
        found.append(
            {"columns": [str(first), str(second)], "strength": strength, "relative": strength / spread}
        )
    return _strongest(found)


def _strongest(found: list[Json]) -> list[Json]:
    shown = [pair for pair in found if pair["relative"] >= WEAKEST_SHOWN]
    return sorted(shown, key=lambda pair: -pair["strength"])[:MOST_PAIRS]


def _root_mean_square(values: Floats, weights: Floats | None) -> float:
    return float(np.sqrt(np.average(values**2, weights=weights)))


def _misses(task: Task, corners: Floats) -> Floats:
    own, first, second, both = corners
    misses = distance(own, first + second - both)
    if task == "regression":
        return misses
    # Effects that add up in log-odds do not in probability, and a logistic regression has no interaction.
    # So only what neither scale explains is counted.
    if task == "binary":
        corners = np.stack([1 - corners, corners], axis=-1)
    logs = np.log(np.maximum(corners, corners[corners > 0].min() / 2))
    return np.minimum(misses, distance(corners[0], softmax(logs[1] + logs[2] - logs[3], axis=1)))
