"""Shortcuts for the linear models: one Gram matrix for a whole path, or a warm start along it."""

from functools import cached_property, partial

import numpy as np

from glassgap.arrays import Floats
from glassgap.catalog.calibration import calibrate
from glassgap.catalog.linear_estimators import NEWTON_COEFFICIENTS, logistic_probabilities, slope_penalties
from glassgap.catalog.newton import (
    Loss,
    logistic_loss,
    minimise,
    minimise_quadratic,
    one_against_rest,
    squared_hinge_loss,
    squared_tube_loss,
)
from glassgap.catalog.plain import SMALLEST_SINGULAR_VALUE, SVR_TUBE
from glassgap.catalog.spaces import Params
from glassgap.engines.matrices import Fits
from glassgap.engines.reference import Outcome


class _Path(Fits):
    """Candidates arrive by rising width and falling penalty, so each starts near its solution."""

    holds_directions = False

    @cached_property
    def targets(self) -> list[Floats]:
        return [self.y] if self.regression else one_against_rest(self.y)

    @cached_property
    def starts(self) -> Floats:
        return np.zeros((len(self.targets), self.data.train.shape[1] + 1))

    @cached_property
    def covariances(self) -> Floats:
        share = self.data.share
        return np.asarray((share * (self.y - share @ self.y)) @ self.data.train)

    def least_squares(self, slopes: Floats) -> Outcome:
        data, width = self.data, len(slopes)
        return self.outcome(
            data.test[:, :width] @ slopes + (data.share @ self.y - data.mean[:width] @ slopes)
        )

    def newton(self, width: int, loss: Loss, l1: Floats, l2: Floats) -> Floats:
        """Coefficients, the intercept first, in one column for each target."""
        design, coefficients = self.data.design[:, : width + 1], self.starts[:, : width + 1]
        for start, target in zip(coefficients, self.targets, strict=True):
            start[:] = minimise(design, target, self.data.share, loss, l1, l2, start.copy())
        return coefficients.T.copy()

    def test_scores(self, coefficients: Floats) -> Floats:
        return np.asarray(coefficients[0] + self.data.test[:, : len(coefficients) - 1] @ coefficients[1:])

    def logistic(self, width: int, alpha: float, l1_ratio: float) -> Outcome:
        coefficients = self.newton(width, logistic_loss, *slope_penalties(width, alpha, l1_ratio))
        return self.outcome(logistic_probabilities(self.test_scores(coefficients)))


class RidgePath(_Path):
    def __call__(self, width: int, params: Params) -> Outcome:
        alpha = params.get("alpha", 0.0)
        if self.regression and width <= len(self.y):
            values, vectors = self.data.spectrum(width)
            kept = values > SMALLEST_SINGULAR_VALUE**2 * values[-1]
            along = self.covariances[:width] @ vectors[:, kept]
            return self.least_squares(vectors[:, kept] @ (along / (values[kept] + alpha)))
        if alpha and not self.regression and len(self.targets) == 1 and width <= NEWTON_COEFFICIENTS:
            return self.logistic(width, alpha, 0.0)
        return super().__call__(width, params)


class SparsePath(_Path):
    def __call__(self, width: int, params: Params) -> Outcome:
        alpha, ratio = params["alpha"], params.get("l1_ratio", 1.0)
        if not self.regression:
            return self.logistic(width, alpha, ratio)
        hessian = self.data.gram[:width, :width] + alpha * (1 - ratio) * np.eye(width)
        slopes = self.starts[0, :width]
        gradient = hessian @ slopes - self.covariances[:width]
        slopes[:] = minimise_quadratic(hessian, gradient, slopes, np.full(width, alpha * ratio), 1e-9)
        return self.least_squares(slopes)


class SupportVectorPath(_Path):
    def __call__(self, width: int, params: Params) -> Outcome:
        if width > NEWTON_COEFFICIENTS:
            return super().__call__(width, params)
        loss = partial(squared_tube_loss, epsilon=SVR_TUBE) if self.regression else squared_hinge_loss
        # LIBLINEAR penalises the intercept like any slope.
        coefficients = self.newton(width, loss, np.zeros(width + 1), np.full(width + 1, params["alpha"]))
        if len(self.targets) == 1:
            coefficients = coefficients[:, 0]
        scores = self.test_scores(coefficients)
        if self.regression:
            return self.outcome(scores)
        trained = self.data.design[:, : width + 1] @ coefficients
        return self.outcome(calibrate(trained, self.y, self.data.part.weights).probabilities(scores))
