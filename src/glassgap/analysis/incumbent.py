"""The model already in use, scored on the same test rows as the others."""

from dataclasses import dataclass

import numpy as np

from glassgap.analysis.comparison import Comparison
from glassgap.analysis.evidence import Series
from glassgap.arrays import Floats, Ints, Json
from glassgap.catalog.metrics import METRICS, Metric
from glassgap.errors import InputError
from glassgap.tables.dataset import Dataset

_SOMERS_D = METRICS["somers_d"]


@dataclass(frozen=True, eq=False)
class Incumbent:
    dataset: Dataset

    def __post_init__(self) -> None:
        if self.dataset.task == "multiclass":
            raise InputError(
                f"--incumbent gives one score a row, and {self.dataset.target_name!r} has "
                f"{len(self.dataset.classes)} classes. Leave it out, or use a target with two classes."
            )

    @property
    def values(self) -> Floats:
        return self.dataset.by_row["incumbent"]

    @property
    def is_probability(self) -> bool:
        return self.dataset.task == "binary" and bool(((self.values >= 0) & (self.values <= 1)).all())

    def rises(self, rows: Ints) -> bool:
        """Whether, on these training rows, higher values go with the positive class."""
        if self.dataset.task != "binary":
            return True
        return (
            not _SOMERS_D.score(self.dataset.target[rows], self.values[rows], self.dataset.weights(rows)) < 0
        )

    def prediction(self, train: Ints, test: Ints) -> Floats:
        values = self.values[test]
        return values if self.rises(train) else 1 - values if self.is_probability else -values

    def metric(self, wanted: Metric) -> Metric:
        """A score that is no probability can be judged only by how it ranks."""
        usable = self.dataset.task != "binary" or self.is_probability or wanted.ranks_only
        return wanted if usable else _SOMERS_D


def incumbent_section(comparison: Comparison, incumbent: Incumbent) -> Json:
    plan, evidence, dataset = comparison.plan, comparison.evidence, incumbent.dataset
    metric, splits = incumbent.metric(plan.metric), plan.outer.splits
    predictions = [incumbent.prediction(split.train, split.test) for split in splits]
    scores = [
        metric.score(dataset.target[split.test], prediction, dataset.weights(split.test))
        for split, prediction in zip(splits, predictions, strict=True)
    ]
    own = evidence.series(scores, predictions, metric)

    def lead(side: str) -> Series:
        folds = comparison.contenders[side]
        theirs = evidence.series(
            [f.metrics[metric.name] for f in folds], [f.prediction for f in folds], metric
        )
        return (theirs - own).times(metric.sign)

    sides = [side for side in ("black", "glass") if side in comparison.contenders]
    leads = {f"against_{side}": evidence.estimate(lead(side), "gap") for side in sides}
    rising = [incumbent.rises(split.train) for split in splits]
    return {
        "column": dataset.roles.incumbent,
        "direction": "higher" if np.mean(rising) >= 0.5 else "lower",
        "is_probability": incumbent.is_probability,
        "metric": metric.name,
        "score": own.value,
        **next(iter(leads.values()), dict.fromkeys(("gap", "low", "high"))),
        **{"against_black": None, "against_glass": None} | leads,
        "notes": _notes(incumbent, rising, metric is not plan.metric),
    }


def _notes(incumbent: Incumbent, rising: list[bool], other_metric: bool) -> list[str]:
    dataset, notes = incumbent.dataset, []
    if dataset.task == "binary":
        way = "Higher" if np.mean(rising) >= 0.5 else "Lower"
        kind = "probabilities" if incumbent.is_probability else "scores"
        notes.append(
            f"{way} values of {dataset.roles.incumbent!r} go with class {dataset.classes[1]!r} on the "
            f"training rows. They are read as {kind}."
        )
        if len(set(rising)) > 1:
            notes.append("That direction differs between folds, so the column says little about the target.")
    else:
        notes.append(
            f"{dataset.roles.incumbent!r} is read as a prediction of {dataset.target_name!r}, in its units."
        )
    if other_metric:
        notes.append(f"Scores only rank the rows, so they are compared on {_SOMERS_D.label}.")
    notes.append(
        "If the incumbent was fitted on any of these rows, its score is flattered and its gaps are too small."
    )
    return notes
