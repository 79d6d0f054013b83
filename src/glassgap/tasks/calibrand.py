"""A prediction of a mean, beside what happened: all that a check of calibration needs of any task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from glassgap.core.types import Floats, Ints
from glassgap.tasks.families import Bernoulli, Family


@dataclass(frozen=True, eq=False)
class Calibrand:
    """One value for each row. Where predictions are right, the two have the same weighted mean."""

    family: Family
    outcome: Floats
    prediction: Floats
    weights: Floats
    # Of each outcome, where the prediction implies it. Rare events seen by luck understate their spread.
    variance: Floats | None = None
    # The class, where each has a prediction of its own.
    label: str | None = None
    # Makes that of some of the rows, where their weights depend on which they are, as under censoring.
    of_rows: Callable[[Ints], "Calibrand"] | None = None

    @classmethod
    def of_events(cls, events: Floats, risks: Floats, weights: Floats, label: str | None = None) -> Self:
        return cls(Bernoulli(), events, risks, weights, risks * (1 - risks), label)

    @property
    def is_risk(self) -> bool:
        return self.family.link.is_probability

    def take(self, rows: Ints) -> "Calibrand":
        if self.of_rows:
            return self.of_rows(rows)
        return replace(
            self,
            outcome=self.outcome[rows],
            prediction=self.prediction[rows],
            weights=self.weights[rows],
            variance=None if self.variance is None else self.variance[rows],
        )
