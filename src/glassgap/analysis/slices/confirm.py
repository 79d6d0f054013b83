"""The rows where the black box beats the glass box by more than it does elsewhere.

Rules are proposed on one half of the rows and tested on the other, which took no part in choosing them.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy import stats

from glassgap.analysis.dependence.importance import loss_name
from glassgap.analysis.slices.search import FEWEST_ROWS, Rule, covered, propose_rules
from glassgap.arrays import Bools, Floats, Ints, Json, Task
from glassgap.catalog.metrics import squared_errors
from glassgap.files import jsonable
from glassgap.protocol.splits import tied_rows

ALPHA = 0.05
_FEWEST_GROUPS = 10
_TIME_BLOCKS = 100
_MOST_SEARCH_ROWS = 20_000


@dataclass(frozen=True)
class Slices:
    """`found` is a result's `slices`, and `search` says what was tried."""

    found: list[Json]
    search: Json


def find_slices(
    task: Task,
    features: pd.DataFrame,
    y: Floats | Ints,
    black_oof: Floats,
    glass_oof: Floats,
    weights: Floats | None = None,
    groups: Ints | None = None,
    seed: int = 0,
) -> Slices:
    """Find and confirm slices from out-of-fold predictions.

    Predictions are NaN where a row was not scored. Rows of one group stay in one half, and count as one
    observation.
    """
    gain = squared_errors(y, glass_oof) - squared_errors(y, black_oof)
    scored = np.flatnonzero(np.isfinite(gain))
    gain, features = gain[scored], features.iloc[scored]
    weights = np.ones(len(scored)) if weights is None else weights[scored]
    groups = np.arange(len(scored)) if groups is None else np.unique(groups[scored], return_inverse=True)[1]
    rng = np.random.default_rng(seed)
    searching = _half_of_groups(groups, rng)
    confirm = np.flatnonzero(~searching)
    search = rng.permutation(np.flatnonzero(searching))[:_MOST_SEARCH_ROWS]
    enough = min(len(search), len(confirm)) >= 2 * FEWEST_ROWS
    if not enough or len(np.unique(groups[confirm])) < 2 * _FEWEST_GROUPS:
        note = (
            f"Slices were not sought: that takes at least {4 * FEWEST_ROWS} scored rows in "
            f"{4 * _FEWEST_GROUPS} independent groups."
        )
        return Slices([], {"searched": False, "tried": 0, "confirmed": 0, "note": note})

    rules = propose_rules(features.iloc[search], gain[search], weights[search])
    found: list[Json] = []
    unclaimed = np.ones(len(gain), dtype=bool)
    for rule in rules:
        inside = covered(rule, features)
        # A rule must also hold outside the slices already found, or it would only repeat one of them.
        tests = [
            _confirm(inside[rows], gain[rows], weights[rows], groups[rows], ALPHA / len(rules))
            for rows in (confirm, confirm[unclaimed[confirm]])
        ]
        if tests[0] and tests[1]:
            found.append(_describe(rule, inside, weights) | tests[0] | {"loss": loss_name(task)})
            unclaimed &= ~inside
    found.sort(key=lambda entry: -entry["gap"])
    note = _note(len(rules), len(found), len(search), len(confirm))
    return Slices(
        jsonable(found), {"searched": True, "tried": len(rules), "confirmed": len(found), "note": note}
    )


def independent_units(by_row: Mapping[str, np.ndarray], scored: Bools) -> tuple[Ints | None, str | None]:
    """Codes for the rows that must stay in one half, and what a reader should be told about them."""
    if "group" in by_row:
        return tied_rows(by_row), "Each group stayed in one half, and counted as one observation."
    if "time" not in by_row:
        return by_row.get("repeats"), None
    times = by_row["time"]
    edges = np.unique(
        np.quantile(times[scored], np.arange(_TIME_BLOCKS) / _TIME_BLOCKS, method="inverted_cdf")
    )
    if len(edges) < 4 * _FEWEST_GROUPS:
        caveat = "There are too few distinct times to split by, so a slice may not hold in other periods."
        return by_row.get("repeats"), caveat
    blocks = np.searchsorted(edges, times, side="right")
    return blocks, f"The halves were made of {len(edges)} blocks of time, each counted as one observation."


def _half_of_groups(groups: Ints, rng: np.random.Generator) -> Bools:
    """Groups are paired by size and each pair is split at random, so the halves are alike in size."""
    sizes = np.bincount(groups)
    by_size = np.lexsort((rng.random(len(sizes)), -sizes))
    flips = rng.integers(2, size=len(sizes) // 2 + 1)
    places = np.arange(len(sizes))
    chosen = np.empty(len(sizes), dtype=bool)
    chosen[by_size] = places % 2 == flips[places // 2]
    return chosen[groups]


@dataclass(frozen=True, eq=False)
class _Mean:
    """A weighted mean, how far it moves when each group is left out, and its effective number of groups."""

    value: float
    shifts: Floats
    groups: float


def _mean(inside: Bools, gain: Floats, weights: Floats, groups: Ints) -> _Mean | None:
    weights = weights * inside
    by_group = np.bincount(groups, weights)
    total = by_group.sum()
    if total == 0 or (effective := total**2 / (by_group**2).sum()) < _FEWEST_GROUPS:
        return None
    value = float(weights @ gain / total)
    return _Mean(value, np.bincount(groups, weights * (gain - value)) / (total - by_group), effective)


def _confirm(inside: Bools, gain: Floats, weights: Floats, groups: Ints, alpha: float) -> Json | None:
    """The slice's figures, if its gap is surely above both 0 and the gap of the other rows."""
    own, rest = _mean(inside, gain, weights, groups), _mean(~inside, gain, weights, groups)
    if own is None or rest is None:
        return None
    quantile = stats.t.ppf(1 - alpha / 2, min(own.groups, rest.groups) - 1)
    reach = quantile * np.linalg.norm(own.shifts)
    excess, excess_reach = own.value - rest.value, quantile * np.linalg.norm(own.shifts - rest.shifts)
    # Where every row gains the same, both the excess and its error are rounding noise.
    if own.value <= reach or excess <= excess_reach + 1e-9 * abs(own.value):
        return None
    return {
        "gap": own.value,
        "low": own.value - reach,
        "high": own.value + reach,
        "rest_gap": rest.value,
        "excess": excess,
        "excess_low": excess - excess_reach,
        "excess_high": excess + excess_reach,
        "confirming_rows": int(inside.sum()),
    }


def _describe(rule: Rule, inside: Bools, weights: Floats) -> Json:
    return {
        "rule": " and ".join(map(str, rule)),
        "rows": int(inside.sum()),
        "share": float(np.average(inside, weights=weights)),
        "conditions": [asdict(condition) for condition in rule],
    }


def _note(tried: int, confirmed: int, searched: int, confirming: int) -> str:
    if not tried:
        return (
            f"A search of {searched:,} scored rows found no rule worth testing on the other {confirming:,}."
        )
    note = (
        f"A search of {searched:,} scored rows proposed {tried} rule{'s' * (tried > 1)}, and "
        f"{confirmed or 'none'} held on {confirming:,} other rows."
    )
    if confirmed:
        note += " Gaps come from those other rows alone, and intervals allow for the number of rules tested."
    return note
