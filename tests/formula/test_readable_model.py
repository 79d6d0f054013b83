import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import r2_score, roc_auc_score

from glassgap import ReadableClassifier, ReadableRegressor
from glassgap.formula.distil import distil
from glassgap.formula.formula import Formula
from glassgap.formula.teacher.blend import MAX_COLUMNS
from glassgap.formula.teacher.trained import train_teacher
from glassgap.tables.sources.builtin import (
    loan_default_probability,
    simulate_loans,
    simulate_scenario,
    true_probability,
)
from glassgap.tasks.classes import MULTICLASS
from glassgap.tasks.regression import REGRESSION


def quick_teacher(X, y, task=REGRESSION, classes=(), **options):
    return train_teacher(X, y, task, classes, effort="quick", **options)


def fit_scenario(name):
    table = simulate_scenario(name)
    return ReadableClassifier(random_state=0).fit(table[["x1", "x2"]], table["y"])


def log_odds(model, *points):
    return model.decision_function(pd.DataFrame(points, columns=["x1", "x2"], dtype=float))


def error_from_truth(model, name):
    fresh = simulate_scenario(name, seed=1)
    truth = true_probability(name, fresh["x1"].to_numpy(), fresh["x2"].to_numpy())
    return np.abs(model.predict_proba(fresh[["x1", "x2"]])[:, 1] - truth).mean()


@pytest.fixture(scope="module")
def loans():
    table = simulate_loans()
    features = table.drop(columns="default")
    return features, ReadableClassifier(random_state=0).fit(features, table["default"])


def test_recovers_the_interaction():
    model = fit_scenario("interaction")
    assert set(max(model.terms_, key=lambda term: term.importance).columns) == {"x1", "x2"}
    both_high, both_low, *mixed = log_odds(model, (1, 1), (-1.5, -1.5), (1, -1), (-1.5, 1.8))
    assert min(both_high, both_low) > 2
    assert max(mixed) < -2
    assert error_from_truth(model, "interaction") < 0.04


def test_recovers_the_u_shape():
    model = fit_scenario("nonlinear")
    left, middle, right = log_odds(model, (-1.2, 0), (0, 0), (1.2, 0))
    assert min(left, right) > 2
    assert middle < -1
    assert model.formula_.importance["x1"] > 0.85
    assert error_from_truth(model, "nonlinear") < 0.04


def test_recovers_both_effects_planted_in_loans(loans):
    _, model = loans
    alone = [term for term in model.terms_ if term.columns == ("debt_to_income",)]
    steps = [term for term in alone if term.factors[0].kind in ("greater", "at_most")]
    assert max(steps, key=lambda term: term.importance).factors[0].knot == pytest.approx(0.45, abs=0.006)
    pairs = [term for term in model.terms_ if len(term.columns) == 2]
    assert set(max(pairs, key=lambda term: term.importance).columns) == {"card_utilisation", "employment"}
    fresh = simulate_loans(seed=1)
    outcome = fresh.pop("default")
    best_possible = roc_auc_score(outcome, loan_default_probability(fresh))
    assert roc_auc_score(outcome, model.predict_proba(fresh)[:, 1]) > best_possible - 0.015


def test_terms_read_well(loans):
    features, model = loans
    values = [
        np.prod([model.formula_.factor_values(f, features) for f in t.factors], 0) for t in model.terms_
    ]
    for term, column in zip(model.terms_, values, strict=True):
        assert np.count_nonzero(column) >= 10
        assert all(float(f"{factor.knot:.4g}") == factor.knot for factor in term.factors)
        assert float(f"{term.coefficients[0]:.4g}") == term.coefficients[0]
    assert np.abs(np.triu(np.corrcoef(values), 1)).max() < 0.995
    steps = [t.factors[0] for t in model.terms_ if [f.kind for f in t.factors] in (["greater"], ["at_most"])]
    for first, second in itertools.combinations(steps, 2):
        if first.column == second.column:
            assert features[first.column].between(*sorted([first.knot, second.knot])).mean() > 0.02


def test_printing_groups_terms_by_column_most_important_first(loans):
    _, model = loans
    headings = [line[4:].partition(":")[0] for line in str(model).splitlines() if line.startswith("  # ")]
    assert len(set(headings)) == len(headings)
    assert headings == sorted(headings, key=model.formula_.importance.get, reverse=True)
    assert all(term.product in str(model) for term in model.terms_)


def test_straight_lines_get_one_slope_each_and_correlated_decoys_nothing():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 6)) + random.normal(size=(1000, 1))
    model = ReadableRegressor(random_state=0).fit(X, 3 * X[:, 0] - 2 * X[:, 1] + random.normal(size=1000))
    slopes = {term.product: term.coefficients[0] for term in model.terms_}
    assert slopes == pytest.approx({"x0": 3, "x1": -2}, abs=0.1)


def test_pure_noise_gets_no_term():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 8)), random.integers(2, size=600)
    assert ReadableClassifier(effort="quick", random_state=0).fit(X, y).terms_ == []


def test_a_wild_row_confirms_no_term():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=600), "porch": random.lognormal(size=600)})
    y = X["x"].to_numpy() + 0.3 * random.normal(size=600)
    y[X["porch"].idxmax()] -= 8
    assert distil(quick_teacher(X, y), with_path=False).confirmed == 1


def test_many_weak_effects_get_more_terms_than_the_labels_confirm():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(500, 25))).add_prefix("x")
    y = 0.11 * X.sum(axis=1).to_numpy() + random.normal(size=500)
    fit = distil(quick_teacher(X, y), with_path=False)
    assert fit.confirmed < 10 < 18 < len(fit.formula.terms)


def test_noise_that_whole_groups_share_confirms_no_term():
    random = np.random.default_rng(0)
    groups = np.arange(800) // 20
    X, y = pd.DataFrame(random.normal(size=(40, 5))[groups]).add_prefix("x"), random.normal(size=40)[groups]
    splits = [(np.flatnonzero(groups % 3 != k), np.flatnonzero(groups % 3 == k)) for k in range(3)]
    assert distil(quick_teacher(X, y, splits=splits, units=groups)).formula.terms == ()


def test_columns_that_are_mostly_their_minimum_do_not_stall_the_search():
    random = np.random.default_rng(0)
    X = random.exponential(size=(800, 12)) * (random.random((800, 12)) < 0.3)
    y = (X[:, 0] > 0) | (X[:, 1] > 0.5)
    assert ReadableClassifier(effort="quick", random_state=0).fit(X, y).score(X, y) > 0.97


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_units_do_not_matter(unit):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 2))
    y = np.abs(X[:, 0]) + X[:, 1]
    model = ReadableRegressor(effort="quick", random_state=0).fit(X * unit, y * unit)
    assert r2_score(y, model.predict(X * unit) / unit) > 0.98


def test_weights_decide_whose_rows_count():
    x = np.random.default_rng(0).normal(size=(600, 1))
    rising = np.arange(600) % 2 == 0
    model = ReadableRegressor(effort="quick", random_state=0)
    model.fit(x, np.where(rising, x[:, 0], -x[:, 0]), sample_weight=np.where(rising, 9, 1))
    assert np.diff(model.predict([[-1], [1]]))[0] == pytest.approx(1.6, abs=0.3)


def test_multiclass_has_a_coefficient_for_each_class_and_allows_one_without_rows():
    X, y = load_wine(return_X_y=True, as_frame=True)
    y = np.array([0, 1, 3])[y]
    formula = distil(quick_teacher(X[::2], y[::2], MULTICLASS, tuple("abcd")), max_terms=10).formula
    assert {len(term.coefficients) for term in formula.terms} == {4}
    chances = formula.predict(X[1::2])
    assert (chances.argmax(axis=1) == y[1::2]).mean() > 0.92
    assert chances[:, 2].max() < 1e-6


def test_the_path_grows_to_the_formula_and_survives_json():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(500, 3)), columns=list("abc"))
    y = (np.sin(2 * X["a"]) + X["b"] * X["c"]).to_numpy()
    fit = distil(quick_teacher(X, y), max_terms=12)
    assert [len(formula.terms) for formula in fit.path][:3] == [1, 3, 5]
    assert fit.path[-1] == fit.formula == Formula.from_json(fit.formula.to_json())
    assert len(fit.formula.terms) <= 12
    assert np.all(np.diff([r2_score(y, formula.predict(X)) for formula in fit.path[:4]]) > 0)
    assert fit == distil(quick_teacher(X, y), max_terms=12)


def test_sampling_of_rows_and_columns_is_stated():
    random = np.random.default_rng(0)
    long = pd.DataFrame({"x": random.normal(size=30_000)})
    fit = distil(quick_teacher(long, long["x"].to_numpy()), max_terms=2)
    assert "of the 30,000 rows" in fit.teacher
    wide = pd.DataFrame(random.normal(size=(200, MAX_COLUMNS + 10))).add_prefix("x")
    fit = distil(quick_teacher(wide, wide["x155"].to_numpy()), max_terms=2)
    assert "of 160 columns" in fit.teacher
    assert next(iter(fit.formula.rules)) == "x155"
