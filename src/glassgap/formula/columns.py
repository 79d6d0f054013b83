"""A frame as a matrix of numbers, and the factors that each column offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.formula.constraints import FEWEST_LEVEL_ROWS, Code
from glassgap.formula.rounding import MAX_KNOTS, between_values, round_knots, roundest
from glassgap.formula.terms import ColumnRule, Factor, FactorKind, knotted_values

# A level set is searched as the bits of one 64-bit number.
MAX_LEVELS = 60
TAIL_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class SearchColumn:
    """One column's training values: numbers, or positions in `levels`, with NaN for missing.

    Only the commonest levels can enter a level set. The others share the position `len(levels)`.
    `ranks` are the leading levels, where those have an order. `special` codes are outside any order.
    """

    name: str
    values: Floats
    levels: tuple[str, ...] | None = None
    seen: tuple[str, ...] = ()
    ranks: tuple[str, ...] = ()
    special: tuple[float, ...] = ()

    @cached_property
    def sorted_values(self) -> Floats:
        present = np.sort(self.values[~np.isnan(self.values) & ~np.isin(self.values, self.special)])
        return present if len(present) else np.zeros(1)

    @cached_property
    def rule(self) -> ColumnRule:
        """How the column is prepared: its known levels, or its fill value and limits that trim its tails."""
        if self.levels is not None:
            return ColumnRule(self.name, "categorical", levels=self.seen, ordered=bool(self.ranks))
        rule = self._holding(int(TAIL_SHARE * len(self.sorted_values)))
        return rule if rule.low < rule.high else self.widest_rule

    @cached_property
    def widest_rule(self) -> ColumnRule:
        """The rule that changes no training value."""
        return self._holding(0)

    def _holding(self, trimmed: int) -> ColumnRule:
        """A numeric rule with round limits that leave out this many values in each tail."""
        ordered, last = self.sorted_values, len(self.sorted_values) - 1
        low, high = ordered[trimmed], ordered[last - trimmed]
        median = ordered[last // 2]
        fill = roundest(ordered[int(0.48 * last)], ordered[int(0.52 * last)], median)
        low = roundest(low - 0.05 * (median - low), low, low)
        high = roundest(high, high + 0.05 * (high - median), high)
        return ColumnRule(self.name, "numeric", low, high, fill, special=self.special)

    @cached_property
    def knots(self) -> Floats:
        """The candidate knots: numbers, or positions of the ordered levels after which a step may come."""
        if self.ranks:
            return np.unique(np.linspace(0, len(self.ranks) - 2, MAX_KNOTS).round())
        return round_knots(np.clip(self.sorted_values, self.rule.low, self.rule.high))

    @cached_property
    def step_knots(self) -> Floats:
        return between_values(self.knots, self.sorted_values)

    @cached_property
    def codes(self) -> tuple[Factor, ...]:
        """A flag for each special code that the other factors cannot reach."""
        labels = (self.levels or ())[len(self.ranks) :] if self.ranks else ()
        numbers = (Factor(self.name, "equals", code) for code in self.special)
        return (*numbers, *(Factor(self.name, "in", levels=(label,)) for label in labels))

    @cached_property
    def flags(self) -> tuple[Factor, ...]:
        """A flag for each kind of value that stands outside the column's order."""
        return (*self.codes, Factor(self.name, "missing"))

    def coded(self, series: pd.Series) -> Floats:
        """Other rows' values, coded as `values` are."""
        if self.levels is None:
            return np.asarray(series.to_numpy(dtype=float))
        places = pd.Index(self.levels).get_indexer(series.cat.categories)
        by_code = np.append(np.where(places < 0, len(self.levels), places), np.nan)
        return np.asarray(by_code[series.cat.codes.to_numpy()])

    def without_rows(self) -> "SearchColumn":
        """The column for a fitted model to keep: it codes other rows, and holds none of its own."""
        return replace(self, values=np.zeros(0))

    def step(self, kind: FactorKind, position: int) -> Factor:
        """The indicator of the rows beyond (`greater`) or up to (`at_most`) the knot at `position`."""
        if not self.ranks:
            return Factor(self.name, kind, float(self.step_knots[position]))
        cut = int(self.knots[position]) + 1
        return Factor(self.name, "in", levels=self.ranks[cut:] if kind == "greater" else self.ranks[:cut])

    def plainest_factor(self, sloped: bool) -> Factor:
        """The column itself, or else the flag that comes nearest to halving the rows."""
        values = self.sorted_values
        if values[0] == values[-1] or self.levels == ():
            return self.codes[0] if self.codes else Factor(self.name, "missing")
        if self.levels is None and sloped:
            return Factor(self.name, "linear")
        if self.levels is None or self.ranks:
            below = np.searchsorted(values, self.knots, side="right")
            return self.step("greater", int(np.abs(below - len(values) / 2).argmin()))
        commonest = np.bincount(values.astype(int))[: len(self.levels)].argmax()
        return Factor(self.name, "in", levels=(self.levels[commonest],))


def read_columns(features: pd.DataFrame, special: Mapping[str, tuple[Code, ...]]) -> list[SearchColumn]:
    """The columns that vary, from a frame of floats and categoricals."""
    columns = [
        _read_column(str(name), series, special.get(str(name), ())) for name, series in features.items()
    ]
    return [column for column in columns if _varies(column.values)]


def _varies(values: Floats) -> bool:
    return not (np.isnan(values).all() or (values == values[0]).all())


def _read_column(name: str, series: pd.Series, special: tuple[Code, ...]) -> SearchColumn:
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return SearchColumn(name, series.to_numpy(dtype=float), special=tuple(map(float, special)))
    codes, names = series.cat.codes.to_numpy(), series.cat.categories
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    kept, seen = np.sort(commonest[counts[commonest] >= FEWEST_LEVEL_ROWS]), np.flatnonzero(counts)
    ranks = tuple(level for level in names if level not in special)
    if ordered := series.cat.ordered and len(ranks) > 1:
        # A rare or absent level goes with its neighbours, so none is pooled.
        kept = seen = np.argsort(names.isin(special), kind="stable")
    column = SearchColumn(name, np.zeros(0), tuple(names[kept]), tuple(names[seen]), ranks if ordered else ())
    return replace(column, values=column.coded(series))


class SearchRows:
    """Rows on which terms are judged. The first `real` are training rows; any others are synthetic.

    `matrix` has one row for each of `columns`, coded as their `values` are. Without `rules`, each column
    is prepared by its own.
    """

    def __init__(
        self, columns: list[SearchColumn], matrix: Floats, real: int, rules: Sequence[ColumnRule] = ()
    ) -> None:
        self.columns = {column.name: column for column in columns}
        self.raw = dict(zip(self.columns, matrix, strict=True))
        self.count, self.real = matrix.shape[1], real
        self.rules: dict[str, ColumnRule] = {}
        self.prepared: dict[str, Floats] = {}
        for rule in rules or [column.rule for column in columns]:
            self.set_rule(rule)

    def set_rule(self, rule: ColumnRule) -> None:
        raw, levels = self.raw[rule.name], self.columns[rule.name].levels
        self.rules[rule.name] = rule
        if levels is None:
            self.prepared[rule.name] = rule.hold(raw)
        else:
            self.prepared[rule.name] = np.where(np.isnan(raw), len(levels), raw).astype(np.intp)

    def factor_values(self, factor: Factor) -> Floats:
        if factor.kind == "missing":
            return np.asarray(np.isnan(self.raw[factor.column]), dtype=float)
        if factor.kind == "equals":
            return np.asarray(self.raw[factor.column] == factor.knot, dtype=float)
        prepared = self.prepared[factor.column]
        if factor.kind == "in":
            levels = self.columns[factor.column].levels or ()
            member = np.array([*(level in factor.levels for level in levels), False], dtype=float)
            return np.asarray(member.take(prepared.astype(np.intp, copy=False)))
        return knotted_values(factor.kind, prepared, factor.knot)

    def values(self, factors: tuple[Factor, ...]) -> Floats:
        """Each row's product of these factors, which is 1 if there are none."""
        if not factors:
            return np.ones(self.count)
        first = self.factor_values(factors[0])
        return first if len(factors) == 1 else first * self.factor_values(factors[1])

    @cached_property
    def min_support(self) -> int:
        """The fewest training rows that a term may rest on."""
        return max(1, min(self.real // 5, int(np.clip(self.real // 200, 10, 30))))

    def supports(self, values: Floats) -> bool:
        """Whether enough training rows differ from the value that the term takes elsewhere."""
        real = values[: self.real]
        differing = min(np.count_nonzero(real != usual) for usual in (0.0, real.min(), real.max()))
        return bool(differing >= self.min_support)
