"""Dittgen's three steps that make scores comparable across tables, and the means that follow."""

from dataclasses import dataclass

import pandas as pd

from glassgap.analysis.study.resampling import box, fold_interval, table_interval
from glassgap.analysis.study.scores import ENTRANT, entrant_label
from glassgap.arrays import Json
from glassgap.catalog.extractors import NO_EXTRACTOR

_UNSTABLE_MEDIAN = -0.5
_REGRESSION_FLOOR = -1.0
_PERCENTILE = 0.95


@dataclass(frozen=True)
class Normalized:
    """The folds that remain, with a column `normalized`, and what each step did to get there."""

    folds: pd.DataFrame
    dropped: list[Json]
    floored: int
    percentiles: dict[str, float]
    left_out: list[str]


def normalize(scores: pd.DataFrame) -> Normalized:
    """Apply the three steps, in order, to one task's fold scores on one metric."""
    medians = scores.groupby(["dataset", *ENTRANT])["score"].transform("median")
    unstable = medians.round(12) <= _UNSTABLE_MEDIAN
    dropped = scores.assign(median=medians)[unstable][["dataset", "model", "extractor", "median"]]
    kept = scores[~unstable]

    below = (kept["task"] == "regression") & (kept["score"] < _REGRESSION_FLOOR)
    floored = kept["score"].mask(below, _REGRESSION_FLOOR)

    percentiles = floored.groupby(kept["dataset"]).quantile(_PERCENTILE)
    divisors = kept["dataset"].map(percentiles).astype(float)
    usable = divisors > 0
    folds = kept[usable].assign(normalized=floored[usable] / divisors[usable])
    return Normalized(
        folds=folds,
        dropped=dropped.drop_duplicates().to_dict("records"),
        floored=int(below.sum()),
        percentiles=percentiles.to_dict(),
        left_out=sorted(set(scores["dataset"]) - set(folds["dataset"])),
    )


def normalized_means(folds: pd.DataFrame, seed: int) -> list[Json]:
    """Each entrant's mean over its tables, best first.

    `low` and `high` come from resampling tables. `fold_low` and `fold_high` are Dittgen's, from
    resampling fold scores, which ignores that the folds of one table are alike.
    """
    rows = []
    for entrant, own in folds.groupby(ENTRANT):
        by_table = own.groupby("dataset")["normalized"]
        low = high = None
        if len(own) > by_table.ngroups:
            # Every table weighs the same, however many folds it has.
            weights = 1 / by_table.transform("size").to_numpy()
            low, high = fold_interval(own["normalized"].to_numpy(), weights, seed)
        over_tables = table_interval(by_table.mean().to_numpy(), seed, method="percentile")
        rows.append(
            dict(zip(ENTRANT, entrant, strict=True)) | over_tables | {"fold_low": low, "fold_high": high}
        )
    return sorted(rows, key=lambda row: -row["mean"])


def before_and_after(folds: pd.DataFrame, means: list[Json]) -> Json | None:
    """One model's scores on each table: the forest, as in Dittgen's figure, or else the leader."""
    if not means:
        return None
    forests = (row for row in means if (row["model"], row["extractor"]) == ("random_forest", NO_EXTRACTOR))
    shown = next(forests, means[0])
    own = folds[(folds["model"] == shown["model"]) & (folds["extractor"] == shown["extractor"])]
    return {
        "label": entrant_label(shown["model"], shown["extractor"]),
        "tables": [
            {
                "dataset": name,
                "before": box(rows["score"].to_numpy()),
                "after": box(rows["normalized"].to_numpy()),
            }
            for name, rows in own.groupby("dataset")
        ],
    }
