"""The formula's teacher, which is trained once on a part's rows and also competes as a black box."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from glassgap.catalog.model import Model, Shape, Size, means_or_times
from glassgap.catalog.rate_formulas import SearchTargets
from glassgap.core.types import Floats
from glassgap.formula.constraints import Constraints
from glassgap.formula.glm import one_thread
from glassgap.formula.teacher.trained import TrainedTeacher, train_teacher
from glassgap.learners.training import Training
from glassgap.tasks.classes import class_probabilities

# The fit group of the teacher and of the formulas that learn from it. Its name seeds them all.
TEACHER_GROUP = "readable"
# From here, one split has enough rows to weigh the teacher's members, at under half the cost of three.
_ONE_SPLIT_ROWS = 8_000


def shared_teacher(
    X: pd.DataFrame, y: np.ndarray, weights: Floats | None, training: Training
) -> tuple[TrainedTeacher, SearchTargets]:
    """The teacher of these rows and the targets that it learned. The first model to ask for it trains it."""
    if TEACHER_GROUP not in training.shared:
        targets = SearchTargets.of(X, y, weights, training)
        teacher = train_teacher(
            X,
            targets.y,
            targets.task,
            training.classes,
            constraints=Constraints(training.monotone, special=training.special, require=training.require),
            weights=targets.weights,
            units=training.units,
            splits=training.splits(3 if len(y) < _ONE_SPLIT_ROWS else 1),
            seed=training.seed,
            effort=training.effort,
        )
        training.shared[TEACHER_GROUP] = teacher, targets
    found: tuple[TrainedTeacher, SearchTargets] = training.shared[TEACHER_GROUP]
    return found


class _TeacherModel(BaseEstimator):
    def __init__(self, training: Training) -> None:
        self.training = training

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        teacher, targets = shared_teacher(X, y, sample_weight, self.training)
        sample = teacher.sample
        self.blend_, self.scale_, self.unit_ = teacher.blend, sample.scale, targets.unit
        self.columns_ = [column.without_rows() for column in sample.columns]
        self.mean_ = sample.targets @ sample.weights
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        expected, task = self._expected(X) * self.scale_.spread + self.scale_.mean, self.training.task
        if task.family.per_class:
            by_class = np.zeros((len(X), len(self.training.classes)))
            by_class[:, self.scale_.present] = expected.T
            return by_class
        return np.asarray(-np.expm1(-self.unit_ * expected[0]) if task.censored else self.unit_ * expected[0])

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return class_probabilities(self.predict(X))

    def _expected(self, X: pd.DataFrame) -> Floats:
        if self.blend_ is None:
            return np.tile(self.mean_[:, None], len(X))
        with one_thread():
            return self.blend_.predict(np.array([column.coded(X[column.name]) for column in self.columns_]))


def _seconds(shape: Shape) -> float:
    return float((0.3 + 3e-6 * min(shape.cells, 1_000_000)) * shape.outputs**0.7)


TEACHER = Model(
    "teacher",
    "black",
    "The average of several kinds of model that the formula learns from",
    lambda params, training: _TeacherModel(training),
    takes=means_or_times,
    inputs="frame",
    # It averages many fits already. Where it does as well as the others, leaning on it steadies the gap.
    votes=12,
    needs_xgboost=True,
    scales_target=False,
    fit_group=TEACHER_GROUP,
    seconds=_seconds,
    details=lambda model, test, score: {"trees": model.blend_.trees if model.blend_ else 0},
    size=lambda params, shape, details: Size(details["trees"], "tree") if details["trees"] else None,
)
