"""Columns as the teacher's members need them, learned from one part of the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassgap.core.types import Bools, Floats, Ints
from glassgap.formula.columns import SearchColumn

MAX_INDICATORS = 300


class Encoder:
    """Fills and scales numbers, orders levels by their mean target, and makes indicator columns."""

    def __init__(
        self,
        columns: list[SearchColumn],
        matrix: Floats,
        targets: Floats,
        weights: Floats,
        limit: int,
        monotone: Mapping[str, int],
    ) -> None:
        self.kept = strongest_columns(columns, matrix, targets, weights, limit)
        columns = [columns[position] for position in self.kept]
        matrix = matrix[self.kept]
        self.numeric = np.flatnonzero([column.levels is None for column in columns])
        self.fills = np.array([_fill(column) for column in columns])[:, None]
        self.codes = [(at, code) for at, column in enumerate(columns) for code in column.special]
        filled = self.fill(matrix)
        numbers = filled[self.numeric]
        self.low, self.high = numbers.min(axis=1, keepdims=True), numbers.max(axis=1, keepdims=True)
        self.mean, self.spread = numbers.mean(axis=1, keepdims=True), numbers.std(axis=1, keepdims=True)
        self.spread[self.spread == 0] = 1.0
        self.ranks = {
            position: np.arange(len(column.levels) + 2)
            if column.ranks
            else _level_ranks(filled[position].astype(int), len(column.levels) + 2, targets, weights)
            for position, column in enumerate(columns)
            if column.levels is not None
        }
        self.had_missing: Bools = np.asarray(np.isnan(matrix[self.numeric]).any(axis=1))
        self.with_missing = self.numeric[self.had_missing]
        counts = {
            (position, level): count
            for position in self.ranks
            for level, count in enumerate(np.bincount(filled[position].astype(int)))
            if count
        }
        commonest = sorted(counts, key=lambda pair: -counts[pair])[:MAX_INDICATORS]
        self.indicators = np.array(commonest, dtype=int).reshape(-1, 2).T
        # Trees see a flag of its own for whatever lies outside a column's order, which no direction binds.
        self.outside: list[tuple[int, float]] = list(self.codes)
        for position, column in enumerate(columns):
            if column.ranks:
                self.outside += [
                    (position, code) for code in range(len(column.ranks), len(column.levels or ()))
                ]
            if column.name in monotone and np.isnan(matrix[position]).any():
                self.outside.append((position, np.nan))
        signs = [monotone.get(column.name, 0) for column in columns]
        self.directions = np.array(signs + [0] * len(self.outside))
        self.tree_sources = np.array([*range(len(signs)), *(position for position, _ in self.outside)])

    def fill(self, matrix: Floats) -> Floats:
        filled = np.where(np.isnan(matrix), self.fills, matrix)
        for position, code in self.codes:
            filled[position, matrix[position] == code] = self.fills[position]
        return filled

    def __call__(self, matrix: Floats) -> "EncodedRows":
        return EncodedRows(self, matrix[self.kept])


@dataclass(eq=False)
class EncodedRows:
    """Some rows, in each of the encodings that the teacher's members take."""

    encoder: Encoder
    matrix: Floats

    @cached_property
    def _filled(self) -> Floats:
        return self.encoder.fill(self.matrix)

    @cached_property
    def _standard(self) -> Floats:
        encoder = self.encoder
        return np.asarray(
            (np.clip(self._filled[encoder.numeric], encoder.low, encoder.high) - encoder.mean)
            / encoder.spread
        )

    @cached_property
    def ordinal(self) -> np.ndarray:
        """The matrix (rows, columns) for trees. A missing number lies below all others, to be split off."""
        encoder = self.encoder
        ordinal = np.empty(self.matrix.shape, dtype=np.float32)
        below = (encoder.low - 0.3 * (encoder.high - encoder.low) - encoder.mean) / encoder.spread
        # Where no training row was missing, the trees would take that for a very low number.
        gaps = np.isnan(self.matrix[encoder.numeric]) & encoder.had_missing[:, None]
        ordinal[encoder.numeric] = np.where(gaps, below, self._standard)
        for position, ranks in encoder.ranks.items():
            ordinal[position] = ranks[self._filled[position].astype(int)]
        return np.ascontiguousarray(np.vstack([ordinal, *self._marks(encoder.outside)]).T)

    def _marks(self, codes: Sequence[tuple[int, float]]) -> list[Bools]:
        return [np.isclose(self.matrix[position], code, 0, 0, equal_nan=True) for position, code in codes]

    @cached_property
    def _flags(self) -> Floats:
        positions, levels = self.encoder.indicators
        flags: Floats = np.vstack(
            [
                np.isnan(self.matrix[self.encoder.with_missing]),
                self._filled[positions] == levels[:, None],
                *self._marks(self.encoder.codes),
            ]
        )
        return 1.5 * flags

    @cached_property
    def scaled(self) -> Floats:
        """The standardised numbers and indicators (features, rows), for the linear model."""
        return np.vstack([self._standard, self._flags])

    @cached_property
    def smooth(self) -> Floats:
        """As `scaled`, with long tails drawn in so that they do not rule distances."""
        return np.vstack([1.5 * np.arcsinh(self._standard / 1.5), self._flags])

    @property
    def sources(self) -> Ints:
        """The column behind each feature of `scaled`."""
        encoder, coded = self.encoder, [position for position, _ in self.encoder.codes]
        return np.array([*encoder.numeric, *encoder.with_missing, *encoder.indicators[0], *coded], dtype=int)


def _fill(column: SearchColumn) -> float:
    """The stand-in for a missing value: the median, or a level of its own."""
    if column.levels is None:
        return float(column.sorted_values[len(column.sorted_values) // 2])
    return len(column.levels) + 1.0


def _bin_sums(codes: Ints, count: int, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """By bin: the weighted sums of centred targets (outputs, bins), and the sums of weights."""
    centred = (targets - (targets @ weights)[:, None]) * weights
    sums = np.array([np.bincount(codes, row, count) for row in (weights, *centred)], dtype=float)
    return sums[1:], sums[0]


def _level_ranks(codes: Ints, count: int, targets: Floats, weights: Floats) -> Ints:
    """Each level's rank by its shrunken mean target."""
    sums, mass = _bin_sums(codes, count, targets, weights)
    means = sums / (mass + 10 / len(codes))
    # With several outputs, levels are ordered along the direction in which they differ most.
    direction = np.linalg.svd(means * np.sqrt(mass), full_matrices=False)[0][:, 0]
    return np.argsort(np.argsort(direction @ means, kind="stable"))


def strongest_columns(
    columns: list[SearchColumn], matrix: Floats, targets: Floats, weights: Floats, limit: int
) -> Ints:
    """Positions of at most `limit` columns: those whose bins, or whose trend, best predict the target."""
    if len(columns) <= limit:
        return np.arange(len(columns))
    centred = targets - (targets @ weights)[:, None]
    noise = float((centred**2 @ weights).sum()) / len(weights)
    strengths = []
    for column, values in zip(columns, matrix, strict=True):
        missing, trend = np.isnan(values), 0.0
        if column.levels is None:
            filled = np.where(missing, _fill(column), values)
            filled -= filled @ weights
            trend = float(((centred @ (filled * weights)) ** 2).sum() / (filled**2 @ weights or 1.0)) - noise
            values = np.searchsorted(
                column.sorted_values[np.arange(1, 5) * len(column.sorted_values) // 5], values
            )
        sums, mass = _bin_sums(np.where(missing, 0, values + 1).astype(int), 1, targets, weights)
        degrees_of_freedom = max(int(np.count_nonzero(mass)) - 1, 1)
        binned = float((sums**2 / np.maximum(mass, 1e-300)).sum()) - degrees_of_freedom * noise
        strengths.append(max(trend, binned / np.sqrt(degrees_of_freedom)))
    return np.sort(np.argsort(-np.array(strengths), kind="stable")[:limit])
