import numpy as np
import pandas as pd
import pytest
from sklearn import inspection
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor
from small_runs import dataset_of

import glassgap
from glassgap.analysis.dependence.curves import Predictor, partial_dependence
from glassgap.analysis.dependence.extrapolation import find_extrapolation
from glassgap.analysis.dependence.forest import Forest, out_of_bag_importance
from glassgap.analysis.dependence.grid import make_grid
from glassgap.analysis.dependence.importance import permutation_importance, relative_importance
from glassgap.analysis.dependence.interactions import strongest_interactions
from glassgap.analysis.dependence.summary import disagreement
from glassgap.tasks.regression import REGRESSION


class Formula:
    """A regressor given by a function of the frame."""

    def __init__(self, function):
        self.function = function

    def predict(self, X):
        return np.asarray(self.function(X), dtype=float)


def numbers(task, rows=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    signal = X["a"] ** 2 + X["b"] + 0.3 * rng.normal(size=rows)
    cuts = {"binary": [1], "multiclass": [0, 1.5]}
    return X, signal.to_numpy() if task == "regression" else np.digitize(signal, cuts[task])


def fitted_pair(task, X, y):
    if task == "regression":
        return LinearRegression().fit(X, y), RandomForestRegressor(5, random_state=0).fit(X, y)
    return LogisticRegression().fit(X, y), RandomForestClassifier(5, random_state=0).fit(X, y)


def mixed(rows=150):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "count": rng.integers(0, 7, rows),
            "income": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows)),
            "region": rng.choice(["north", "south", "west"], rows),
            "code": rng.choice([10, 20, 70], rows),
            "flat": 1.0,
        }
    )
    y = X["count"] + 3 * (X["region"] == "west") + 2 * X["income"].isna() + 4 * (X["code"] == 20)

    def pipeline(model):
        encode = make_column_transformer(
            (OneHotEncoder(), ["region", "code"]), (SimpleImputer(), ["count", "income", "flat"])
        )
        return make_pipeline(encode, model).fit(X, y)

    return pipeline(LinearRegression()), pipeline(DecisionTreeRegressor(random_state=0)), X, y


def test_a_small_case_worked_out_by_hand():
    # The grid of x is 0, 1, ..., 9. The rows are nearest to 0, 1 (a tie goes up), 3 and 9.
    X = pd.DataFrame({"x": [0, 0.5, 3.2, 9], "unused": [1.0, 2, 3, 4]})
    black, glass = Formula(lambda X: X["x"] ** 2), Formula(lambda X: 2 * X["x"])
    y = black.predict(X)
    gap = glassgap.dependence_gap(glass, black, X, y)
    # |x² − 2x| is 0, 1, 3 and 63 at those points, and x has all the importance.
    assert gap.delta == pytest.approx((0 + 1 + 3 + 63) / 4 / y.std())
    assert gap.delta_over_p == pytest.approx(gap.delta / 2)
    assert gap.features["importance"].to_dict() == {"x": 1, "unused": 0}
    assert gap.curves.query("feature == 'x'")["weight"].tolist() == [0.25, 0.25, 0, 0.25, 0, 0, 0, 0, 0, 0.25]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_curves_and_delta_equal_those_from_scikit_learns_brute_force(task):
    X, y = numbers(task)
    models = dict(zip(("glass", "black"), fitted_pair(task, X, y), strict=True))
    gap = glassgap.dependence_gap(models["glass"], models["black"], X, y)
    delta = 0
    for name, points in gap.curves.groupby("feature"):
        grid = np.linspace(X[name].min(), X[name].max(), 10)
        theirs = {
            role: inspection.partial_dependence(model, X, [name], custom_values={name: grid}, method="brute")
            for role, model in models.items()
        }
        for role in models:
            np.testing.assert_allclose(points[role], theirs[role]["average"].T.ravel(), atol=1e-12)
        weights = np.bincount(np.abs(X[name].to_numpy()[:, None] - grid).argmin(axis=1)) / len(X)
        apart = np.abs(theirs["black"]["average"] - theirs["glass"]["average"]).sum(axis=0)
        delta += gap.features.loc[name, "importance"] * (weights @ apart)
    assert gap.delta == pytest.approx(delta / {"binary": 1, "multiclass": 2, "regression": y.std()}[task])


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_model_against_itself_gives_zero(task):
    X, y = numbers(task)
    for model in fitted_pair(task, X, y):
        assert glassgap.dependence_gap(model, model, X, y).delta == 0


def test_integer_text_coded_constant_and_missing_columns_get_their_grids_and_weights_sum_to_one():
    gap = glassgap.dependence_gap(*mixed())
    points = gap.curves.groupby("feature")
    assert points.size().to_dict() == {"count": 7, "income": 11, "region": 3, "code": 3, "flat": 1}
    np.testing.assert_allclose(points["weight"].sum(), 1)
    np.testing.assert_allclose(gap.features[["importance", "share"]].sum(), 1)
    assert gap.features.loc["flat", "importance"] == 0
    missing = points.get_group("income").iloc[-1]
    assert pd.isna(missing["value"])
    assert missing["weight"] == pytest.approx(mixed()[2]["income"].isna().mean())


def test_no_model_is_asked_about_a_fraction_in_a_column_of_whole_numbers():
    X = pd.DataFrame({"children": [0, 1, 2, 5, 11, 13], "floor": [-1.0, 0, 0, 1, 2, np.nan]})

    def whole_only(X):
        assert (X.fillna(0) % 1 == 0).all(axis=None)
        return X["children"]

    model = Formula(whole_only)
    curves = glassgap.dependence_gap(model, model, X, X["children"]).curves.set_index("feature")
    assert curves.loc["floor", "value"].dropna().tolist() == [-1, 0, 1, 2]
    assert curves.loc["children", "value"].tolist() == [0, 1, 3, 4, 6, 7, 9, 10, 12, 13]
    # 2, 5 and 11 lie halfway between two points, and go up.
    np.testing.assert_allclose(curves.loc["children", "weight"] * 6, [1, 1, 1, 0, 1, 0, 0, 0, 1, 1])


def test_arrays_give_the_same_answer_as_frames():
    X, y = numbers("binary")
    framed = glassgap.dependence_gap(*fitted_pair("binary", X, y), X, y)
    labels = np.array(["no", "yes"])[y]
    bare = glassgap.dependence_gap(*fitted_pair("binary", X.to_numpy(), labels), X.to_numpy(), labels)
    assert bare.delta == pytest.approx(framed.delta)


def test_a_sample_is_stated_and_stays_close_to_the_whole():
    X, y = numbers("regression", 1500)
    models = fitted_pair("regression", X, y)
    whole, sampled = (glassgap.dependence_gap(*models, X, y, max_rows=rows) for rows in (1500, 300))
    assert any("300 of the 1,500 rows" in note for note in sampled.notes)
    assert not any("sample" in note for note in whole.notes)
    assert sampled.delta == pytest.approx(whole.delta, rel=0.15)


def test_bad_arguments_are_refused_with_the_cause():
    X, y = numbers("binary")
    glass, black = fitted_pair("binary", X, y)
    cases = {
        "has not been fitted": (LogisticRegression(), black, X, y),
        "no predict_proba": (LinearSVC().fit(X, y), black, X, y),
        "One model is a classifier": (LinearRegression().fit(X, y), black, X, y),
        "one value for each row": (glass, black, X, y[1:]),
        "not among the models' classes": (glass, black, X, y + 5),
        "infinite": (glass, black, X.assign(a=np.inf), y),
        "cannot predict": (X, y, glass, black),
    }
    for message, arguments in cases.items():
        with pytest.raises(glassgap.InputError, match=message):
            glassgap.dependence_gap(*arguments)


def test_row_weights_count_as_repeated_rows():
    X, y = numbers("regression", 40)
    times = np.random.default_rng(0).integers(1, 4, 40)
    repeated = X.loc[X.index.repeat(times)]
    grid = make_grid(X["a"], times.astype(float))
    np.testing.assert_allclose(grid.weights, make_grid(repeated["a"]).weights)
    model = Predictor("forest", fitted_pair("regression", X, y)[1].predict)
    np.testing.assert_allclose(
        partial_dependence(model, X, [grid.values], times.astype(float)),
        partial_dependence(model, repeated, [grid.values]),
    )


def test_rare_levels_beyond_the_limit_share_one_point():
    grid = make_grid(pd.Series([f"level {i}" for i in range(80)] + ["common"] * 20, dtype="category"))
    assert (len(grid), grid.pooled_levels) == (51, 31)
    assert grid.weights[-1] == pytest.approx(0.31)


def test_the_forest_shortcut_equals_prediction_with_missing_values_and_one_hot_columns():
    _, _, X, y = mixed()
    X = X[["income", "region"]].astype({"region": "category"})

    def encode(frame):
        return np.column_stack([frame["income"], np.eye(3)[frame["region"].cat.codes]])

    trees = ExtraTreesRegressor(4, random_state=0).fit(encode(X), y)
    slow = Predictor("trees", lambda frame: trees.predict(encode(frame)))
    fast = Predictor("trees", slow.predict, Forest(trees, encode, np.array([0, 1, 1, 1])))
    values, weights = [make_grid(X[name]).values for name in X], np.linspace(1, 3, len(X))
    for ours, theirs in zip(
        *(partial_dependence(model, X, values, weights) for model in (fast, slow)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs)


def test_out_of_bag_importance_equals_the_obvious_loop():
    X, y = numbers("binary")
    matrix = X.to_numpy()
    forest = RandomForestClassifier(6, random_state=0).fit(matrix, y)
    rng, rises = np.random.default_rng(3), []
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        left_out = np.setdiff1d(np.arange(len(y)), drawn)
        donors = rng.permutation(left_out)
        swapped = [np.where(np.arange(3) == j, matrix[donors], matrix[left_out]) for j in range(3)]
        rises.append(
            [tree.score(matrix[left_out], y[left_out]) - tree.score(s, y[left_out]) for s in swapped]
        )
    ours = out_of_bag_importance(Forest(forest, np.asarray, np.arange(3)), X, y, None, seed=3)
    np.testing.assert_allclose(ours, np.mean(rises, axis=0), atol=1e-12)


def test_permuting_a_column_raises_squared_error_by_twice_the_variance_of_its_effect():
    X, _ = numbers("regression", 4000)
    predict = Formula(lambda X: 2 * X["a"] + X["b"]).predict
    rises = permutation_importance(
        predict, dataset_of(X, predict(X), "regression"), 2, np.random.default_rng(0)
    )
    np.testing.assert_allclose(rises, [8, 2, 0], rtol=0.08)


def test_negative_importances_count_as_zero_and_all_zero_as_equal():
    assert relative_importance(np.array([3.0, -1, 1])).tolist() == [0.75, 0, 0.25]
    assert relative_importance(np.array([0.0, -1])).tolist() == [0.5, 0.5]


def test_disagreement_is_on_the_scale_of_delta():
    X, y = pd.DataFrame({"x": [1.0, 2.0]}), np.array([0, 1])
    assert disagreement(dataset_of(X, 4.0 * y, "regression"), y + 1, y) == 0.5
    weighted = dataset_of(X, y, "binary", weight=[3.0, 1.0])
    assert disagreement(weighted, np.array([0.2, 0.9]), np.array([0.2, 0.5])) == pytest.approx(0.1)
    assert disagreement(dataset_of(X, y, "multiclass"), np.eye(3)[:2], np.eye(3)[[0, 2]]) == 0.5


def test_an_interaction_is_measured_by_its_standard_deviation():
    X, _ = numbers("regression", 4000)
    predict = Formula(lambda X: 2 * X["a"] * X["c"] + X["b"] ** 2).predict
    (pair,) = strongest_interactions(predict, REGRESSION, X, None, list(X), np.random.default_rng(0))
    assert pair.columns == ("a", "c")
    assert pair.strength == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_logistic_regression_has_no_interaction(task):
    X, y = numbers(task)
    glass, _ = fitted_pair(task, X, y)
    assert glassgap.dependence_gap(glass, glass, X, y).interactions.empty


def test_only_columns_that_others_nearly_fix_are_said_to_extrapolate():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 5)), columns=["a", "b", "c", "d", "free"])
    X = X.assign(twin=np.exp(X["a"]), total=X["b"] + X["c"] + X["d"])
    found = find_extrapolation(X, rng)
    assert (found["a"].partner, found["total"].partner) == ("twin", None)
    assert "free" not in found
    model = Formula(lambda X: X["a"])
    assert any("extrapolate: a" in note for note in glassgap.dependence_gap(model, model, X, X["a"]).notes)
