"""Dittgen's two open questions, under nested selection: the follow-ups of docs/replication.md.

    python benchmarks/follow_ups.py [FOLDER]

With a folder, each table's scores are kept there, and a second call goes on where the first stopped.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import suite

from glassgap.analysis.study.resampling import mean_difference
from glassgap.engines.inline import run_inline
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table

SAMPLE = {"preset": "quick", "max_rows": 1000, "extractors": "pca,kpca_rbf"}
FOR_BLACK = {"extract_for": "black", "folds": 3, "draws": 2}
# Boosting on 128 kernel components would cost as much as all the rest.
BEHIND = {"xgboost": "pca", "extra_trees": "pca,kpca_rbf", "kernel_svm": "pca,kpca_rbf"}
FOR_PLAIN = {"models": "ridge", "draws": 12, "folds": 5}
SOURCES = ("all", "numeric", "categorical", "each")


def folds_of(dataset, **options):
    """Each pair's inner and outer score in each fold."""
    plan = plan_table(dataset, Options.from_keywords(**SAMPLE | options))
    found = competitors_of(plan, run_inline(plan.dataset, steps_of(plan)))
    assert all(other.folds for other in found), [other.reason for other in found]
    return {c.name: [(fold.inner_score, fold.metrics[plan.metric.name]) for fold in c.folds] for c in found}


def measured(name, folder):
    if not (path := folder / f"{name}.json").exists():
        start, dataset = time.process_time(), suite.dataset(name)
        mixed = dataset.features.dtypes.map(lambda kind: kind == "category").nunique() == 2
        found = {"black": {}}
        for model, extractors in BEHIND.items():
            found["black"] |= folds_of(dataset, **FOR_BLACK, models=model, extractors=extractors)
        found |= {source: folds_of(dataset, **FOR_PLAIN, extract_from=source) for source in SOURCES if mixed}
        path.write_text(json.dumps(found | {"seconds": time.process_time() - start}))
    return json.loads(path.read_text())


def nested(*entrants):
    """The mean outer score of whichever entrant had the best inner score in each fold."""
    inner, outer = np.array(entrants).transpose(2, 0, 1)
    return outer[inner.argmax(axis=0), np.arange(outer.shape[1])].mean()


def gains(found):
    black = found["black"]
    raw = nested(*(black[model] for model in BEHIND))
    gained = {"black side, offered extractors": nested(*black.values()) - raw}
    for model, extractors in BEHIND.items():
        for extractor in extractors.split(","):
            pair = f"{model} + {extractor}"
            gained[f"{pair}, against none"] = nested(black[pair]) - nested(black[model])
    if "all" in found:
        pairs = {s: [folds for name, folds in found[s].items() if " + " in name] for s in SOURCES}
        joint = nested(*pairs["all"])
        gained["ridge, from all, against none"] = joint - nested(found["all"]["ridge"])
        gained |= {f"ridge, from {s}, against all": nested(*pairs[s]) - joint for s in SOURCES[1:]}
        gained["ridge, from any, against all"] = nested(*(p for s in SOURCES for p in pairs[s])) - joint
    return gained


def cell(values):
    if not len(values):
        return ""
    found = mean_difference(values, 1, 0)
    interval = "" if found.low is None else f" [{found.low:+.3f}, {found.high:+.3f}]"
    return f"{found.mean:+.3f}{interval}, {found.wins} of {len(values)}"


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    tasks = suite.index()["task"]
    found = {name: measured(name, folder) for name in tasks.index}
    table = pd.DataFrame({name: gains(own) for name, own in found.items()}).T
    parts = {"all": table} | dict(list(table.groupby(tasks)))
    print("Mean gain in the task's metric, its 95% interval over tables, and the tables that gain")
    print(
        pd.DataFrame({k: part.apply(lambda own: cell(own.dropna())) for k, part in parts.items()}).to_string()
    )
    print(f"{sum(own['seconds'] for own in found.values()):.0f} CPU seconds")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
