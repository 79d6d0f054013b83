"""The functions that a baseline's formula may call. There are no others.

One that learns takes its first argument on the training rows, less the missing ones, and then its settings.
It returns the transformation, so whatever it learns (knots, means) comes from those rows alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from glassgap.core.errors import did_you_mean
from glassgap.core.types import Floats
from glassgap.core.wording import number_text

# Harrell's outermost quantile for each number of knots.
_OUTER = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
_MOST_COLUMNS = 20

# These apply to each row by itself, and take numbers only.
ELEMENTWISE: dict[str, np.ufunc] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "pmin": np.minimum,
    "pmax": np.maximum,
}
# Other spellings, from R and NumPy.
SYNONYMS = {"factor": "C", "as.factor": "C", "is.na": "missing", "np.minimum": "pmin", "np.maximum": "pmax"}
SYNONYMS |= {f"np.{name}": name for name in ELEMENTWISE if not name.startswith("p")}


@dataclass(frozen=True)
class Spline:
    """Harrell's restricted cubic spline, scaled as in R's rms. The first column is x itself."""

    knots: tuple[float, ...]

    def __call__(self, x: Floats) -> Floats:
        knots = np.array(self.knots)
        cubes = np.maximum(x[:, None] - knots, 0) ** 3
        inner, before, last = knots[:-2], knots[-2], knots[-1]
        tails = (cubes[:, -2:-1] * (last - inner) - cubes[:, -1:] * (before - inner)) / (last - before)
        return np.column_stack([x, (cubes[:, :-2] - tails) / (last - knots[0]) ** 2])


def _rcs(x: Floats, knots: Any = 5) -> Spline:
    if isinstance(knots, list):
        placed = np.unique(np.array(knots, dtype=float))
    elif knots not in _OUTER:
        raise ValueError("give 3 to 7 knots, or their places as in [20, 25, 30]")
    elif len(distinct := np.unique(x)) - 2 <= knots:
        placed = distinct[1:-1]
    else:
        shares = np.linspace(_OUTER[knots], 1 - _OUTER[knots], int(knots))
        placed = np.quantile(x, shares)
        if len(x) < 100:
            placed[[0, -1]] = np.sort(x)[[4, -5]]
        if len(placed := np.unique(placed)) < 3:
            placed = np.quantile(distinct, shares)
    if len(placed) < 3:
        raise ValueError("it needs three different knots. For a column with few values, use C()")
    return Spline(tuple(placed.tolist()))


def _whole(value: Any, what: str) -> int:
    if value not in range(1, _MOST_COLUMNS + 1):
        raise ValueError(f"{what} must be a whole number from 1 to {_MOST_COLUMNS}")
    return int(value)


def _poly(x: Floats, degree: Any = 1, raw: bool = False) -> Callable[[Floats], Floats]:
    from formulaic.transforms import poly

    if len(np.unique(x)) <= degree:
        raise ValueError("the degree must be less than the number of different values")
    transform = partial(poly, degree=_whole(degree, "the degree"), raw=bool(raw), _state={})
    transform(x)
    return lambda values: np.array(transform(values))


def _bs(x: Floats, df: Any = 3, degree: Any = 3) -> Callable[[Floats], Floats]:
    from formulaic.transforms import basis_spline

    sizes = {"df": _whole(df, "df"), "degree": _whole(degree, "the degree")}
    transform = partial(basis_spline, **sizes, extrapolation="extend", _state={})
    transform(x)
    return lambda values: np.column_stack(list(transform(values).values()))


def _center(x: Floats) -> Callable[[Floats], Floats]:
    return lambda values: values - x.mean()


def _scale(x: Floats) -> Callable[[Floats], Floats]:
    return lambda values: (values - x.mean()) / (x.std(ddof=1) or 1.0)


LEARNED: dict[str, Callable[..., Callable[[Floats], Floats]]] = {
    "rcs": _rcs,
    "poly": _poly,
    "bs": _bs,
    "center": _center,
    "scale": _scale,
}


def label(value: Any) -> str:
    return value if isinstance(value, str) else number_text(value)


def check_level(level: str, values: pd.Categorical) -> str:
    if level not in values.categories:
        raise ValueError(f"there is no level {level!r}. {did_you_mean(level, values.categories)}".rstrip("."))
    return level


def _levels(x: Any, ref: Any = None) -> pd.Categorical:
    """The reference comes first, whether or not these rows hold it."""
    levels = x if isinstance(x, pd.Categorical) else pd.Categorical(x).rename_categories(number_text)
    if ref is None:
        return levels
    return levels.set_categories([label(ref), *(own for own in levels.categories if own != label(ref))])


def _cut(x: Floats, breaks: list[float]) -> pd.Categorical:
    edges = np.unique([-np.inf, *breaks, np.inf])
    names = [f"({number_text(low)}, {number_text(high)}]" for low, high in pairwise(edges)]
    return pd.cut(x, edges, labels=names)


# These see a column's missing values, where the others see its median.
OF_RAW: dict[str, Any] = {"C": _levels, "cut": _cut, "missing": lambda x: pd.isna(x).astype(float)}
# These only wrap their arguments.
WRAPPERS: dict[str, Any] = {
    "I": lambda x: x,
    "c": lambda *values: list(values),
    "Treatment": lambda reference: reference,
}
NAMES = (*ELEMENTWISE, *LEARNED, *OF_RAW, *WRAPPERS)
