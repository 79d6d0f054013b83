"""Penalised linear fits by proximal Newton steps (Friedman, Hastie and Tibshirani 2010).

scikit-learn's one solver for elastic-net logistic regression, SAGA, needs thousands of passes on
correlated columns, where this needs about six. It can also start from a neighbour's solution.
"""

import warnings
from collections.abc import Callable

import numba
import numpy as np
from scipy.linalg import lapack
from scipy.optimize import lsq_linear
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from glassgap.arrays import Floats, Ints

# Given scores and targets: each row's loss, and its first and second derivatives in the score.
Loss = Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]

_MAX_STEPS = 100
_MAX_SWEEPS = 20_000
_GRADIENT_TOLERANCE = 1e-8


def squared_loss(score: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    return (score - y) ** 2 / 2, score - y, np.ones(len(y))


def logistic_loss(score: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    probability = expit(score)
    loss = np.log1p(np.exp(-np.abs(score))) + np.maximum(score, 0) - y * score
    return loss, probability - y, probability * (1 - probability)


def squared_hinge_loss(score: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    sign = 2 * y - 1
    shortfall = np.maximum(1 - sign * score, 0)
    return shortfall**2, -2 * sign * shortfall, np.where(shortfall > 0, 2.0, 0.0)


def squared_tube_loss(score: Floats, y: Floats, epsilon: float) -> tuple[Floats, Floats, Floats]:
    error = score - y
    excess = error - np.clip(error, -epsilon, epsilon)
    return excess**2, 2 * excess, 2.0 * (excess != 0)


@numba.njit(cache=True)
def _descend(hessian: Floats, slope: Floats, coef: Floats, l1: Floats, signs: Ints, tolerance: float) -> None:
    for _ in range(_MAX_SWEEPS):
        largest = 0.0
        for j in range(len(coef)):
            curvature = hessian[j, j]
            if curvature <= 0:
                continue
            pull = curvature * coef[j] - slope[j]
            size = max(abs(pull) - l1[j], 0.0) if signs[j] * pull >= 0 else 0.0
            change = np.sign(pull) * size / curvature - coef[j]
            if change != 0:
                coef[j] += change
                for k in range(len(coef)):
                    slope[k] += change * hessian[j, k]
                largest = max(largest, abs(change) * curvature)
        if largest < tolerance:
            return


def minimise_quadratic(
    hessian: Floats, gradient: Floats, start: Floats, l1: Floats, tolerance: float, signs: Ints | None = None
) -> Floats:
    """The minimum of a quadratic, given by its gradient and Hessian at `start`, plus an L1 penalty."""
    signs = np.zeros(len(start), dtype=int) if signs is None else signs
    if not l1.any():
        root, step, singular = lapack.dposv(hessian, gradient)
        if not singular and (signs * (start - step) >= 0).all():
            return np.asarray(start - step)
        if not singular:
            # Descent crawls on correlated columns, where this is exact.
            bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
            found = lsq_linear(np.triu(root), np.triu(root) @ (start - step), bounds, "bvls", tol=1e-14)
            return np.where(found.active_mask, 0.0, found.x)
    coef = start.copy()
    _descend(np.ascontiguousarray(hessian), gradient.copy(), coef, l1, signs, tolerance)
    return coef


def minimise(
    design: Floats,
    y: Floats,
    share: Floats,
    loss: Loss,
    l1: Floats,
    l2: Floats,
    start: Floats,
    signs: Ints | None = None,
) -> Floats:
    """Minimise `share @ loss(design @ coef, y) + l1 @ |coef| + l2 @ coef² / 2`, with `signs * coef` ≥ 0."""
    signs = np.zeros(len(start), dtype=int) if signs is None else signs

    def evaluate(coef: Floats) -> tuple[float, Floats, Floats]:
        value, slope, curvature = loss(design @ coef, y)
        return float(share @ value + l1 @ np.abs(coef) + l2 @ coef**2 / 2), slope, curvature

    coef = start
    value, slope, curvature = evaluate(coef)
    for _ in range(_MAX_STEPS):
        gradient = (share * slope) @ design + l2 * coef
        pull = np.where(signs == 0, np.abs(gradient), -signs * gradient)
        violation = np.where(coef == 0, pull - l1, np.abs(gradient + l1 * np.sign(coef)))
        if violation.max() < _GRADIENT_TOLERANCE:
            return coef
        free = _working_set(coef, violation, l1)
        root = np.sqrt(share * curvature)[:, None]
        weighted = (design if len(free) == len(coef) else design[:, free]) * root
        hessian = weighted.T @ weighted
        hessian.flat[:: len(free) + 1] += l2[free]
        step = np.zeros_like(coef)
        target = minimise_quadratic(
            hessian, gradient[free], coef[free], l1[free], violation.max() * 1e-3, signs[free]
        )
        step[free] = target - coef[free]
        for _ in range(30):
            trial = evaluate(coef + step)
            if trial[0] <= value + 1e-15:
                break
            step /= 2
        coef = coef + step
        value, slope, curvature = trial
    warnings.warn(
        f"A penalised fit did not converge in {_MAX_STEPS} steps.", ConvergenceWarning, stacklevel=2
    )
    return coef


def _working_set(coef: Floats, violation: Floats, l1: Floats) -> np.ndarray:
    """The coefficients in use and those that most want to join: on a wide table, a small Hessian."""
    in_use = (coef != 0) | (l1 == 0)
    waiting = np.flatnonzero(~in_use & (violation > 0))
    in_use[waiting[np.argsort(-violation[waiting])[: max(64, int(in_use.sum()))]]] = True
    return np.flatnonzero(in_use)


def with_intercept(matrix: Floats) -> Floats:
    """The matrix behind a column of ones, column-major so that leading columns are one block."""
    design = np.ones((len(matrix), matrix.shape[1] + 1), order="F")
    design[:, 1:] = matrix
    return design


def shares(rows: int, weights: Floats | None) -> Floats:
    return np.full(rows, 1 / rows) if weights is None else weights / weights.sum()


def one_against_rest(y: np.ndarray) -> list[Floats]:
    """A 0/1 target for each class, or only for the second of two."""
    classes = int(y.max()) + 1
    return [(y == label).astype(float) for label in (range(classes) if classes > 2 else [1])]
