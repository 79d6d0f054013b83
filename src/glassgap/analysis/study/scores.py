"""The long table of fold scores that every analysis of a study starts from."""

from dataclasses import dataclass

import pandas as pd

from glassgap.catalog.extractors import NO_EXTRACTOR
from glassgap.catalog.metrics import METRICS

SCORE_COLUMNS = ["dataset", "task", "model", "extractor", "side", "metric", "fold", "score"]
TABLE_COLUMNS = ["dataset", "n", "p", "majority", "delta"]
# An entrant is a model with its extractor. It has one side, which travels with it through groupings.
ENTRANT = ["model", "extractor", "side"]


@dataclass(frozen=True)
class Scale:
    """What a study needs to know about a metric, which may be one that glassgap does not compute."""

    name: str
    label: str
    higher_is_better: bool

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def in_target_units(self) -> bool:
        return self.name in METRICS and METRICS[self.name].margin is None

    @property
    def normalisable(self) -> bool:
        """Normalising assumes a score that rises to 1 for a perfect model."""
        return self.higher_is_better and self.name in METRICS


def known_scales() -> dict[str, Scale]:
    return {name: Scale(name, metric.label, metric.higher_is_better) for name, metric in METRICS.items()}


def metric_key(name: str) -> str:
    """The catalogue's name for a metric, given in any case or as `gini`. Other names stay as they are."""
    key = "somers_d" if name.casefold() == "gini" else name.casefold()
    return key if key in METRICS else name


def entrant_label(model: str, extractor: str) -> str:
    return model if extractor == NO_EXTRACTOR else f"{model} + {extractor}"


def table_means(scores: pd.DataFrame) -> pd.DataFrame:
    """Each entrant's mean score on each table and metric."""
    means = scores.groupby(["dataset", "task", "metric", *ENTRANT], as_index=False)["score"].mean()
    # Equal means must tie, whatever rounding their sums met on the way.
    return means.assign(score=means["score"].round(12))
