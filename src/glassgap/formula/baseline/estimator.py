"""A written formula as an estimator, with or without the terms that it lacks."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from glassgap.core.types import Floats, Ints
from glassgap.formula.baseline.additions import Search
from glassgap.formula.baseline.language import Term, Written
from glassgap.formula.baseline.likelihood import Maximum, maximise, standard_errors
from glassgap.formula.baseline.matrix import Encoder
from glassgap.learners.calibration import two_columns
from glassgap.learners.training import Training
from glassgap.tasks.families import Family

SEARCH_ROWS = 20_000


class WrittenModel:
    """The task's generalised linear model, unpenalised. Knots, medians and levels come from its rows."""

    has_intercept = True

    def __init__(self, written: Written, training: Training, extends: bool) -> None:
        self.written = written
        self.training = training
        self.extends = extends

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        self.additions_ = self._additions(X, y, sample_weight) if self.extends else []
        self.written_, self.encoder_ = self.written.extended(self.additions_), Encoder(X)
        self.blocks_ = self.encoder_.blocks(self.written_.terms)
        self.maximum_, self.offset_ = self._maximised(self.matrix(X), y, sample_weight)
        if self.maximum_.separated.any():
            message = "Some of its terms separate the outcomes, so the likelihood has no maximum."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        elif not self.maximum_.converged:
            warnings.warn("Its likelihood did not reach a maximum.", ConvergenceWarning, stacklevel=2)
        return self

    def _maximised(self, matrix: Floats, y: np.ndarray, weights: Floats | None) -> tuple[Maximum, float]:
        """With what is added to every score."""
        family = self.training.task.family
        return maximise(matrix, family.targets(y), weights, family), 0.0

    def errors(
        self, X: pd.DataFrame, y: np.ndarray, weights: Floats, clusters: Ints | None
    ) -> tuple[Floats, float]:
        """The `standard_errors` of its coefficients, given the rows that it was fitted to."""
        family = self.training.task.family
        return standard_errors(self.maximum_, self.matrix(X), family.targets(y), weights, family, clusters)

    def _to_search(
        self, X: pd.DataFrame, y: np.ndarray, weights: Floats | None
    ) -> tuple[np.ndarray, Floats | None, Family]:
        return y, weights, self.training.task.family

    def _additions(self, X: pd.DataFrame, y: np.ndarray, weights: Floats | None) -> list[Term]:
        y, weights, family = self._to_search(X, y, weights)
        targets = family.targets(y)
        rows: Ints = np.sort(np.random.default_rng(self.training.seed).permutation(len(X))[:SEARCH_ROWS])
        weights = None if weights is None else weights[rows]
        groups = None if self.training.groups is None else self.training.groups[rows]
        search = Search(Encoder(X.iloc[rows]), targets[:, rows], weights, groups, family)
        return search.additions(self.written)

    def matrix(self, X: pd.DataFrame) -> Floats:
        return self.encoder_.matrix(self.blocks_, X)

    def scores(self, X: pd.DataFrame) -> Floats:
        return np.asarray(self.maximum_.coefficients @ self.matrix(X).T + self.offset_)

    def predict(self, X: pd.DataFrame) -> Floats:
        expected = self.training.task.family.expected(self.scores(X))
        return expected[0] if len(expected) == 1 else expected.T

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return two_columns(chances) if (chances := self.predict(X)).ndim == 1 else chances
