"""The linear models that scikit-learn does not offer in the form that the catalogue needs."""

import warnings
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.covariance import empirical_covariance
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC, LinearSVR

from glassgap.arrays import Floats
from glassgap.catalog.calibration import Calibration, calibrate, two_columns
from glassgap.catalog.model import Context
from glassgap.catalog.newton import (
    Loss,
    logistic_loss,
    minimise,
    one_against_rest,
    shares,
    squared_hinge_loss,
    squared_loss,
    squared_tube_loss,
    with_intercept,
)

# Beyond this many coefficients, a Newton step costs more than all the quasi-Newton steps that it saves.
NEWTON_COEFFICIENTS = 600


class UnpenalisedLogistic(ClassifierMixin, BaseEstimator):
    """Maximum likelihood on an orthonormal basis of the columns, since one-hot columns are collinear."""

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        self.mean_ = X.mean(axis=0)
        centred = X - self.mean_
        # The triangular factor has the same singular values and right vectors, at less cost.
        _, singular, directions = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
        rank = max(1, int((singular > 1e-7 * singular[0]).sum()))
        self.basis_ = directions[:rank].T * np.sqrt(len(X)) / np.maximum(singular[:rank], 1e-12)
        small = rank * len(one_against_rest(y)) <= NEWTON_COEFFICIENTS
        solver, steps = ("newton-cholesky", 50) if small else ("lbfgs", 300)
        whitened = centred @ self.basis_
        self.logistic_ = LogisticRegression(C=np.inf, solver=solver, max_iter=steps, tol=1e-6)
        self.classes_ = self.logistic_.fit(whitened, y, sample_weight).classes_
        if (self.logistic_.predict(whitened) == y).all():
            message = "The classes are separable, so the likelihood has no maximum."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.logistic_.predict_proba((X - self.mean_) @ self.basis_))


class RidgeLogistic(ClassifierMixin, BaseEstimator):
    """Multinomial logistic regression with an L2 penalty of `alpha` on the mean loss."""

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        exact = y.max() == 1 and X.shape[1] <= NEWTON_COEFFICIENTS
        solver, tolerance = ("newton-cholesky", 1e-8) if exact else ("lbfgs", 1e-4)
        self.logistic_ = LogisticRegression(
            C=1 / (self.alpha * len(X)), solver=solver, tol=tolerance, max_iter=500
        )
        self.classes_ = self.logistic_.fit(X, y, sample_weight).classes_
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.logistic_.predict_proba(X))


def slope_penalties(width: int, alpha: float, l1_ratio: float) -> tuple[Floats, Floats]:
    """L1 and L2 penalties for an intercept, which is free, and `width` slopes."""
    strength = np.concatenate(([0.0], np.full(width, alpha)))
    return strength * l1_ratio, strength * (1 - l1_ratio)


def logistic_probabilities(scores: Floats) -> Floats:
    """Class probabilities from the log-odds of each one-against-rest model."""
    if scores.shape[1] == 1:
        return two_columns(expit(scores[:, 0]))
    return np.asarray(softmax(log_expit(scores), axis=1))


class SparseLogistic(ClassifierMixin, BaseEstimator):
    """Lasso and elastic-net logistic regression; for more than two classes, one against the rest."""

    def __init__(self, alpha: float, l1_ratio: float = 1.0) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        design, share = with_intercept(X), shares(len(X), sample_weight)
        l1, l2 = slope_penalties(X.shape[1], self.alpha, self.l1_ratio)
        start = np.zeros(design.shape[1])
        self.classes_ = np.unique(y)
        self.coef_ = np.column_stack(
            [minimise(design, target, share, logistic_loss, l1, l2, start) for target in one_against_rest(y)]
        )
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return logistic_probabilities(self.coef_[0] + X @ self.coef_[1:])


def _solver(width: int) -> dict[str, object]:
    """On a wide table the classes separate, and solving the primal to many digits takes minutes."""
    exact = width <= NEWTON_COEFFICIENTS
    return {"dual": False, "tol": 1e-7} if exact else {"dual": "auto", "tol": 1e-3, "random_state": 0}


class CalibratedLinearSVC(ClassifierMixin, BaseEstimator):
    """A linear SVM, calibrated on its own training scores, which a penalised linear fit barely flatters."""

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        self.svm_ = LinearSVC(C=1 / (self.alpha * len(X)), **_solver(X.shape[1]))
        self.svm_.fit(X, y, sample_weight)
        self.classes_ = self.svm_.classes_
        self.calibration_ = calibrate(self.svm_.decision_function(X), y, sample_weight)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return self.calibration_.probabilities(self.svm_.decision_function(X))


class TubeRegression(RegressorMixin, BaseEstimator):
    """A linear SVM for regression: squared loss outside a tube of half-width `epsilon`."""

    def __init__(self, alpha: float, epsilon: float) -> None:
        self.alpha = alpha
        self.epsilon = epsilon

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        settings = {"epsilon": self.epsilon, "loss": "squared_epsilon_insensitive"}
        self.svm_ = LinearSVR(C=1 / (self.alpha * len(X)), **settings, **_solver(X.shape[1]))
        self.svm_.fit(X, y, sample_weight)
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.svm_.predict(X))


class DirectedLinear(BaseEstimator):
    """Any of the linear models, with slopes that keep to the context's signs. `tube` makes it an SVM."""

    def __init__(
        self, context: Context, alpha: float, l1_ratio: float = 0.0, tube: float | None = None
    ) -> None:
        self.context = context
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.tube = tube

    def fit(self, X: Floats, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        assert self.context.signs is not None
        regression, design = self.context.regression, with_intercept(X)
        l1, l2 = slope_penalties(X.shape[1], self.alpha, self.l1_ratio)
        loss: Loss = squared_loss if regression else logistic_loss
        if self.tube is not None:
            loss = partial(squared_tube_loss, epsilon=self.tube) if regression else squared_hinge_loss
            l2[0] = self.alpha
        share, signs = shares(len(X), sample_weight), np.pad(self.context.signs, (1, 0))
        self.coef_ = minimise(design, y, share, loss, l1, l2, np.zeros(len(signs)), signs)
        calibrated = self.tube is not None and not regression
        self.calibration_ = calibrate(self.predict(X), y, sample_weight) if calibrated else Calibration()
        return self

    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.coef_[0] + X @ self.coef_[1:])

    def predict_proba(self, X: Floats) -> Floats:
        return self.calibration_.probabilities(self.predict(X))


class TowardsIdentity(BaseEstimator):
    """A covariance shrunk towards that of standardised columns, so it is invertible for any class."""

    def __init__(self, shrinkage: float) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Floats) -> Self:
        self.covariance_ = (1 - self.shrinkage) * empirical_covariance(X) + self.shrinkage * np.eye(
            X.shape[1]
        )
        return self
