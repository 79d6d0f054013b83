import numpy as np
import pytest
from scipy.special import expit
from small_runs import plan_of, run_plan, sections_of, small_dataset

from glassgap import InputError
from glassgap.analysis.verdict.comparison import compare_models
from glassgap.analysis.verdict.incumbent import check_incumbent, incumbent_of, incumbent_section
from glassgap.report.compare.sentences import incumbent_notes

RISK = small_dataset(rows=300).features["a"].to_numpy()


def section(values, task="binary", **options):
    dataset = small_dataset(task, 300, incumbent=values)
    plan = plan_of(dataset, models="ridge,kernel_svm", extractors="none", folds=3, **options)
    incumbent = incumbent_of(plan.contest)
    comparison = compare_models(plan.contest, [*run_plan(plan).competitors, incumbent])
    found = incumbent_section(comparison, incumbent)
    notes = incumbent_notes(found, incumbent, plan.contest)
    return found.to_json() | {"notes": notes}, sections_of(plan, comparison)["sides"]


def test_a_credit_score_that_falls_with_risk_scores_as_its_mirror_does():
    (rising, sides), (falling, _) = section(expit(RISK)), section(600 - 50 * RISK)
    assert (rising["direction"], falling["direction"]) == ("higher", "lower")
    assert (rising["is_probability"], falling["is_probability"]) == (True, False)
    assert falling["score"] == pytest.approx(rising["score"])
    assert rising["score"] > 0.2
    assert rising["gap"] == pytest.approx(sides["black"]["score"] - rising["score"])
    assert rising["against_glass"]["gap"] == pytest.approx(sides["glass"]["score"] - rising["score"])
    assert rising["low"] < rising["gap"] < rising["high"]
    assert "flattered" in rising["notes"][-1]


def test_scores_that_are_no_probabilities_are_compared_by_rank_whatever_the_metric():
    assert section(600 - 50 * RISK, metric="brier")[0]["metric"] == "somers_d"
    found, sides = section(1 - expit(RISK), metric="brier")
    assert found["metric"] == "brier"
    assert found["gap"] == pytest.approx(found["score"] - sides["black"]["score"])
    assert found["score"] < 0.25


def test_a_regression_incumbent_is_a_prediction():
    found, _ = section(small_dataset("regression", 300).target, "regression")
    assert found["score"] == 1
    assert found["high"] < 0


def test_one_score_cannot_stand_for_many_classes():
    with pytest.raises(InputError, match="3 classes"):
        check_incumbent(plan_of(small_dataset("multiclass", 300, incumbent=RISK)).contest)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_calibrated_probability_that_hardly_ranks_is_not_turned_round(sign):
    rate, noise = small_dataset(rows=300).target.mean(), np.random.default_rng(0).uniform(-0.01, 0.01, 300)
    found, _ = section(rate + sign * noise, metric="brier")
    assert found["score"] == pytest.approx(rate * (1 - rate), abs=0.003)
