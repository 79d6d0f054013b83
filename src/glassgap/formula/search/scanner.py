"""Find the best factor of each column to multiply a parent by."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassgap.core.types import Floats, Ints
from glassgap.formula.columns import Rows
from glassgap.formula.search import kernels
from glassgap.formula.search.basis import Basis, Problem, Product
from glassgap.formula.terms import Factor, FactorKind

_KINDS: tuple[FactorKind, ...] = ("linear", "above", "below", "greater", "at_most")
_ANY_SIGN = np.zeros(len(_KINDS), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class View:
    """A column in bins: between its knots (`linear`), by level (`in`), or by whether it is `missing`."""

    column: str
    kind: FactorKind
    codes: Ints
    numbers: kernels.Singles
    scaled_knots: Floats
    scaled_zero: float = 0.0


class Found(NamedTuple):
    """The best partner in one view. `detail` is a knot's position, or a level set as bits."""

    gain: float
    parent: Product
    view: int
    kind: int
    detail: int


def _views(rows: Rows) -> Iterable[View]:
    unused, no_knots = np.zeros(rows.count, dtype=np.float32), np.zeros(0)
    for name, column in rows.columns.items():
        values = rows.prepared[name]
        if column.levels:
            yield View(name, "in", values.astype(np.uint8), unused, no_knots)
        elif column.levels is None and (spread := values.std()) > 0:
            mean, codes = values.mean(), np.searchsorted(column.knots, values).astype(np.uint8)
            numbers = ((values - mean) / spread).astype(np.float32)
            yield View(name, "linear", codes, numbers, (column.knots - mean) / spread, -mean / spread)
        missing = np.isnan(rows.raw[name])
        if rows.supports(missing.astype(float)):
            yield View(name, "missing", (~missing).astype(np.uint8), unused, no_knots)


class Scanner:
    """Scores candidates in single precision. `Basis.gain` confirms those that are taken.

    `price` is charged for a knot, and half of it for each further level of a set. With `mars`, hinges
    come in mirrored pairs and there are no steps.
    """

    def __init__(self, problem: Problem, price: float, mars: bool = False) -> None:
        self.problem, self.mars = problem, mars
        self.views = list(_views(problem.rows))
        self._limits = np.array([problem.ridge, problem.novelty, problem.rows.min_support, price])

    def scan(self, basis: Basis, wanted: Mapping[Product, Iterable[int]]) -> list[Found]:
        """The best partner for each parent in each of its wanted views, best first."""
        rows, size = self.problem.rows, len(basis.terms) + 1
        table, weights = basis.scan_table()
        sums = np.zeros((2, kernels.BINS, table.shape[1]), dtype=np.float32)
        moments = np.zeros((kernels.BINS, 4))
        found = []
        for parent, positions in wanted.items():
            values = rows.values(parent)
            # Single precision would overflow or vanish on columns in extreme units.
            values = values / (np.abs(values).max() or 1.0)
            active = np.flatnonzero(values != 0)
            for position in positions:
                view = self.views[position]
                numeric = view.kind == "linear"
                kernels.fill_bins(
                    table,
                    active,
                    values,
                    weights,
                    rows.real,
                    view.codes,
                    view.numbers,
                    numeric,
                    sums,
                    moments,
                )
                gain, kind, detail = self._best(parent, view, sums, moments, size)
                found.append(Found(gain, parent, position, kind, detail))
        return sorted(found, key=lambda item: -item.gain)

    def _best(
        self, parent: Product, view: View, sums: kernels.Singles, moments: Floats, size: int
    ) -> tuple[float, int, int]:
        problem = self.problem
        if view.kind != "linear":
            count = len(problem.rows.columns[view.column].levels or ()) if view.kind == "in" else 1
            sign = problem.sign((*parent, Factor(view.column, view.kind))) if problem.monotone else 0
            gain, members = kernels.best_levels(sums, moments, count, size, sign, self._limits)
            return gain, kernels.LEVELS, members
        signs = _ANY_SIGN
        if problem.monotone:
            signs = np.array([problem.sign((*parent, Factor(view.column, kind))) for kind in _KINDS])
        zero = view.scaled_zero if parent else 0.0
        return kernels.best_knot(sums, moments, view.scaled_knots, zero, size, signs, self._limits, self.mars)

    def factors(self, found: Found) -> list[Factor]:
        """The partner, or both partners of a mirrored pair."""
        view = self.views[found.view]
        column = self.problem.rows.columns[view.column]
        if view.kind == "missing" or found.kind == kernels.LINEAR:
            return [Factor(view.column, view.kind)]
        if view.kind == "in":
            levels = (level for bit, level in enumerate(column.levels or ()) if found.detail >> bit & 1)
            return [Factor(view.column, "in", levels=tuple(levels))]
        kinds = _KINDS[1:3] if found.kind == kernels.HINGE_PAIR else (_KINDS[found.kind],)
        return [Factor(view.column, kind, float(column.knots[found.detail])) for kind in kinds]
