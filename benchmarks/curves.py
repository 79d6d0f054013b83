"""What partial dependence costs.

python benchmarks/curves.py speed TABLE --target COL    our curves against scikit-learn's, column by column
python benchmarks/curves.py share TABLE --target COL    what the analysis adds to `compare`
"""

import argparse
import tempfile
import time
from unittest import mock

import numpy as np
from sklearn import inspection
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from glassgap.analysis.dependence_curves import partial_dependence
from glassgap.analysis.dependence_grid import make_grid
from glassgap.analysis.dependence_inputs import Adapter
from glassgap.report.dependence import dependence_section
from glassgap.tables.loading import load_dataset
from glassgap.workflows import compare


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


def speed(arguments):
    """It needs a binary table of numbers with none missing, such as hill_valley."""
    dataset = load_dataset(arguments.table, arguments.target)
    features = dataset.features
    models = [
        RandomForestClassifier(arguments.trees, random_state=0),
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
    print(f"{dataset.name}: {len(features):,} rows, {len(grids)} columns, {arguments.trees} trees")
    print(f"scikit-learn {their_seconds:.1f} s, glassgap {our_seconds:.1f} s of CPU")
    print(
        f"{their_seconds / our_seconds:.1f} times as fast; largest difference {np.abs(fast - slow).max():.1e}"
    )


def share(arguments):
    """The analysis is its stored calls, and the drawing of its section of the report."""
    explain, clocks = compare.explain, {}

    def timed_explain(comparison, formula, runner):
        before, start = set(runner.store), time.perf_counter()
        found = explain(comparison, formula, runner)
        clocks["wall"] = time.perf_counter() - start
        clocks["own"] = sum(record.seconds for key, record in runner.store.items() if key not in before)
        clocks["rest"] = sum(runner.store[key].seconds for key in before)
        return found

    with tempfile.TemporaryDirectory() as out, mock.patch.object(compare, "explain", timed_explain):
        start = time.perf_counter()
        options = {"preset": arguments.preset, "jobs": arguments.jobs, "quiet": True}
        result = compare.compare(arguments.table, arguments.target, out=arguments.out or out, **options)
        total = time.perf_counter() - start
    start, start_cpu = time.perf_counter(), time.process_time()
    dependence_section(result.data)
    wall, own = clocks["wall"] + time.perf_counter() - start, clocks["own"] + time.process_time() - start_cpu
    print(f"{result.data['table']['name']}, preset {arguments.preset}: {result.data['dependence']['models']}")
    print(f"CPU:  {own:.1f} s on top of {clocks['rest']:.1f} s of fitting, {own / clocks['rest']:.1%}")
    print(f"wall: {wall:.1f} s on top of {total - wall:.1f} s, {wall / (total - wall):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", nargs="?", choices=["speed", "share"], default="share")
    parser.add_argument("table", nargs="?", default="builtin:loans")
    parser.add_argument("--target")
    parser.add_argument("--trees", type=int, default=500)
    parser.add_argument("--preset", default="standard")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", help="A new folder, to keep the report.")
    arguments = parser.parse_args()
    {"speed": speed, "share": share}[arguments.measure](arguments)


if __name__ == "__main__":
    main()
