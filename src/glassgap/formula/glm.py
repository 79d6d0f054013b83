"""Ridge-penalised linear, logistic and softmax regression on targets that may be probabilities.

Arrays hold one table row in each column: the design is (terms, rows) with ones first, and targets and
scores are (outputs, rows). Weights sum to 1.
"""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from glassgap.arrays import Floats, Ints, Task

# Finding the loaded libraries takes as long as a small fit, so it is done once.
_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """These matrices are too small to gain from threads, and sums in one order make fits repeatable."""
    limiter: AbstractContextManager[object] = _thread_pools().limit(limits=1)
    return limiter


def target_matrix(y: Floats | Ints, task: Task) -> Floats:
    """Targets of shape (outputs, rows). Multiclass targets get an output for each class that is present."""
    if task == "multiclass":
        return np.asarray(np.unique(y)[:, None] == y, dtype=float)
    return np.asarray(y, dtype=float)[None]


def expected(scores: Floats, task: Task) -> Floats:
    if task == "multiclass":
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))
    return np.asarray(expit(scores)) if task == "binary" else scores


def deviance(scores: Floats, targets: Floats, weights: Floats, task: Task) -> float:
    """Mean squared error, or twice the mean cross-entropy."""
    if task == "regression":
        return float(((scores - targets) ** 2)[0] @ weights)
    if task == "binary":
        normaliser = np.maximum(scores[0], 0) + np.log(1 + np.exp(-np.abs(scores[0])))
    else:
        top = scores.max(axis=0)
        normaliser = top + np.log(np.exp(scores - top).sum(axis=0))
    return 2 * float((normaliser - (targets * scores).sum(axis=0)) @ weights)


def dispersion(task: Task, noise: float, outputs: int) -> float:
    """The deviance that one term fitted to noise removes, times the rows, given a good model's deviance."""
    return max(noise, 1e-3) if task == "regression" else max(1.0, (outputs - 1) / 2)


def fit_glm(
    design: Floats,
    targets: Floats,
    weights: Floats,
    task: Task,
    ridge: float,
    start: Floats | None = None,
    steps: int = 25,
) -> Floats:
    """Coefficients (outputs, terms) that minimise deviance + ridge × Σ coefficient², intercept aside."""
    penalty = np.full(len(design), ridge)
    penalty[0] = 1e-10
    if task == "regression":
        gram = weighted_gram(design, weights) + np.diag(penalty)
        return np.asarray(np.linalg.solve(gram, design @ (weights * targets[0]))[None], dtype=float)
    start = np.zeros((len(targets), len(design))) if start is None else start
    solver = _newton if task == "binary" else _quasi_newton
    return solver(design, targets, weights, penalty, start, steps)


def weighted_gram(design: Floats, weights: Floats) -> Floats:
    # A product with its own transpose takes half the work of a general one.
    scaled = design * np.sqrt(weights)
    return np.asarray(scaled @ scaled.T)


def _newton(
    design: Floats, targets: Floats, weights: Floats, penalty: Floats, beta: Floats, steps: int
) -> Floats:
    def objective(trial: Floats) -> float:
        return deviance(trial @ design, targets, weights, "binary") + float(trial[0] ** 2 @ penalty)

    loss = objective(beta)
    for _ in range(steps):
        chance = expit(beta[0] @ design)
        gradient = design @ (weights * (targets[0] - chance)) - penalty * beta[0]
        step = np.linalg.solve(
            weighted_gram(design, weights * chance * (1 - chance)) + np.diag(penalty), gradient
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
    design: Floats, targets: Floats, weights: Floats, penalty: Floats, start: Floats, steps: int
) -> Floats:
    """L-BFGS in whitened coordinates, since the full Hessian grows with the square of the classes."""
    chances = expected(start @ design, "multiclass")
    curvature = (chances * (1 - chances)).mean(axis=0) + 0.01 / len(targets)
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
