"""Two classes, or more."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from glassgap.arrays import Bools, Floats, Ints
from glassgap.tasks import metrics as measures
from glassgap.tasks.diagnostics.scored import Scored
from glassgap.tasks.families import Bernoulli, Multinomial
from glassgap.tasks.task import Task

_OF_ANY_CLASSES = (measures.F1_WEIGHTED, measures.ACCURACY, measures.BRIER, measures.LOG_LOSS)


class _Classes(Task):
    has_classes = True
    loss_name = "Brier score"
    distance_unit = "in probability"

    def strata(self, y: np.ndarray) -> Ints:
        return y.astype(int)

    def guesses(
        self,
        y: np.ndarray,
        weights: Floats | None,
        classes: tuple[str, ...],
        rows: int,
        rng: np.random.Generator,
    ) -> list[Floats]:
        """The classes' shares, or a draw by those shares, which F1 prefers."""
        totals = np.bincount(y.astype(int), weights, len(classes))
        shares = totals / totals.sum()
        ways = [np.tile(shares, (rows, 1)), rng.multinomial(1, shares, rows).astype(float)]
        return ways if self.family.per_class else [way[:, 1] for way in ways]

    def losses(self, y: np.ndarray, prediction: Floats) -> Floats:
        return measures.squared_errors(y, prediction)

    def prediction_scale(self, y: np.ndarray, weights: Floats | None) -> float:
        return 1.0


class Binary(_Classes):
    """The target is 1 for the positive class, which is the second."""

    name, description = "binary", "two classes"
    family = Bernoulli()
    metrics = (measures.SOMERS_D, measures.AUC, *_OF_ANY_CLASSES)
    headline_metrics = ("accuracy", "auc", "brier")

    def can_score(self, train: np.ndarray, test: np.ndarray) -> bool:
        return bool(np.ptp(train) and np.ptp(test))

    def deciding_rows(self, y: np.ndarray) -> list[Bools]:
        return [y == 0, y == 1]

    def positive(self, classes: tuple[str, ...]) -> str:
        return classes[1]

    def diagnose(self, scored: Mapping[str, Scored], classes: Sequence[str], weighted: bool) -> Any:
        from glassgap.tasks.diagnostics.discrimination import discrimination

        return discrimination(scored, weighted)


class Multiclass(_Classes):
    name, description = "multiclass", "more than two classes"
    family = Multinomial()
    metrics = _OF_ANY_CLASSES
    headline_metrics = ("accuracy", "f1_weighted", "brier")

    def can_score(self, train: np.ndarray, test: np.ndarray) -> bool:
        return bool(np.ptp(train))

    def among(self, classes: int) -> Task:
        return BINARY if classes == 2 else self

    def errors(self, y: np.ndarray, prediction: Floats) -> Floats:
        return np.asarray(prediction - np.eye(prediction.shape[-1])[y.astype(int)])

    def diagnose(self, scored: Mapping[str, Scored], classes: Sequence[str], weighted: bool) -> Any:
        from glassgap.tasks.diagnostics.confusion import confusion

        return confusion(scored, classes, weighted)


BINARY, MULTICLASS = Binary(), Multiclass()
