"""Intervals and spreads over tables."""

import numpy as np
import pandas as pd
from scipy import stats

from glassgap.core.types import Floats
from glassgap.results.summary import Box, Difference, Mean

MIN_TABLES = 5
# Below this, bootstrap intervals cover less often than they claim, and the report says so.
FEW_TABLES = 15

_TABLE_RESAMPLES = 9999
_FOLD_RESAMPLES = 1000
_CELLS_AT_ONCE = 2_000_000


def table_mean(values: Floats, seed: int, method: str = "BCa") -> Mean:
    """The mean of one value a table, with a 95% interval from resampling tables where they allow one."""
    low = high = None
    if len(values) >= MIN_TABLES and np.ptp(values) > 1e-12:
        # Sorted, so that the tables' names and order cannot move the interval.
        low, high = stats.bootstrap(
            (np.sort(values),),
            np.mean,
            n_resamples=_TABLE_RESAMPLES,
            batch=max(1, _CELLS_AT_ONCE // len(values)),
            method=method,
            rng=np.random.default_rng(seed),
        ).confidence_interval
    return Mean(mean=values.mean(), low=low, high=high, datasets=len(values))


def mean_difference(differences: pd.Series, sign: int, seed: int) -> Difference:
    """`table_mean` with the count of tables won. `sign` is -1 where a negative difference wins."""
    mean, gains = table_mean(differences.to_numpy(), seed), sign * differences.round(12)
    return Difference(**dict(mean), wins=sum(gains > 0), ties=sum(gains == 0), win_share=(gains > 0).mean())


def fold_interval(values: Floats, weights: Floats, seed: int) -> tuple[float, float]:
    """The 95% percentile interval of a weighted mean, resampling fold scores as if independent."""
    rng = np.random.default_rng(seed)
    batches = -(-_FOLD_RESAMPLES * len(values) // _CELLS_AT_ONCE)
    shape = (-(-_FOLD_RESAMPLES // batches), len(values))
    draws = (rng.integers(len(values), size=shape) for _ in range(batches))
    means = [np.average(values[drawn], weights=weights[drawn], axis=1) for drawn in draws]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def box(values: pd.Series) -> Box:
    """Quartiles, with whiskers to the last value within 1.5 box lengths, and the extremes."""
    least, q1, median, q3, most = np.percentile(values, [0, 25, 50, 75, 100])
    inside = values[values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))]
    low, high = min(inside.min(), q1), max(inside.max(), q3)
    return Box(min=least, whisker_low=low, q1=q1, median=median, q3=q3, whisker_high=high, max=most)
