import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1

from glassgap import MarsClassifier, MarsRegressor
from glassgap.formula.mars.passes import fit_mars, fit_mars_sizes
from glassgap.tasks.regression import REGRESSION


@pytest.fixture(scope="module")
def friedman():
    X, y = make_friedman1(1500, noise=0.5, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), y


def test_finds_an_exact_hinge():
    x = np.arange(50.0).repeat(4)
    model = MarsRegressor().fit(x[:, None], 2 * np.maximum(0, x - 20))
    assert list(map(str, model.terms_)) == ["2 × max(0, x0 − 20)"]


def test_finds_friedmans_interaction_and_ignores_his_noise_columns(friedman):
    X, y = friedman
    model = MarsRegressor().fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.97
    assert set(model.formula_.rules) == {"x0", "x1", "x2", "x3", "x4"}
    assert {"x0", "x1"} in [set(term.columns) for term in model.terms_]


def test_degree_one_is_additive(friedman):
    assert {len(term.factors) for term in MarsRegressor(degree=1).fit(*friedman).terms_} == {1}


def test_pruning_removes_terms_fitted_to_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 5)), random.normal(size=300)
    unpruned, usual, strict = (len(MarsRegressor(penalty=p).fit(X, y).terms_) for p in (0, None, 30))
    assert unpruned > usual >= strict == 0


def test_sizes_share_a_forward_pass_and_match_separate_fits(friedman):
    shared = fit_mars_sizes(*friedman, REGRESSION, (), [3, 8, 40])
    assert shared == [fit_mars(*friedman, REGRESSION, (), max_terms=size) for size in (3, 8, 40)]
    assert len(shared[0].terms) == 3


def test_uses_levels_and_missing_values():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"city": random.choice(list("abcde"), 500), "x": random.normal(size=500)})
    X.loc[::5, "x"] = np.nan
    y = 3.0 * X["city"].isin(["b", "d"]) + 2.0 * X["x"].isna()
    model = MarsRegressor().fit(X, y)
    assert len(model.terms_) == 2
    assert model.predict(X) == pytest.approx(y, abs=1e-6)


@pytest.mark.filterwarnings("error")
def test_classes_get_a_glm_on_the_terms():
    X, y = load_iris(return_X_y=True)
    assert MarsClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 1))
    truth = 1 / (1 + np.exp(1.5 - 2 * np.abs(x[:, 0])))
    model = MarsClassifier().fit(x, random.random(3000) < truth)
    assert np.abs(model.predict_proba(x)[:, 1] - truth).mean() < 0.03
