"""A written formula as an estimator, with or without the terms that it lacks."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from glassgap.core.types import Floats, Ints
from glassgap.formula.baseline.additions import Search
from glassgap.formula.baseline.language import Term, Written
from glassgap.formula.baseline.likelihood import maximise
from glassgap.formula.baseline.matrix import Encoder
from glassgap.learners.calibration import two_columns
from glassgap.learners.training import Training

SEARCH_ROWS = 20_000


class WrittenModel:
    """The task's generalised linear model, unpenalised. Knots, medians and levels come from its rows."""

    def __init__(self, written: Written, training: Training, extends: bool) -> None:
        self.written = written
        self.training = training
        self.extends = extends

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        family = self.training.task.family
        targets = family.targets(y)
        self.additions_ = self._additions(X, targets, sample_weight) if self.extends else []
        self.written_, self.encoder_ = self.written.extended(self.additions_), Encoder(X)
        self.blocks_ = self.encoder_.blocks(self.written_.terms)
        self.maximum_ = maximise(self.matrix(X), targets, sample_weight, family)
        if self.maximum_.separated.any():
            message = "Some of its terms separate the outcomes, so the likelihood has no maximum."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        elif not self.maximum_.converged:
            warnings.warn("Its likelihood did not reach a maximum.", ConvergenceWarning, stacklevel=2)
        return self

    def _additions(self, X: pd.DataFrame, targets: Floats, weights: Floats | None) -> list[Term]:
        rows: Ints = np.sort(np.random.default_rng(self.training.seed).permutation(len(X))[:SEARCH_ROWS])
        weights = None if weights is None else weights[rows]
        groups = None if self.training.groups is None else self.training.groups[rows]
        search = Search(Encoder(X.iloc[rows]), targets[:, rows], weights, groups, self.training.task.family)
        return search.additions(self.written)

    def matrix(self, X: pd.DataFrame) -> Floats:
        return self.encoder_.matrix(self.blocks_, X)

    def predict(self, X: pd.DataFrame) -> Floats:
        expected = self.training.task.family.expected(self.maximum_.coefficients @ self.matrix(X).T)
        return expected[0] if len(expected) == 1 else expected.T

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return two_columns(chances) if (chances := self.predict(X)).ndim == 1 else chances
