import numpy as np
import pytest
from analysis.verdict.test_verdict import made_up
from small_runs import plan_of, sections_of, small_dataset

from glassgap.tasks.metrics import CAUGHT


def advice(preset="standard", rows=4000, **scores):
    """Each model's two outer scores, or None if it failed. The last glass box named is the champion."""
    plan = plan_of(
        small_dataset(rows=rows), models=list(scores), extractors="none", folds=2, repeats=1, preset=preset
    )
    folds = {name: own and [(0.3 + k / 10, s) for s in own] for k, (name, own) in enumerate(scores.items())}
    return made_up(plan, folds)["verdict"]


def test_a_formula_that_is_enough_is_recommended_with_the_upper_end_of_its_gap():
    verdict = advice(linear=[0.5, 0.5], readable=[0.7, 0.7], xgboost=[0.696, 0.696])
    found = verdict["recommendation"]
    assert (found["use"], found["side"], found["basis"]) == ("readable", "glass", "shown")
    assert found["at_most"] == max(verdict["high"], 0)
    assert found["sentence"].startswith("Use the readable formula. It scored 0.004 better than the black box")


def test_ordinary_regression_is_recommended_only_within_the_margin_of_both_sides():
    near = advice(linear=[0.7, 0.7], readable=[0.71, 0.71], xgboost=[0.7, 0.7])["recommendation"]
    assert (near["use"], near["against"], near["gives_up"]) == ("linear", "readable", pytest.approx(0.01))
    assert near["sentence"].startswith("Use logistic regression.")
    assert (
        advice(linear=[0.7, 0.7], readable=[0.8, 0.8], xgboost=[0.7, 0.7])["recommendation"]["use"]
        == "readable"
    )


@pytest.mark.parametrize(
    ("black", "side", "end"), [([0.70, 0.72], "glass", "high"), ([0.72, 0.74], "black", "low")]
)
def test_an_inconclusive_verdict_leans_with_its_estimate_and_says_that_it_is_no_proof(black, side, end):
    verdict = advice(readable=[0.7, 0.7], xgboost=black)
    found = verdict["recommendation"]
    assert (verdict["outcome"], found["side"], found["basis"]) == ("inconclusive", side, "lean")
    assert found["at_most"] == pytest.approx(abs(verdict[end]))
    assert "does not prove it" in found["sentence"]


@pytest.mark.parametrize(
    ("scores", "use"),
    [
        ({"ridge": [0.7, 0.7], "xgboost": None, "extra_trees": [0.5, 0.5]}, "ridge"),
        ({"ridge": [0.5, 0.5], "readable": None, "xgboost": [0.7, 0.7]}, "xgboost"),
        ({"ridge": [0.7, 0.7], "xgboost": None}, "ridge"),
        ({"ridge": [0.7, 0.7], "xgboost": [0.7, 0.7], "rows": 25}, "ridge"),
    ],
)
def test_a_withheld_outcome_sets_no_bound(scores, use):
    verdict = advice(**scores)
    found = verdict["recommendation"]
    assert verdict["withheld"]
    assert (found["use"], found["basis"], found["at_most"]) == (use, "unchecked", None)
    assert "unknown" in found["sentence"]


def test_nothing_is_recommended_where_nothing_beats_guessing():
    found = advice(ridge=[0.02, -0.01], xgboost=[0.03, 0.0])["recommendation"]
    assert (found["use"], found["side"], found["at_most"]) == (None, None, None)


def test_the_quick_preset_recommends_provisionally():
    found = advice("quick", ridge=[0.7, 0.7], xgboost=[0.7, 0.7])["recommendation"]
    assert found["sentence"].startswith("Provisionally, use the ridge model")


def test_a_winning_black_box_is_priced_in_the_targets_units_and_each_model_has_a_size():
    sections = sections_of(
        plan_of(small_dataset("regression", 1500), models="linear,xgboost", extractors="none")
    )
    found, rows = sections["verdict"]["recommendation"], {row["model"]: row for row in sections["models"]}
    assert (found["use"], found["at_most"]) == ("xgboost", 0)
    assert found["worth"]["black"] == pytest.approx(rows["xgboost"]["metrics"]["mae"])
    assert f"against {rows['linear']['metrics']['mae']:.3g}." in found["sentence"]
    assert sections["gaps"]["linear"]["outcome"] == "black_box_better"
    assert rows["xgboost"]["size"]["count"] == np.median(
        [p["n_estimators"] for p in rows["xgboost"]["params"]]
    )


def test_rows_that_tie_at_the_cut_are_caught_in_proportion():
    y = np.array([1, 1, 0, 0, 0])
    assert CAUGHT.score(y, np.array([0.9, 0.5, 0.5, 0.1, 0.1])) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("glass", "use"),
    [
        ({"ridge": [0.706, 0.706], "readable": [0.7, 0.7]}, "ridge"),
        ({"ridge": [0.695, 0.695], "readable": [0.7, 0.7]}, "readable"),
        ({"ridge": [0.69, 0.704], "readable": [0.7, 0.7]}, "ridge"),
        ({"ridge": [0.68, 0.704], "readable": [0.7, 0.7]}, "readable"),
        ({"ridge": [0.6, 0.6], "readable": [0.705, 0.705], "mars": [0.7, 0.7]}, "readable"),
    ],
)
def test_a_simpler_saved_model_that_scored_as_well_is_recommended_with_the_champions_bound(glass, use):
    verdict = advice(**glass, xgboost=[0.7, 0.71])
    found = verdict["recommendation"]
    assert (verdict["glass_champion"], found["use"]) == (list(glass)[-1], use)
    assert found["at_most"] >= verdict["high"]


def test_a_slightly_worse_linear_model_is_not_recommended_where_only_the_formula_is_shown_to_be_enough():
    verdict = advice(ridge=[0.69, 0.704], readable=[0.7, 0.7], xgboost=[0.705, 0.705])
    assert (verdict["recommendation"]["use"], verdict["recommendation"]["basis"]) == ("readable", "shown")
