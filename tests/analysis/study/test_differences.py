import numpy as np
import pandas as pd
import pytest
from made_up_scores import drawn, scores, summary_of

from glassgap.analysis.study.scores import TABLE_COLUMNS
from glassgap.core.errors import InputError


def two_models(differences, metric="accuracy"):
    by_table = {f"t{i}": {"random_forest": 0.5 + d, "linear": 0.5} for i, d in enumerate(differences)}
    return scores(by_table, metric=metric)


def focus(differences, n=100, delta=np.nan):
    traits = {"dataset": [f"t{i}" for i in range(len(differences))], "n": n, "p": 4, "delta": delta}
    return summary_of(two_models(differences), pd.DataFrame(traits, columns=TABLE_COLUMNS))["focus"]


@pytest.mark.parametrize(("metric", "wins"), [("accuracy", 2), ("brier", 1)])
def test_the_mean_keeps_the_metrics_sign_and_a_tie_is_no_win(metric, wins):
    (pair,) = summary_of(two_models([0.1, 0.2, 0, -0.1], metric))["pairs"]
    assert (pair["mean"], pair["wins"], pair["ties"], pair["datasets"]) == (pytest.approx(0.05), wins, 1, 4)
    assert pair["low"] is None


def test_the_interval_leans_with_skewed_differences():
    (pair,) = summary_of(two_models([*np.linspace(0, 0.02, 19), 0.4]))["pairs"]
    assert pair["high"] - pair["mean"] > 2.5 * (pair["mean"] - pair["low"]) > 0


def test_the_order_of_rows_changes_nothing():
    frame, traits = drawn()
    shuffled = summary_of(frame.sample(frac=1, random_state=0), traits)
    assert shuffled == summary_of(frame, traits)


def test_a_table_on_a_cut_belongs_to_the_upper_subgroup():
    found = focus([0.1, 0.2, 0.4], n=[99, 100, 101])
    means = {
        row["part"]: row["mean"] for row in found["subgroups"] if (row["trait"], row["cut"]) == ("n", 100)
    }
    assert means == pytest.approx({"below": 0.1, "at_least": 0.3})


def test_a_correlation_needs_ten_tables():
    rising = np.linspace(0.01, 0.1, 10)
    assert focus(rising, n=np.arange(10, 20))["correlations"][0]["rho"] == pytest.approx(1)
    too_few = focus(rising[:9], n=np.arange(10, 19))["correlations"][0]
    assert too_few["rho"] is None
    assert "needs 10 tables" in too_few["note"]


def test_the_extreme_cases_are_the_tables_nearest_three_corners():
    found = focus([0.05, -0.001, 0.001, 0.3, 0.3], delta=[0.05, 0.4, 0.001, 0.35, 0.01])
    assert [case["dataset"] for case in found["cases"]] == ["t1", "t2", "t3"]


def test_a_corner_without_a_table_has_no_case():
    assert focus([0.0, 0.01, 0.3], delta=[0.0, 0.01, 0.3])["cases"][0]["dataset"] is None


def test_nested_sides_are_set_beside_those_chosen_in_hindsight():
    frame = scores({"a": {"ridge": 0.5, "ridge+pca": 0.6, "tree+pca": 0.7}})
    nested = {("a", "somers_d"): {"plain": 0.5, "extracted": 0.55}}
    gains = {row["selection"]: row["mean"] for row in summary_of(frame, nested=nested)["contrasts"]}
    assert gains == pytest.approx({"nested": 0.05, "hindsight": 0.2})


def test_a_metric_of_unknown_direction_is_never_guessed():
    frame = two_models([0.1], "cost")
    with pytest.raises(InputError, match="--direction cost:"):
        summary_of(frame)
    assert summary_of(frame, directions={"cost": False})["pairs"][0]["wins"] == 0


def test_a_pair_that_was_not_scored_is_refused():
    with pytest.raises(InputError, match="--pair xgboost,linear"):
        summary_of(two_models([0.1]), pair=("xgboost", "linear"))
