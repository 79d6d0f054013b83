"""Round numbers, for knots, ranges and coefficients that people will read."""

import math

import numpy as np

from glassgap.core.types import Floats

MAX_KNOTS = 60


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def roundest(low: float, high: float, near: float) -> float:
    """The number in [low, high] on the coarsest grid of ones or fives; of several, the closest to `near`."""
    low, high, near = float(low), float(high), float(near)
    if low <= 0 <= high:
        return 0.0
    if low >= high:
        return low
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, max(top - 15, -300), -1):
        for unit in (10, 5):
            step = unit * 10.0 ** (exponent - 1)
            counts = (math.floor(near / step), math.ceil(near / step))
            options = [float(f"{count * unit}e{exponent - 1}") for count in counts]
            if inside := [option for option in options if low <= option <= high]:
                return min(inside, key=lambda option: abs(option - near))
    return near


def round_knots(ordered: Floats) -> Floats:
    """Round numbers near evenly spread quantiles of sorted values, with a few more in the tails."""
    distinct = np.unique(ordered)
    if len(distinct) <= MAX_KNOTS:
        gaps = np.diff(distinct, append=distinct[-1])
        return np.array([_knot_at(value, gap) for value, gap in zip(distinct, gaps, strict=True)])
    tails = np.array([0.005, 0.01, 0.02])
    shares = np.concatenate([tails, np.linspace(0.035, 0.965, MAX_KNOTS - 16), 1 - tails[::-1]])
    # Quantiles of the distinct values serve a column that is mostly one value.
    spread = distinct[(np.linspace(0.05, 0.95, 10) * len(distinct)).astype(int)]
    centres = np.unique(np.concatenate([ordered[(shares * len(ordered)).astype(int)], spread]))
    edges = np.concatenate([centres[:1], (centres[1:] + centres[:-1]) / 2, centres[-1:]])
    edges[0], edges[-1] = (
        max(2 * edges[0] - edges[1], ordered[0]),
        min(2 * edges[-1] - edges[-2], ordered[-1]),
    )
    return np.unique([roundest(edges[i], edges[i + 1], centre) for i, centre in enumerate(centres)])


def _knot_at(value: float, gap: float) -> float:
    """The value itself if it is short, else a round number before the next value."""
    return float(value) if significant(value, 3) == value else roundest(value, value + 0.9 * gap, value)
