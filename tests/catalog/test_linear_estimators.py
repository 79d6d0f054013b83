import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from glassgap.catalog.linear_estimators import CalibratedLinearSVC, SparseLogistic, UnpenalisedLogistic

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 6))
Y = (RNG.random(300) < expit(X[:, 0] - X[:, 1])).astype(int)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
def test_the_sparse_fit_equals_scikit_learns_saga(l1_ratio):
    saga = LogisticRegression(C=1 / (0.03 * 300), l1_ratio=l1_ratio, solver="saga", tol=1e-10, max_iter=5000)
    ours = SparseLogistic(0.03, l1_ratio).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X), saga.fit(X, Y).predict_proba(X), atol=1e-6)
    assert (ours.coef_ == 0).any()


def test_collinear_columns_do_not_change_the_unpenalised_fit():
    doubled = np.hstack([X, X[:, :2] * 3])
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(
        UnpenalisedLogistic().fit(doubled, Y).predict_proba(doubled), expected, atol=1e-5
    )


def test_separable_classes_are_reported_as_not_converged():
    with pytest.warns(ConvergenceWarning):
        UnpenalisedLogistic().fit(X, (X[:, 0] > 0).astype(int))


def test_a_linear_svm_on_more_columns_than_rows_is_solved_in_the_dual():
    X = np.random.default_rng(0).normal(size=(30, 700))
    y = np.arange(30) % 3
    model = CalibratedLinearSVC(1e-4).fit(X, y)
    assert model.svm_.n_iter_ < 200
    assert (model.predict_proba(X).argmax(axis=1) == y).all()
