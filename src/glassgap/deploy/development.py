"""What a model file keeps of the rows that its formula was fitted on: bands and averages, never a row."""

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.deploy.reasons import average_parts
from glassgap.deploy.schema import BandCount, Development, Profile
from glassgap.deploy.scorecard import band_positions, bands_of, is_scorecard
from glassgap.deploy.unusual import usual_range
from glassgap.formula.formula import Formula
from glassgap.formula.terms import ColumnRule


def describe(formula: Formula, features: pd.DataFrame, y: np.ndarray, weights: Floats | None) -> Development:
    weights = np.ones(len(features)) if weights is None else weights
    shares = weights / weights.sum()
    averages = average_parts(formula, features, shares)
    return Development(
        rows=len(features),
        columns={
            name: _profile(rule, features[name], shares, averages[name])
            for name, rule in formula.rules.items()
        },
        scorecard=_band_counts(formula, features, y, weights) if is_scorecard(formula) else (),
    )


def _profile(rule: ColumnRule, column: pd.Series, shares: Floats, average: Floats) -> Profile:
    def rounded(values: Floats) -> tuple[float, ...]:
        return tuple(float(f"{value:.6g}") for value in values)

    (missing,) = rounded(np.array([shares[column.isna()].sum()]))
    if rule.kind == "categorical":
        by_level = pd.Series(shares).groupby(column.to_numpy(object)).sum().reindex(rule.levels, fill_value=0)
        return Profile(average=tuple(average.tolist()), missing=missing, shares=rounded(by_level.to_numpy()))
    values = column.to_numpy(float)
    plain = ~np.isnan(values) & ~np.isin(values, rule.special)
    numbers, cuts = values[plain], np.empty(0)
    if plain.any():
        deciles = np.quantile(numbers, np.arange(1, 10) / 10, weights=shares[plain], method="inverted_cdf")
        cuts = np.unique(deciles[deciles < numbers.max()])
    in_bands = np.bincount(np.searchsorted(cuts, numbers), shares[plain], len(cuts) + 1)
    return Profile(
        average=tuple(average.tolist()),
        missing=missing,
        shares=rounded(np.append(in_bands, [shares[values == code].sum() for code in rule.special])),
        cuts=tuple(cuts.tolist()),
        usual=usual_range(numbers.min(), np.median(numbers), numbers.max()) if plain.any() else None,
    )


def _band_counts(
    formula: Formula, features: pd.DataFrame, y: np.ndarray, weights: Floats
) -> tuple[BandCount, ...]:
    counts = []
    for name, bands in bands_of(formula).items():
        positions = band_positions(bands, features[name])
        for position, band in enumerate(bands):
            inside = positions == position
            rate = float(np.average(y[inside], weights=weights[inside])) if inside.any() else None
            counts.append(BandCount(column=name, band=band.label, rows=int(inside.sum()), event_rate=rate))
    return tuple(counts)
