"""Friedman's multivariate adaptive regression splines: a forward pass, then pruning by GCV."""

from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from glassgap.arrays import Floats, Ints, Task
from glassgap.readable.assemble import assemble, widen_ranges
from glassgap.readable.basis import Basis, Problem, Product
from glassgap.readable.columns import Rows
from glassgap.readable.encoding import strongest_columns
from glassgap.readable.formula import Formula
from glassgap.readable.sample import take_sample
from glassgap.readable.scanner import Found, Scanner

MAX_ROWS = 50_000
MAX_COLUMNS = 200
# The forward pass ends when a step explains less than this share of the target's variance.
_LEAST_GAIN = 0.001
_RESCANS = 150


def fit_mars(
    features: pd.DataFrame,
    y: Floats | Ints,
    task: Task,
    classes: tuple[str, ...],
    *,
    max_terms: int | None = None,
    degree: int = 2,
    penalty: float | None = None,
    weights: Floats | None = None,
) -> Formula:
    """Fit MARS to a frame of floats and categoricals. For classes, `y` holds positions.

    Terms are chosen by least squares, on class indicators for classes, which then get a GLM on those terms.
    """
    sample = take_sample(features, y, task, classes, weights, MAX_ROWS, np.random.default_rng(0))
    kept = strongest_columns(sample.columns, sample.matrix, sample.targets, sample.weights, MAX_COLUMNS)
    rows = Rows([sample.columns[position] for position in kept], sample.matrix[kept], len(sample))
    squares = Problem(rows, sample.targets, sample.weights, "regression", ridge=1e-9, novelty=1e-3)
    limit = int(np.clip(2 * len(kept), 20, 60)) if max_terms is None else max_terms
    penalty = (3.0 if degree > 1 else 2.0) if penalty is None else penalty
    with threadpool_limits(1):
        terms = _prune(_forward(squares, limit, degree), penalty, sample.effective_rows)
        # Chosen terms often separate the classes, and a slight penalty keeps coefficients finite.
        final = squares if task == "regression" else replace(squares, task=task, ridge=100 / len(sample))
        widen_ranges(final, terms, sample.targets)
        return assemble(final, terms, sample.outcome)


def _squared_error(basis: Basis) -> float:
    problem = basis.problem
    return float(((problem.targets - basis.beta @ basis.design) ** 2).sum(axis=0) @ problem.weights)


def _forward(problem: Problem, limit: int, degree: int) -> Basis:
    basis, scanner = Basis(problem, limit), Scanner(problem, price=0.0, mars=True)
    least = max(_LEAST_GAIN * _squared_error(basis), 1e-12)
    tried: list[Found] = []
    parents: list[Product] = []
    while len(basis.terms) < limit:
        # As in Fast MARS, an old parent is tried again only with the columns that did best before.
        wanted: dict[Product, list[int]] = {(): list(range(len(scanner.views)))}
        for item in tried[:_RESCANS]:
            wanted.setdefault(item.parent, []).append(item.view)
        for parent in [term for term in basis.terms if len(term) < degree and term not in parents]:
            parents.append(parent)
            wanted[parent] = [i for i, view in enumerate(scanner.views) if view.column != parent[0].column]
        found = scanner.scan(basis, wanted)
        tried = sorted(
            [item for item in found if item.parent] + tried[_RESCANS:], key=lambda item: -item.gain
        )
        if not any(_take(basis, scanner, item, limit) for item in found[:10] if item.gain > least):
            break
    return basis


def _take(basis: Basis, scanner: Scanner, found: Found, limit: int) -> bool:
    """Add those of a mirrored pair that are allowed and not already implied by other terms."""
    before = len(basis.terms)
    for term in sorted(
        ((*found.parent, factor) for factor in scanner.factors(found)), key=basis.gain, reverse=True
    ):
        if len(basis.terms) < limit and basis.gain(term) > 0:
            basis.add(term)
    return len(basis.terms) > before


def _prune(basis: Basis, penalty: float, rows: float) -> list[Product]:
    """Drop the least useful term in turn, and keep the size with the lowest generalised cross-validation."""
    best: list[Product] = []
    lowest = np.inf
    while True:
        parameters = 1 + len(basis.terms) * (1 + penalty / 2)
        if (
            parameters < rows
            and (score := _squared_error(basis) / (1 - parameters / rows) ** 2) <= lowest + 1e-12
        ):
            best, lowest = list(basis.terms), score
        if not basis.terms:
            return best
        basis.remove(basis.terms[int(basis.removal_costs().argmin())])
