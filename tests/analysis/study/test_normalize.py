import numpy as np
import pytest
from made_up_scores import scores, summary_of


def regression(by_table):
    return scores(by_table, "regression", "explained_variance")


def means(frame):
    return {row["model"]: row for row in summary_of(frame)["normalized"]}


def normalize(frame):
    return summary_of(frame)["tasks"][0]["normalization"]


def test_the_three_steps_in_order_on_a_table_worked_by_hand():
    # tree's median is exactly -0.5, so it goes, and its 0.99 cannot raise the percentile.
    # ridge's -3 becomes -1. That leaves -1, 0.2, 0.4, 0.5, 0.6, 0.8, whose 95th percentile lies
    # three quarters of the way from 0.6 to 0.8: 0.75.
    frame = regression(
        {"a": {"xgboost": [0.5, 0.6, 0.8], "ridge": [-3, 0.2, 0.4], "tree": [-0.9, -0.5, 0.99]}}
    )
    steps = normalize(frame)
    assert steps["dropped"] == [{"dataset": "a", "model": "tree", "extractor": "none", "median": -0.5}]
    assert steps["floored"] == 1
    assert steps["percentiles"] == {"a": pytest.approx(0.75)}
    assert steps["example"]["tables"][0]["after"]["max"] == pytest.approx(16 / 15)
    assert means(frame)["xgboost"]["mean"] == pytest.approx(1.9 / 3 / 0.75)
    assert means(frame)["ridge"]["mean"] == pytest.approx(-0.4 / 3 / 0.75)


def test_a_median_just_above_the_limit_stays():
    assert normalize(regression({"a": {"xgboost": [0.9] * 3, "tree": [-0.9, -0.499, 0]}}))["dropped"] == []


def test_the_median_is_taken_before_scores_are_raised():
    # The median of -5 and 0.8 is -2.1. Raised first, it would be -0.1 and the pair would stay.
    steps = normalize(regression({"a": {"xgboost": [0.9, 0.9], "ridge": [-5, 0.8]}}))
    assert [row["model"] for row in steps["dropped"]] == ["ridge"]


def test_a_pair_missing_from_a_table_is_averaged_over_the_tables_it_has():
    by_table = {
        "a": {"xgboost": [0.8, 0.8], "ridge": [0.4, 0.4], "tree": [0.2, 0.2]},
        "b": {"xgboost": [0.5, 0.5], "ridge": [0.5, 0.5]},
    }
    found = means(scores(by_table))
    assert (found["ridge"]["mean"], found["ridge"]["datasets"]) == (pytest.approx(0.75), 2)
    assert (found["tree"]["mean"], found["tree"]["datasets"]) == (pytest.approx(0.25), 1)


@pytest.mark.parametrize("best", [0.0, -0.1])
def test_a_table_whose_percentile_is_not_positive_is_left_out_with_a_note(best):
    frame = scores(
        {"good": {"xgboost": [0.5, 0.5]}, "noise": {"xgboost": [best, best], "ridge": [-0.3, -0.2]}}
    )
    summary = summary_of(frame)
    assert [(row["model"], row["mean"], row["datasets"]) for row in summary["normalized"]] == [
        ("xgboost", 1, 1)
    ]
    assert summary["tasks"][0]["notes"] == [
        "noise is left out of the normalised scores: its 95th percentile is not positive."
    ]


def test_each_table_counts_once_however_many_folds_it_has():
    by_table = {
        "a": {"xgboost": [1.0] * 9, "ridge": [0.2] * 9},
        "b": {"xgboost": [1, 1], "ridge": [0.8, 0.8]},
    }
    assert means(scores(by_table))["ridge"]["mean"] == pytest.approx(0.5)


def test_resampling_tables_gives_a_wider_interval_than_resampling_folds():
    levels = np.linspace(0.3, 0.9, 8)
    ridge = means(scores({f"t{x}": {"xgboost": [1.0] * 25, "ridge": [x] * 25} for x in levels}))["ridge"]
    error = levels.std() / np.sqrt(8)
    assert ridge["high"] - ridge["low"] == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert ridge["fold_high"] - ridge["fold_low"] == pytest.approx(2 * 1.96 * error / 5, rel=0.1)


def test_too_few_tables_or_folds_give_a_reason_and_no_interval():
    ridge = means(scores({"a": {"ridge": 0.5, "tree": 0.6}, "b": {"ridge": 0.7, "tree": 0.1}}))["ridge"]
    assert (ridge["low"], ridge["fold_low"]) == (None, None)
    assert "needs 5 tables" in ridge["note"]


def test_a_loss_is_not_normalised():
    summary = summary_of(scores({"a": {"ridge": 0.2}}, metric="brier"))
    assert summary["normalized"] == []
    assert "not normalised" in summary["tasks"][0]["notes"][0]
