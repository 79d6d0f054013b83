"""Columns as the teacher's members need them, learned from one part of the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassgap.core.types import Floats, Ints
from glassgap.formula.columns import Column

MAX_INDICATORS = 300


class Encoder:
    """Fills and scales numbers, orders levels by their mean target, and makes indicator columns."""

    def __init__(
        self, columns: list[Column], matrix: Floats, targets: Floats, weights: Floats, limit: int
    ) -> None:
        self.kept = strongest_columns(columns, matrix, targets, weights, limit)
        self.columns = [columns[position] for position in self.kept]
        matrix = matrix[self.kept]
        self.numeric = np.flatnonzero([column.levels is None for column in self.columns])
        self.fills = np.array([_fill(column) for column in self.columns])[:, None]
        filled = self.fill(matrix)
        numbers = filled[self.numeric]
        self.low, self.high = numbers.min(axis=1, keepdims=True), numbers.max(axis=1, keepdims=True)
        self.mean, self.spread = numbers.mean(axis=1, keepdims=True), numbers.std(axis=1, keepdims=True)
        self.spread[self.spread == 0] = 1.0
        self.ranks = {
            position: _level_ranks(filled[position].astype(int), len(column.levels) + 2, targets, weights)
            for position, column in enumerate(self.columns)
            if column.levels is not None
        }
        self.gappy = self.numeric[np.isnan(matrix[self.numeric]).any(axis=1)]
        counts = {
            (position, level): count
            for position in self.ranks
            for level, count in enumerate(np.bincount(filled[position].astype(int)))
            if count
        }
        commonest = sorted(counts, key=lambda pair: -counts[pair])[:MAX_INDICATORS]
        self.indicators = np.array(commonest, dtype=int).reshape(-1, 2).T

    def fill(self, matrix: Floats) -> Floats:
        return np.where(np.isnan(matrix), self.fills, matrix)

    def __call__(self, matrix: Floats) -> "Encoded":
        return Encoded(self, matrix[self.kept])


@dataclass(eq=False)
class Encoded:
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
        """(rows, columns) for trees. A missing number lies below all others, where a split can isolate it."""
        encoder = self.encoder
        ordinal = np.empty(self.matrix.shape, dtype=np.float32)
        below = (encoder.low - 0.3 * (encoder.high - encoder.low) - encoder.mean) / encoder.spread
        ordinal[encoder.numeric] = np.where(np.isnan(self.matrix[encoder.numeric]), below, self._standard)
        for position, ranks in encoder.ranks.items():
            ordinal[position] = ranks[self._filled[position].astype(int)]
        return np.ascontiguousarray(ordinal.T)

    @cached_property
    def _flags(self) -> Floats:
        positions, levels = self.encoder.indicators
        flags: Floats = np.vstack(
            [np.isnan(self.matrix[self.encoder.gappy]), self._filled[positions] == levels[:, None]]
        )
        return 1.5 * flags

    @cached_property
    def scaled(self) -> Floats:
        """(features, rows) for the linear model."""
        return np.vstack([self._standard, self._flags])

    @cached_property
    def smooth(self) -> Floats:
        """As `scaled`, with long tails drawn in so that they do not rule distances."""
        return np.vstack([1.5 * np.arcsinh(self._standard / 1.5), self._flags])

    @property
    def sources(self) -> Ints:
        """The column behind each feature of `scaled`."""
        return np.concatenate([self.encoder.numeric, self.encoder.gappy, self.encoder.indicators[0]])


def _fill(column: Column) -> float:
    return (
        float(column.ordered[len(column.ordered) // 2]) if column.levels is None else len(column.levels) + 1.0
    )


def _bin_sums(codes: Ints, count: int, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centred = (targets - (targets @ weights)[:, None]) * weights
    sums = np.array([np.bincount(codes, row, count) for row in (weights, *centred)], dtype=float)
    return sums[1:], sums[0]


def _level_ranks(codes: Ints, count: int, targets: Floats, weights: Floats) -> Ints:
    sums, mass = _bin_sums(codes, count, targets, weights)
    means = sums / (mass + 10 / len(codes))
    # With several outputs, levels are ordered along the direction in which they differ most.
    direction = np.linalg.svd(means * np.sqrt(mass), full_matrices=False)[0][:, 0]
    return np.argsort(np.argsort(direction @ means, kind="stable"))


def strongest_columns(
    columns: list[Column], matrix: Floats, targets: Floats, weights: Floats, limit: int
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
            values = np.searchsorted(column.ordered[np.arange(1, 5) * len(column.ordered) // 5], values)
        sums, mass = _bin_sums(np.where(missing, 0, values + 1).astype(int), 1, targets, weights)
        freedom = max(int(np.count_nonzero(mass)) - 1, 1)
        binned = float((sums**2 / np.maximum(mass, 1e-300)).sum()) - freedom * noise
        strengths.append(max(trend, binned / np.sqrt(freedom)))
    return np.sort(np.argsort(-np.array(strengths), kind="stable")[:limit])
