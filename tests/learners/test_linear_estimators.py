"""Our one solver against scikit-learn's several, each run to a tight tolerance."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC, LinearSVR
from small_runs import CLASSES

from glassgap.learners.linear import SVR_TUBE, LinearModel, LinearSVM, UnpenalisedModel
from glassgap.learners.training import Training
from glassgap.tasks.registry import TASKS

ROWS = 300
WEIGHTS = np.linspace(0.5, 1.5, ROWS)
pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def problem(task, width=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, width)) + rng.normal(size=(ROWS, 1))
    signal = X[:, 0] - X[:, 1] + rng.logistic(size=ROWS)
    cuts = {"binary": [0], "multiclass": [-1, 0, 2]}.get(task)
    classes = tuple("abcd"[: len(cuts) + 1]) if cuts else ()
    return (
        Training(TASKS[task], classes, ROWS, 0, splits=None),
        X,
        np.digitize(signal, cuts) if cuts else signal,
    )


@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
def test_the_sparse_fit_equals_scikit_learns_saga(l1_ratio):
    training, X, y = problem("binary")
    saga = LogisticRegression(C=1 / (0.1 * ROWS), l1_ratio=l1_ratio, solver="saga", tol=1e-10, max_iter=5000)
    ours = LinearModel(training, 0.1, l1_ratio).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), saga.fit(X, y).predict_proba(X), atol=1e-6)
    assert (ours.coef_ == 0).any()


@pytest.mark.parametrize("width", [6, 700])
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_ridge_equals_scikit_learns(task, width):
    training, X, y = problem(task, width)
    theirs = LogisticRegression(C=1 / (0.01 * ROWS), solver="newton-cg", tol=1e-9).fit(X, y, WEIGHTS)
    ours = LinearModel(training, 0.01).fit(X, y, WEIGHTS)
    np.testing.assert_allclose(ours.predict_proba(X[::-1] / 2), theirs.predict_proba(X[::-1] / 2), atol=1e-5)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_collinear_columns_do_not_change_the_unpenalised_fit(task):
    training, X, y = problem(task)
    doubled = np.hstack([X, X[:, :2] * 3])
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y, WEIGHTS).predict_proba(X)
    ours = UnpenalisedModel(training).fit(doubled, y, WEIGHTS)
    np.testing.assert_allclose(ours.predict_proba(doubled), expected, atol=1e-5)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_with_constant_columns_the_unpenalised_fit_gives_each_classs_share(task):
    training, X, y = problem(task)
    found = UnpenalisedModel(training).fit(0 * X, y).predict_proba(X[:1])
    np.testing.assert_allclose(found[0], np.bincount(y) / ROWS, atol=1e-5)


def test_separable_classes_are_reported_as_not_converged():
    training, X, _ = problem("binary")
    with pytest.warns(ConvergenceWarning, match="separable"):
        UnpenalisedModel(training).fit(X, (X[:, 0] > 0).astype(int))


@pytest.mark.parametrize("width", [6, 700])
@pytest.mark.parametrize("task", CLASSES)
def test_the_linear_svm_equals_liblinears(task, width):
    training, X, y = problem(task, width)
    settings = {"C": 1 / (0.1 * ROWS), "dual": False, "tol": 1e-9}
    if training.classes:
        expected = LinearSVC(**settings).fit(X, y, WEIGHTS).decision_function(X)
    else:
        tube = LinearSVR(epsilon=SVR_TUBE, loss="squared_epsilon_insensitive", **settings)
        expected = tube.fit(X, y, WEIGHTS).predict(X)
    np.testing.assert_allclose(LinearSVM(training, 0.1).fit(X, y, WEIGHTS).predict(X), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_rare_class_with_a_rare_flag_of_its_own_reaches_the_maximum_likelihood(seed):
    rng, rows = np.random.default_rng(seed), 1000
    y = rng.choice(8, rows, p=[0.35, 0.3, 0.15, 0.1, 0.05, 0.03, 0.015, 0.005])
    y[:8] = range(8)
    flags = [(y == rare) & (rng.random(rows) < 0.7) | (rng.random(rows) < 0.005) for rare in (6, 7)]
    X = np.column_stack([rng.normal(size=(rows, 5)) + 1.5 * rng.normal(size=(8, 5))[y], *flags])
    ours = UnpenalisedModel(Training(TASKS["multiclass"], tuple("abcdefgh"), rows, 0, splits=None)).fit(X, y)
    residuals = np.eye(8)[y] - ours.predict_proba(X)
    assert np.abs(X.T @ residuals / rows).max() < 1e-4
