"""Values unlike any that the formula was fitted on. It scores them all the same, as it would sound ones."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassgap.core.types import Bools
from glassgap.deploy.schema import ModelFile
from glassgap.formula.terms import ColumnRule, number_text

SEPARATOR = ", "
WITHOUT_RECORD = (
    "This model file does not record what was missing in training, so a missing value counts as unusual "
    "unless the formula has a term for it."
)


@dataclass(frozen=True)
class Usual:
    """A feature's usual values: its rule's levels, or its rule's special codes and `low` to `high`."""

    rule: ColumnRule
    may_be_missing: bool
    low: float
    high: float
    # The share of training rows in which it was missing, where that is known.
    missing: float | None = None

    def breaches(self, column: pd.Series) -> Bools:
        if self.rule.kind == "categorical":
            fits = column.isin(self.rule.levels)
        else:
            fits = column.between(self.low, self.high) | column.isin(self.rule.special)
        return np.where(column.isna(), not self.may_be_missing, ~fits)

    def __str__(self) -> str:
        values = "a level seen in training"
        if self.rule.kind == "numeric":
            span = f"{number_text(self.low)} to {number_text(self.high)}"
            values = ", or ".join([span, *map(number_text, self.rule.special)])
        share = f", as in {self.missing:.1%} of training rows" if self.missing else ""
        return values + (f"; or missing{share}" if self.may_be_missing else "; never missing")


def usual_range(least: float, middle: float, most: float) -> tuple[float, float]:
    """The range seen, and on each side half as far again from the middle, but never across zero.

    Each side has its own allowance, since that of a long upper tail would cover a code such as −999.
    """
    if not (span := float(most - least)):
        return float(least), float(most)
    low, high = least - max((middle - least) / 2, span / 100), most + max((most - middle) / 2, span / 100)
    low, high = (round(float(limit), 3 - math.floor(math.log10(span))) for limit in (low, high))
    return max(low, 0.0) if least >= 0 else low, min(high, 0.0) if most <= 0 else high


def usual_values(model: ModelFile) -> dict[str, list[Usual]]:
    """For each input column, those of the features that are made from it."""
    found: dict[str, list[Usual]] = {}
    profiles = model.development.columns if model.development else {}
    factors = [factor for term in model.formula.terms for factor in term.factors]
    for name, rule in model.formula.rules.items():
        profile, limits = profiles.get(name), usual_range(rule.low, rule.fill, rule.high)
        if profile:
            usual = Usual(rule, profile.missing > 0, *(profile.usual or limits), profile.missing)
        else:
            usual = Usual(rule, any(f.column == name and f.kind == "missing" for f in factors), *limits)
        found.setdefault(model.cleaning[name].column, []).append(usual)
    return found


def unusual_columns(model: ModelFile, features: pd.DataFrame) -> np.ndarray:
    """For each row, the names of the input columns whose value is unusual, as one text."""
    names = np.full(len(features), "", dtype=object)
    for column, usuals in usual_values(model).items():
        rows = np.any([usual.breaches(features[usual.rule.name]) for usual in usuals], axis=0)
        names[rows] += np.where(names[rows] == "", column, SEPARATOR + column).astype(object)
    return names
