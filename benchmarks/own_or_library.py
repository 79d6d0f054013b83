"""Whether our own forest, eigensolver, shortest paths and network pay, in CPU time, against a library's.

One outer fold of a preset is run whole. Then the steps that use each part are run again with the library's.
"""

import math
import time
import warnings
from dataclasses import replace
from unittest import mock

import numpy as np
import suite
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import eigsh
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from glassgap.catalog import black
from glassgap.engines.inline import run_inline
from glassgap.engines.shortcuts import eigen, kernels, staged
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table

# Under dittgen nearly all the time goes to the 100 scoring folds, so one of those stands for the run.
CASES = (("standard", "german_credit", None), ("standard", "phoneme", None), ("dittgen", "phoneme", 1))


def arpack(matrix, count):
    values, vectors = eigsh(matrix, count, which="LA", tol=1e-6, v0=np.cos(np.arange(len(matrix))))
    return values[::-1], vectors[:, ::-1]


def scipy_paths_through(paths, nearest, lengths):
    return np.array(
        [(paths[rows] + steps[:, None]).min(axis=0) for rows, steps in zip(nearest, lengths, strict=True)]
    )


def perceptron(training, units, layers, alpha, steps):
    """scikit-learn's, with the same layers, batches, precision and number of steps."""

    class Single(MLPClassifier):
        def fit(self, X, y):
            return super().fit(X.astype(np.float32), y)

    epochs = max(5, round(steps / math.ceil(training.rows / 128)))
    settings = {"batch_size": 128, "learning_rate_init": 5e-3, "max_iter": epochs, "n_iter_no_change": epochs}
    return Single((units,) * layers, alpha=alpha, random_state=0, **settings)


FORESTS = ("random_forest", "extra_trees", "bagged_trees")
KERNELS = ("kpca_rbf", "kpca_poly", "kpca_cosine", "isomap")
# Each part: the models or extractors that use it, and what puts the library's in its place.
PARTS = {
    "forest, against scikit-learn": (
        FORESTS,
        mock.patch.object(staged.StagedForest, "grow", staged._Staged.grow),
    ),
    "network, against scikit-learn": (("mlp",), mock.patch.object(black, "Network", perceptron)),
    "eigensolver, against LAPACK": (KERNELS, mock.patch.object(eigen, "_block_lanczos", return_value=None)),
    "eigensolver, against ARPACK": (KERNELS, mock.patch.object(eigen, "_block_lanczos", arpack)),
    "shortest paths, against SciPy": (
        ("isomap",),
        mock.patch.multiple(
            kernels,
            shortest_paths=lambda graph: shortest_path(graph.tocsr(), "D", directed=False),
            paths_through=scipy_paths_through,
        ),
    ),
}


def one_fold(name, preset, draws, **options):
    plan = plan_table(suite.dataset(name), Options(preset, draws=draws, **options))
    return replace(plan, outer=replace(plan.outer, splits=plan.outer.splits[:1]))


def user_of(step):
    pair = (step.works or step.then({})[0].works)[0].entries[0].pair
    return pair.extractor.name if pair.extractor else pair.model.name


def seconds(plan, steps):
    start = time.process_time()
    assert {record.status for record in run_inline(plan.dataset, steps).values()} == {"done"}
    return time.process_time() - start


def main():
    # Once on a few rows, so that loading compiled loops is charged to nothing.
    small = one_fold("german_credit", "standard", 1, max_rows=200)
    seconds(small, steps_of(small))
    for preset, name, draws in CASES:
        plan = one_fold(name, preset, draws)
        own = {step: seconds(plan, [step]) for step in steps_of(plan)}
        whole = sum(own.values())
        print(f"{preset} on {name}, {len(plan.dataset):,} rows: one fold takes {whole:.1f} s")
        for part, (users, library) in PARTS.items():
            steps = [step for step in own if user_of(step) in users]
            with library:
                ours, theirs = sum(own[step] for step in steps), seconds(plan, steps)
            print(
                f"  {part}: {ours:.2f} s and {theirs:.2f} s; the run {(theirs - ours) / whole:+.0%}",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
