"""Ridge-penalised linear, logistic and softmax regression on targets that may be probabilities.

Arrays hold one table row in each column: the design is (terms, rows) with ones first, and targets and
scores are (outputs, rows). Weights sum to 1.
"""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from glassgap.core.types import Floats
from glassgap.tasks.families import Family

# Finding the loaded libraries takes as long as a small fit, so it is done once.
_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """These matrices are too small to gain from threads, and sums in one order make fits repeatable."""
    limiter: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limiter


def fit_glm(
    design: Floats,
    targets: Floats,
    weights: Floats,
    family: Family,
    ridge: float,
    start: Floats | None = None,
    steps: int = 25,
) -> Floats:
    """Coefficients (outputs, terms) that minimise deviance + ridge × Σ coefficient², intercept aside."""
    penalty = np.full(len(design), ridge)
    penalty[0] = 1e-10
    if family.quadratic:
        gram = weighted_gram(design, weights) + np.diag(penalty)
        return np.asarray(np.linalg.solve(gram, design @ (weights * targets[0]))[None], dtype=float)
    start = np.zeros((len(targets), len(design))) if start is None else start
    solver = _quasi_newton if family.per_class else _newton
    return solver(family, design, targets, weights, penalty, start, steps)


def weighted_gram(design: Floats, weights: Floats) -> Floats:
    # A product with its own transpose takes half the work of a general one.
    scaled = design * np.sqrt(weights)
    return np.asarray(scaled @ scaled.T)


def _newton(
    family: Family,
    design: Floats,
    targets: Floats,
    weights: Floats,
    penalty: Floats,
    beta: Floats,
    steps: int,
) -> Floats:
    def objective(trial: Floats) -> float:
        return family.deviance(trial @ design, targets, weights) + float(trial[0] ** 2 @ penalty)

    loss = objective(beta)
    for _ in range(steps):
        mean = family.expected(beta[0] @ design)
        gradient = design @ (weights * (targets[0] - mean)) - penalty * beta[0]
        step = np.linalg.solve(
            weighted_gram(design, weights * family.curvature(mean)) + np.diag(penalty), gradient
        )
        for _ in range(20):
            if (reached := objective(beta + step)) <= loss:
                break
            step /= 2
        else:
            break
        beta, loss, gain = beta + step, reached, loss - reached
        if gain < 1e-4 * loss:
            break
    return beta


def _quasi_newton(
    family: Family,
    design: Floats,
    targets: Floats,
    weights: Floats,
    penalty: Floats,
    start: Floats,
    steps: int,
) -> Floats:
    """L-BFGS in whitened coordinates, since the full Hessian grows with the square of the classes."""
    curvature = family.curvature(family.expected(start @ design)).mean(axis=0) + 0.01 / len(targets)
    whiten = np.linalg.inv(np.linalg.cholesky(weighted_gram(design, weights * curvature) + np.diag(penalty)))
    observed = (targets * weights) @ design.T

    def objective(flat: Floats) -> tuple[float, Floats]:
        beta = start + flat.reshape(start.shape) @ whiten
        scores = beta @ design
        top = scores.max(axis=0)
        odds = np.exp(scores - top)
        totals = odds.sum(axis=0)
        gradient = (odds * (weights / totals)) @ design.T - observed + penalty * beta
        loss = 2 * ((top + np.log(totals)) @ weights - (observed * beta).sum()) + (beta**2 @ penalty).sum()
        return float(loss), 2 * (gradient @ whiten.T).ravel()

    options = {"maxiter": 3 * steps, "ftol": 1e-5}
    found = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(start + found.x.reshape(start.shape) @ whiten)
