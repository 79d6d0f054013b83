"""Small tables of scores, written out or drawn, for the tests of studies."""

import numpy as np
import pandas as pd

from glassgap.analysis.study.scores import SCORE_COLUMNS, TABLE_COLUMNS
from glassgap.analysis.study.summary import summarize_scores
from glassgap.protocol.other_options import SummaryOptions
from glassgap.report.study.notes import with_notes

_SIDES = {"xgboost": "black", "random_forest": "black", "mars": "shaped", "readable": "shaped"}


def scores(by_table, task="binary", metric="somers_d"):
    """From {table: {"model" or "model+extractor": score or fold scores}}."""
    rows = []
    for table, entrants in by_table.items():
        for entrant, folds in entrants.items():
            model, _, extractor = entrant.partition("+")
            side = "extracted" if extractor else _SIDES.get(model, "plain")
            rows += [
                (table, task, model, extractor or "none", side, metric, fold, float(score))
                for fold, score in enumerate(np.atleast_1d(folds))
            ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def drawn(tables=6, folds=3):
    """Accuracies of four models on tables named t0, t1 and so on, and those tables' traits."""
    rng = np.random.default_rng(0)
    skill = {"random_forest": 0.85, "linear": 0.75, "ridge": 0.76, "ridge+pca": 0.8}
    by_table = {
        f"t{table}": {name: rng.normal(mean, 0.03, folds).round(4) for name, mean in skill.items()}
        for table in range(tables)
    }
    traits = [(name, 90 * (i + 1), 3 + 2 * i, 0.6, 0.01 * (i + 1)) for i, name in enumerate(by_table)]
    return scores(by_table, metric="accuracy"), pd.DataFrame(traits, columns=TABLE_COLUMNS)


def summary_of(frame, traits=None, nested=None, **options):
    """The summary with its notes, as it is stored."""
    options = SummaryOptions(**options)
    return with_notes(
        summarize_scores(frame, traits, options, nested), frame, traits, options.metrics
    ).to_json()
