"""A written formula as an estimator, with or without the terms that it lacks."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from glassgap.core.types import Floats, Ints
from glassgap.formula.baseline.additions import Search
from glassgap.formula.baseline.cox import maximise_partial
from glassgap.formula.baseline.language import Term, Written
from glassgap.formula.baseline.likelihood import maximise
from glassgap.formula.baseline.matrix import Encoder
from glassgap.learners.calibration import two_columns
from glassgap.learners.hazards import AsRates
from glassgap.learners.training import Training
from glassgap.tasks.censoring import RiskSets

SEARCH_ROWS = 20_000


class WrittenModel:
    """The task's generalised linear model, unpenalised. Knots, medians and levels come from its rows."""

    def __init__(self, written: Written, training: Training, extends: bool) -> None:
        self.written = written
        self.training = training
        self.extends = extends

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        task = self.training.task
        self.additions_ = self._additions(X, y, sample_weight) if self.extends else []
        self.written_, self.encoder_ = self.written.extended(self.additions_), Encoder(X)
        self.blocks_ = self.encoder_.blocks(self.written_.terms)
        matrix, self.offset_ = self.matrix(X), 0.0
        if task.censored:
            self.maximum_ = maximise_partial(matrix, y, sample_weight)
            scores = matrix @ self.maximum_.coefficients[0]
            self.offset_ = RiskSets(y, sample_weight).log_hazard_by(task.horizon, scores)
        else:
            self.maximum_ = maximise(matrix, task.family.targets(y), sample_weight, task.family)
        if self.maximum_.separated.any():
            message = "Some of its terms separate the outcomes, so the likelihood has no maximum."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        elif not self.maximum_.converged:
            warnings.warn("Its likelihood did not reach a maximum.", ConvergenceWarning, stacklevel=2)
        return self

    def _additions(self, X: pd.DataFrame, y: np.ndarray, weights: Floats | None) -> list[Term]:
        family = self.training.task.family
        if self.training.task.censored:
            pilot = WrittenModel(self.written, self.training, extends=False).fit(X, y, weights)
            lesson = AsRates.of(y, weights, pilot.scores(X)[0], self.training)
            y, weights, family = lesson.rates, lesson.weights, lesson.training.task.family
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
