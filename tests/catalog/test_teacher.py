"""The formula's teacher as a member of the black side."""

import pickle
from dataclasses import replace

import numpy as np
import other_tasks
import pytest
from small_runs import plan_of, run_plan, small_dataset, small_table

import glassgap
from glassgap.catalog import teacher
from glassgap.catalog.registry import MODELS
from glassgap.engines.fitting import fit_model
from glassgap.inference.censoring import RiskSets
from glassgap.protocol.settings import FitSettings

QUICK = FitSettings(effort="quick")


def predictions(engine="shared", **options):
    plan = plan_of(small_dataset(rows=240, test_column=np.arange(240) >= 160), max_terms=3, **options)
    return {own.name: own.folds[0].prediction for own in run_plan(plan, engine).competitors}


def test_it_is_trained_once_for_itself_and_both_formulas_and_sharing_changes_no_prediction(monkeypatch):
    alone = predictions("reference", models="teacher") | predictions(models="readable")
    trained, train = [], teacher.train_teacher
    monkeypatch.setattr(
        teacher, "train_teacher", lambda X, *a, **k: trained.append(len(X)) or train(X, *a, **k)
    )
    together = predictions(models="teacher,readable", form="additive")
    assert trained == [106, 107, 107, 160], "once on each inner split, and once on the outer one"
    np.testing.assert_array_equal(together["teacher"], alone["teacher"])
    np.testing.assert_array_equal(together["readable_free"], alone["readable"])


def test_under_directions_a_second_boosting_runs_in_its_place():
    free, held = (plan_of(small_dataset(), preset="standard", monotone=own) for own in ({}, {"a": "+"}))
    assert {pair.name for pair in free.pairs} ^ {pair.name for pair in held.pairs} == {
        "teacher",
        "random_boosting",
    }
    assert all(held.may_lead(pair) for pair in held.pairs if pair.name == "random_boosting")


def test_a_number_that_was_never_missing_in_training_is_not_taken_for_a_low_one():
    dataset = small_dataset("regression", 400)
    fitted = fit_model(dataset, np.arange(400), MODELS["teacher"], {}, QUICK)
    gaps, usual = (fitted.predict(dataset.features.assign(a=value)).mean() for value in (np.nan, 0.0))
    assert gaps == pytest.approx(usual, abs=1)


def test_its_size_counts_the_trees_that_it_predicts_with():
    dataset = small_dataset("regression", 400, test_column=np.arange(400) >= 300)
    corner = (dataset.features[["a", "b", "c"]] > -0.3).all(axis=1).to_numpy(float)
    [own] = run_plan(plan_of(replace(dataset, target=corner), models="teacher")).competitors
    assert own.size.unit == "tree"
    assert 3 * 5 <= own.size.count <= 3 * 150


def test_it_stands_behind_no_extractor():
    plan = plan_of(small_dataset(), models="teacher,xgboost", extractors="pca", extract_for="black")
    assert [pair.name for pair in plan.pairs] == ["xgboost", "teacher", "xgboost + pca"]


@pytest.mark.parametrize("kind", ["count", "cost", "severity"])
def test_its_rates_are_in_the_targets_units(kind):
    dataset = other_tasks.dataset_for(kind)
    rows = np.arange(len(dataset))
    rates, weights = dataset.training_targets(rows)
    predicted = fit_model(dataset, rows, MODELS["teacher"], {}, QUICK).predict(dataset.features)
    assert weights @ predicted == pytest.approx(weights @ rates, rel=0.1)


def test_its_risks_average_to_the_risk_that_was_observed():
    dataset = other_tasks.dataset_for("survival")
    fitted = fit_model(dataset, np.arange(len(dataset)), MODELS["teacher"], {}, QUICK)
    observed = 1 - RiskSets(dataset.target, None).survival().at(dataset.task.horizon)
    assert fitted.predict(dataset.features).mean() == pytest.approx(observed, abs=0.03)


def test_a_class_that_its_rows_lack_gets_no_probability():
    dataset = small_dataset("multiclass", 300, weight=np.ones(300))
    dataset.by_row["weight"][dataset.target == 1] = 0
    chances = fit_model(dataset, np.arange(300), MODELS["teacher"], {}, QUICK).predict(dataset.features)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert not chances[:, 1].any()
    assert (chances.argmax(axis=1) == dataset.target)[dataset.target != 1].mean() > 0.75


def test_with_nothing_to_learn_it_predicts_the_mean():
    dataset = small_dataset("regression")
    fitted = fit_model(dataset, np.arange(4), MODELS["teacher"], {}, QUICK)
    np.testing.assert_allclose(fitted.predict(dataset.features), dataset.target[:4].mean())


def test_handed_over_it_is_the_model_that_was_scored_and_holds_no_column_of_the_table(in_process):
    table = small_table("regression", 400).assign(sample=np.where(np.arange(400) < 300, "train", "test"))
    result = glassgap.compare(
        table, "y", models="teacher", preset="quick", test_column="sample", jobs=1, quiet=True
    )
    pickled = pickle.dumps(result.black_box())
    test = table[300:].drop(columns=["y", "sample"])
    np.testing.assert_allclose(
        pickle.loads(pickled).predict(test), result.predictions["black"].dropna(), 1e-5
    )
    assert table["a"].to_numpy()[:3].tobytes() not in pickled
    first, second = pickle.loads(pickled).predict(test.iloc[[0, 0]].assign(colour=["aqua", "pink"]))
    assert first == pytest.approx(second)
