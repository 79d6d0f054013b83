"""Intervals and spreads over tables."""

import numpy as np
from scipy import stats

from glassgap.arrays import Floats, Json

MIN_TABLES = 5
# Below this, bootstrap intervals cover less often than they claim, and the report says so.
FEW_TABLES = 15

_TABLE_RESAMPLES = 9999
_FOLD_RESAMPLES = 1000
_CELLS_AT_ONCE = 2_000_000


def table_interval(values: Floats, seed: int, method: str = "BCa") -> Json:
    """The mean of one value a table, with a 95% interval from resampling tables or the reason for none."""
    found = {"mean": float(values.mean()), "low": None, "high": None, "datasets": len(values), "note": None}
    if len(values) < MIN_TABLES:
        return found | {"note": f"An interval needs {MIN_TABLES} tables; this has {len(values)}."}
    if np.ptp(values) <= 1e-12:
        return found | {"note": "Every table gives the same value, so resampling yields no interval."}
    # Sorted, so that the tables' names and order cannot move the interval.
    interval = stats.bootstrap(
        (np.sort(values),),
        np.mean,
        n_resamples=_TABLE_RESAMPLES,
        batch=max(1, _CELLS_AT_ONCE // len(values)),
        method=method,
        rng=np.random.default_rng(seed),
    ).confidence_interval
    return found | {"low": float(interval.low), "high": float(interval.high)}


def difference_summary(differences: Floats, sign: int, seed: int) -> Json:
    """`table_interval` with the count of tables won. `sign` is -1 where a negative difference wins."""
    gains = sign * np.round(differences, 12)
    return table_interval(differences, seed) | {
        "wins": int((gains > 0).sum()),
        "ties": int((gains == 0).sum()),
        "win_share": float((gains > 0).mean()),
    }


def fold_interval(values: Floats, weights: Floats, seed: int) -> tuple[float, float]:
    """The 95% percentile interval of a weighted mean, resampling fold scores as if independent."""
    rng = np.random.default_rng(seed)
    batches = -(-_FOLD_RESAMPLES * len(values) // _CELLS_AT_ONCE)
    shape = (-(-_FOLD_RESAMPLES // batches), len(values))
    means = []
    for _ in range(batches):
        drawn = rng.integers(len(values), size=shape)
        means.append(np.average(values[drawn], weights=weights[drawn], axis=1))
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5])
    return float(low), float(high)


def box(values: Floats) -> Json:
    """Quartiles, with whiskers to the last value within 1.5 box lengths, and the extremes."""
    q1, median, q3 = np.percentile(values, [25, 50, 75])
    reach = 1.5 * (q3 - q1)
    inside = values[(values >= q1 - reach) & (values <= q3 + reach)]
    numbers = {
        "min": values.min(),
        "whisker_low": min(inside.min(), q1),
        "q1": q1,
        "median": median,
        "q3": q3,
        "whisker_high": max(inside.max(), q3),
        "max": values.max(),
    }
    return {name: float(number) for name, number in numbers.items()}
