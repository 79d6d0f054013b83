"""Couronné's question: on what kind of table does the black box gain most?"""

import numpy as np
import pandas as pd
from scipy import stats

from glassgap.analysis.study.resampling import box, difference_summary
from glassgap.analysis.study.scores import Scale
from glassgap.arrays import Json

CUTS = {
    "n": (100, 500, 2000),
    "p": (5, 10, 20),
    "p_over_n": (0.01, 0.03, 0.1),
    "majority": (0.55, 0.65, 0.8),
}
MIN_FOR_CORRELATION = 10
MIN_FOR_CASES = 3
# Whether the difference, then delta, is large in each of the three cases.
_CASES = {1: (False, True), 2: (False, False), 3: (True, True)}


def with_traits(differences: pd.Series, tables: pd.DataFrame) -> pd.DataFrame:
    """One row a table: its difference beside n, p, p/n, majority share and delta, NaN where unknown."""
    traits = tables.set_index("dataset").reindex(differences.index).astype(float)
    return traits.assign(p_over_n=traits["p"] / traits["n"], difference=differences)


def subgroups(points: pd.DataFrame, scale: Scale, seed: int) -> list[Json]:
    """Each cut divides all the tables in two: below it, and at or above it."""
    rows = []
    for trait, cuts in CUTS.items():
        for cut in cuts:
            for part, chosen in (("below", points[trait] < cut), ("at_least", points[trait] >= cut)):
                values = points.loc[chosen, "difference"].to_numpy()
                if len(values):
                    names = {"metric": scale.name, "trait": trait, "cut": cut, "part": part}
                    rows.append(names | difference_summary(values, scale.sign, seed) | {"box": box(values)})
    return rows


def correlations(points: pd.DataFrame, scale: Scale) -> list[Json]:
    """Spearman's correlation of the difference with each trait, and of its size with delta."""
    difference = points["difference"].round(12)
    against = dict.fromkeys(CUTS, difference) | {"delta": difference.abs()}
    return [
        {"metric": scale.name, "trait": trait} | _spearman(points[trait], values)
        for trait, values in against.items()
        if points[trait].notna().any()
    ]


def _spearman(trait: pd.Series, values: pd.Series) -> Json:
    trait, values = trait.dropna(), values[trait.notna()]
    found = {"rho": None, "p_value": None, "datasets": len(trait), "note": None}
    if len(trait) < MIN_FOR_CORRELATION:
        return found | {"note": f"A correlation needs {MIN_FOR_CORRELATION} tables; this has {len(trait)}."}
    if min(trait.nunique(), values.nunique()) < 2:
        return found | {"note": "One of the two is the same on every table."}
    rho, p_value = stats.spearmanr(trait, values)
    return found | {"rho": float(rho), "p_value": float(p_value)}


def extreme_cases(points: pd.DataFrame) -> list[Json]:
    """The table nearest each of three corners of the scatter of absolute difference against delta.

    Large means above the mean over tables. A corner whose quarter holds no table has `dataset` None,
    since the nearest table would not be an example of it.
    """
    known = points.dropna(subset="delta")
    if len(known) < MIN_FOR_CASES:
        return []
    values = np.column_stack([known["difference"].abs(), known["delta"]]).round(12)
    large = values > values.mean(axis=0).round(12)
    scaled = values / np.maximum(values.max(axis=0), np.finfo(float).tiny)
    cases = []
    for number, corner in _CASES.items():
        case: Json = {"case": number, "dataset": None, "difference": None, "delta": None}
        eligible = np.flatnonzero((large == corner).all(axis=1))
        if len(eligible):
            table = known.iloc[eligible[np.linalg.norm(scaled[eligible] - corner, axis=1).argmin()]]
            case |= {"dataset": table.name, "difference": table["difference"], "delta": table["delta"]}
        cases.append(case)
    return cases
