"""Shortcuts for the Gaussian classifiers: each class's moments are taken once."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.special import softmax

from glassgap.catalog.spaces import Params
from glassgap.core.types import Floats
from glassgap.engines.matrices import Fits
from glassgap.engines.reference import Predicted


class _Moments(Fits):
    @cached_property
    def members(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.y == label) for label in range(self.y.max() + 1)]

    @cached_property
    def share(self) -> Floats:
        return self.data.share if self.model.takes_weights else np.full(len(self.y), 1 / len(self.y))

    @cached_property
    def priors(self) -> Floats:
        return np.array([self.share[rows].sum() for rows in self.members])

    @cached_property
    def means(self) -> Floats:
        return np.array([np.average(self.data.train[rows], 0, self.share[rows]) for rows in self.members])

    @cached_property
    def covariances(self) -> Floats:
        centred = (self.data.train[rows] - mean for rows, mean in zip(self.members, self.means, strict=True))
        return np.array([rows.T @ rows / len(rows) for rows in centred])

    def posterior(self, log_likelihoods: Floats) -> Predicted:
        return self.predicted(softmax(log_likelihoods + np.log(self.priors), axis=1))


class LinearDiscriminant(_Moments):
    @cached_property
    def pooled(self) -> Floats:
        return np.tensordot(self.priors, self.covariances, 1)

    def __call__(self, width: int, params: Params) -> Predicted:
        pooled, means, shrinkage = self.pooled[:width, :width], self.means[:, :width], params["shrinkage"]
        if not np.trace(pooled) > 1e-12:
            return super().__call__(width, params)
        shrunk = (1 - shrinkage) * pooled + shrinkage * np.trace(pooled) / width * np.eye(width)
        slopes = cho_solve(cho_factor(shrunk, check_finite=False), means.T, check_finite=False)
        return self.posterior(self.data.test[:, :width] @ slopes - (means.T * slopes).sum(axis=0) / 2)


class QuadraticDiscriminant(_Moments):
    def __call__(self, width: int, params: Params) -> Predicted:
        shrinkage, columns = params["shrinkage"], []
        for mean, covariance in zip(self.means, self.covariances, strict=True):
            shrunk = (1 - shrinkage) * covariance[:width, :width] + shrinkage * np.eye(width)
            root = cholesky(shrunk, lower=True, check_finite=False)
            offsets = (self.data.test[:, :width] - mean[:width]).T
            whitened = solve_triangular(root, offsets, lower=True, check_finite=False)
            columns.append(-(whitened**2).sum(axis=0) / 2 - np.log(np.diag(root)).sum())
        return self.posterior(np.column_stack(columns))


class NaiveBayes(_Moments):
    @cached_property
    def variances(self) -> Floats:
        pairs = zip(self.members, self.means, strict=True)
        return np.array(
            [np.average((self.data.train[rows] - mean) ** 2, 0, self.share[rows]) for rows, mean in pairs]
        )

    @cached_property
    def overall(self) -> Floats:
        return np.asarray(self.data.train.var(axis=0))

    def __call__(self, width: int, params: Params) -> Predicted:
        variances = self.variances[:, :width] + params["var_smoothing"] * self.overall[:width].max()
        distances = [
            (self.data.test[:, :width] - mean[:width]) ** 2 @ (1 / variance)
            for mean, variance in zip(self.means, variances, strict=True)
        ]
        return self.posterior(-(np.column_stack(distances) + np.log(variances).sum(axis=1)) / 2)
