"""What partial dependence costs.

speed: our curves against scikit-learn's, column by column, on hill_valley.
share: what the analysis adds to a default `compare` on builtin:loans.
"""

import argparse
import tempfile
import time
from unittest import mock

import numpy as np
import suite
from sklearn import inspection
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from glassgap.analysis.dependence.curves import partial_dependence
from glassgap.analysis.dependence.grid import make_grid
from glassgap.analysis.dependence.inputs import Adapter
from glassgap.report.dependence.page import dependence_section
from glassgap.results.dependence import Differences
from glassgap.tables.loading import load_dataset
from glassgap.workflows.compare import run as compare

HILL_VALLEY = suite.DATA / "pd-cases" / "hill_valley.csv.gz"
TREES = 500


def ours(model, features, grids):
    predictor = Adapter(model, "model", [0, 1], {}, takes_frame=True).predictor(features)
    return partial_dependence(predictor, features, grids)


def theirs(model, features, grids):
    results = (
        inspection.partial_dependence(
            model, features, [grid.name], custom_values={grid.name: grid}, method="brute"
        )
        for grid in grids
    )
    return [result["average"][0] for result in results]


def timed(method, models, features, grids):
    start = time.process_time()
    curves = [np.concatenate(method(model, features, grids)) for model in models]
    return np.array(curves), time.process_time() - start


def speed():
    suite.need(HILL_VALLEY.exists(), "the public tables")
    dataset = load_dataset(HILL_VALLEY, "Class")
    features = dataset.features
    models = [
        RandomForestClassifier(TREES, random_state=0),
        make_pipeline(StandardScaler(), LogisticRegression(C=np.inf, solver="newton-cholesky")),
    ]
    grids = [make_grid(column).values for _, column in features.items()]
    with threadpool_limits(1):
        for model in models:
            model.fit(features, dataset.target)
        # Our time includes compiling the forest's shortcut, or loading it from Numba's cache.
        (fast, our_seconds), (slow, their_seconds) = (
            timed(m, models, features, grids) for m in (ours, theirs)
        )
    print(f"{dataset.name}: {len(features):,} rows, {len(grids)} columns, {TREES} trees")
    print(f"scikit-learn {their_seconds:.1f} s, glassgap {our_seconds:.1f} s of CPU")
    print(
        f"{their_seconds / our_seconds:.1f} times as fast; largest difference {np.abs(fast - slow).max():.1e}"
    )


def share():
    """The analysis is its stored calls, and the drawing of its section of the report."""
    explain, clocks = compare.explain, {}

    def timed_explain(plan, comparison, formula, runner):
        before, start = set(runner.store), time.perf_counter()
        found = explain(plan, comparison, formula, runner)
        clocks["wall"] = time.perf_counter() - start
        clocks["own"] = sum(record.seconds for key, record in runner.store.items() if key not in before)
        clocks["rest"] = sum(runner.store[key].seconds for key in before)
        return found

    with tempfile.TemporaryDirectory() as out, mock.patch.object(compare, "explain", timed_explain):
        start = time.perf_counter()
        result = compare.compare("builtin:loans", out=out, quiet=True)
        total = time.perf_counter() - start
    start, start_cpu = time.perf_counter(), time.process_time()
    dependence_section(Differences.model_validate(result.data))
    wall, own = clocks["wall"] + time.perf_counter() - start, clocks["own"] + time.process_time() - start_cpu
    print(f"{result.data['table']['name']}: {result.data['dependence']['models']}")
    print(f"CPU:  {own:.1f} s on top of {clocks['rest']:.1f} s of fitting, {own / clocks['rest']:.1%}")
    print(f"wall: {wall:.1f} s on top of {total - wall:.1f} s, {wall / (total - wall):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="?", choices=["speed", "share"])
    only = parser.parse_args().only
    for part in (share, speed):
        if only in (None, part.__name__):
            part()


if __name__ == "__main__":
    main()
