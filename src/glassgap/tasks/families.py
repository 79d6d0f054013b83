"""Links and losses: how a model's scores become predictions, and what a miss costs.

Targets and scores have shape (outputs, rows), and weights sum to 1. Targets may be a teacher's predictions.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from glassgap.core.types import Floats, Ints


class Family(ABC):
    # The name by which exports and printed formulas know the link.
    link: ClassVar[str]
    # What a score is measured in.
    unit: ClassVar[str]
    # What exp(coefficient) is called, where it has a meaning.
    ratio: ClassVar[str | None] = None
    # XGBoost's name for the same loss.
    objective: ClassVar[str]
    # Whether the deviance is quadratic in the scores, so that one linear solve minimises it.
    quadratic: ClassVar[bool] = False
    # Whether there is a score for each class, rather than one in all.
    per_class: ClassVar[bool] = False

    def targets(self, y: Floats | Ints) -> Floats:
        return np.asarray(y, dtype=float)[None]

    @abstractmethod
    def expected(self, scores: Floats) -> Floats:
        """The inverse of the link."""

    @abstractmethod
    def scores(self, expected: Floats) -> Floats:
        """The link."""

    @abstractmethod
    def deviance(self, scores: Floats, targets: Floats, weights: Floats) -> float: ...

    @abstractmethod
    def curvature(self, expected: Floats) -> Floats:
        """Half the second derivative of each row's deviance in its score."""

    def loss(self, scores: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
        """Half the deviance, and each row's first and second derivatives. The link is taken as canonical."""
        expected = self.expected(scores)
        return self.deviance(scores, targets, weights) / 2, expected - targets, self.curvature(expected)

    def dispersion(self, noise: float, outputs: int) -> float:
        """The deviance that one term fitted to noise removes, times the rows, given a good model's."""
        return max(1.0, (outputs - 1) / 2)


class Gaussian(Family):
    link, unit, objective, quadratic = "identity", "target", "reg:squarederror", True

    def expected(self, scores: Floats) -> Floats:
        return scores

    def scores(self, expected: Floats) -> Floats:
        return expected

    def deviance(self, scores: Floats, targets: Floats, weights: Floats) -> float:
        return float(((scores - targets) ** 2)[0] @ weights)

    def curvature(self, expected: Floats) -> Floats:
        return np.ones_like(expected)

    def dispersion(self, noise: float, outputs: int) -> float:
        return max(noise, 1e-3)


class Bernoulli(Family):
    link, unit, objective, ratio = "logit", "log-odds", "binary:logistic", "odds ratio"

    def expected(self, scores: Floats) -> Floats:
        # Not scipy.special, which would add a tenth to the time that `predict` takes to start.
        with np.errstate(over="ignore"):
            return np.asarray(1 / (1 + np.exp(-scores)))

    def scores(self, expected: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(expected) - np.log1p(-expected))

    def deviance(self, scores: Floats, targets: Floats, weights: Floats) -> float:
        normaliser = np.maximum(scores[0], 0) + np.log(1 + np.exp(-np.abs(scores[0])))
        return 2 * float((normaliser - (targets * scores).sum(axis=0)) @ weights)

    def curvature(self, expected: Floats) -> Floats:
        return expected * (1 - expected)


class Multinomial(Family):
    link, unit, objective, per_class = "softmax", "score", "multi:softprob", True

    def targets(self, y: Floats | Ints) -> Floats:
        """An output for each class that is present."""
        return np.asarray(np.unique(y)[:, None] == y, dtype=float)

    def expected(self, scores: Floats) -> Floats:
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))

    def scores(self, expected: Floats) -> Floats:
        return np.log(expected)

    def deviance(self, scores: Floats, targets: Floats, weights: Floats) -> float:
        top = scores.max(axis=0)
        normaliser = top + np.log(np.exp(scores - top).sum(axis=0))
        return 2 * float((normaliser - (targets * scores).sum(axis=0)) @ weights)

    def curvature(self, expected: Floats) -> Floats:
        return expected * (1 - expected)
