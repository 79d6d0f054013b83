"""Mean ranks, the Friedman test and Nemenyi's critical difference (Demšar, 2006)."""

import math

import numpy as np
import pandas as pd
from scipy import stats

from glassgap.analysis.study.resampling import MIN_TABLES
from glassgap.analysis.study.scores import ENTRANT, Scale, entrant_label
from glassgap.arrays import Json
from glassgap.catalog.extractors import NO_EXTRACTOR
from glassgap.tables.wording import listed

ALPHA = 0.05
_MOST_ENTRANTS = 24


def rank_analysis(means: pd.DataFrame, scale: Scale) -> Json:
    """Rank the entrants on each of one task's tables (1 is best) and test whether they differ."""
    field, notes = _field(means)
    wide = field.pivot(index="dataset", columns=ENTRANT, values="score")
    block = _largest_complete_block(wide)
    notes += _left_out(wide, block)
    ranks = (scale.sign * block).rank(axis=1, ascending=False)
    mean_ranks = ranks.mean().sort_values(kind="stable")
    found: Json = {
        "datasets": len(block),
        "entrants": [
            dict(zip(ENTRANT, entrant, strict=True)) | {"mean_rank": rank}
            for entrant, rank in mean_ranks.items()
        ],
        "test": None,
        "critical_difference": None,
        "groups": [],
        "notes": notes,
    }
    if reason := _why_untestable(ranks):
        return found | {"notes": [reason, *notes]}
    test = _test(ranks)
    difference = critical_difference(ranks.shape[1], len(ranks))
    # Nemenyi's comparisons may only follow a test that found a difference.
    groups = alike_groups(mean_ranks.tolist(), difference if test["p_value"] < ALPHA else math.inf)
    return found | {"test": test, "critical_difference": difference, "groups": groups}


def critical_difference(entrants: int, tables: int) -> float:
    quantile = stats.studentized_range.ppf(1 - ALPHA, entrants, np.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(entrants * (entrants + 1) / (6 * tables)))


def alike_groups(ascending_ranks: list[float], difference: float) -> list[list[int]]:
    """First and last position of each longest run of entrants that lie within the difference."""
    groups: list[list[int]] = []
    for first, rank in enumerate(ascending_ranks):
        last = sum(other - rank < difference for other in ascending_ranks) - 1
        if last > first and (not groups or last > groups[-1][1]):
            groups.append([first, last])
    return groups


def _field(means: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    entrants = means.groupby(ENTRANT).ngroups
    raw = means[means["extractor"] == NO_EXTRACTOR]
    if entrants <= _MOST_ENTRANTS or len(raw) == len(means) or raw["model"].nunique() < 2:
        return means, []
    return raw, [
        "Only models without an extractor are ranked. Among so many pairs the test could tell almost none "
        "apart, and picking each model's best extractor by these scores would bias it."
    ]


def _largest_complete_block(wide: pd.DataFrame) -> pd.DataFrame:
    """Ranks need every entrant on every table. Leave out whatever loses the fewest scores."""
    best_covered = wide.notna().sum().sort_values(ascending=False, kind="stable").index
    blocks = [wide[best_covered[:count]].dropna() for count in range(len(best_covered), 0, -1)]
    return max(blocks, key=lambda block: (block.shape[1] > 1 and len(block) > 0, block.size))


def _left_out(wide: pd.DataFrame, block: pd.DataFrame) -> list[str]:
    entrants = [entrant_label(*entrant[:2]) for entrant in wide.columns if entrant not in block.columns]
    tables = [name for name in wide.index if name not in block.index]
    notes = [f"Not ranked, for want of a score on some table: {listed(entrants)}."] if entrants else []
    return notes + ([f"Tables left out, for want of some model's score: {listed(tables)}."] if tables else [])


def _why_untestable(ranks: pd.DataFrame) -> str | None:
    if ranks.shape[1] < 2:
        return "A rank test needs two models scored on the same tables."
    if len(ranks) < MIN_TABLES:
        return f"Too few tables for a rank test: it needs {MIN_TABLES}, and this task has {len(ranks)}."
    if (ranks.nunique(axis=1) == 1).all():
        return "The models tie on every table, so there is nothing to test."
    return None


def _test(ranks: pd.DataFrame) -> Json:
    columns = ranks.to_numpy().T
    if len(columns) == 2:
        # For two entrants Friedman's test is the sign test, whose exact p-value is at hand.
        wins, decided = int((columns[0] < columns[1]).sum()), int((columns[0] != columns[1]).sum())
        statistic, p_value = (2 * wins - decided) ** 2 / decided, stats.binomtest(wins, decided).pvalue
    else:
        statistic, p_value = stats.friedmanchisquare(*columns)
    return {
        "name": "Friedman test"
        if len(columns) > 2
        else "Friedman test (for two models, the exact sign test)",
        "statistic": float(statistic),
        "degrees_of_freedom": len(columns) - 1,
        "p_value": float(p_value),
    }
