"""A linear champion is saved as a formula that predicts exactly as it does."""

import json

import numpy as np
import other_tasks
import pytest
from deploy.export_engines import assert_same_table
from small_runs import CLASSES, plan_of, small_dataset, small_table

import glassgap
from glassgap.catalog.registry import MODELS
from glassgap.engines.fitting import fit_model
from glassgap.engines.linear_formula import fit_linear_formula
from glassgap.formula.formula import Formula
from glassgap.tasks.registry import TASKS
from glassgap.workflows.runs import redraw

QUICK = {"preset": "quick", "extractors": "none", "draws": 1, "jobs": 1, "quiet": True}
AGAINST_THE_REST = ("lasso", "elastic_net")


@pytest.mark.parametrize(
    ("task", "name"),
    [(t, m.name) for t in CLASSES for m in MODELS.values() if m.is_linear and m.takes(TASKS[t])],
)
def test_the_formula_is_the_model_on_rows_and_levels_that_it_never_saw(task, name):
    dataset, model, rows = small_dataset(task), MODELS[name], np.arange(3, 150)
    arguments = (dataset, rows, model, model.starts[0], plan_of(dataset).settings, "some rows")
    stored = fit_linear_formula(*arguments)["formula"]
    if task == "multiclass" and name in AGAINST_THE_REST:
        assert stored is None
        return
    new = dataset.features.assign(a=dataset.features["a"].mask(dataset.features["a"] > 1) * 5)
    np.testing.assert_allclose(
        Formula.from_json(stored).predict(new), fit_model(*arguments).predict(new), atol=1e-8
    )


@pytest.mark.parametrize(("alpha", "columns"), [(0.12, ["a"]), (10.0, [])])
def test_a_column_that_the_lasso_dropped_is_not_needed(alpha, columns):
    dataset = small_dataset()
    arguments = (np.arange(200), MODELS["lasso"], {"alpha": alpha}, plan_of(dataset).settings, "all rows")
    assert list(Formula.from_json(fit_linear_formula(dataset, *arguments)["formula"]).rules) == columns


def test_the_saved_champion_is_the_one_that_the_test_rows_scored(tmp_path, in_process, engine_named):
    table = small_table(rows=240).assign(sample=np.resize(["train", "train", "test"], 240))
    result = glassgap.compare(table, "y", out=tmp_path, models="lasso", test_column="sample", **QUICK)
    assert not (tmp_path / "model.json").exists()
    model = glassgap.load_model(tmp_path / "linear_model.json")
    assert (model.fitted_on, model.file.development.rows) == ("development_rows", 160)
    scored = table.iloc[result.predictions["row"] - 1]
    np.testing.assert_allclose(model.predict_proba(scored)[:, 1], result.predictions["glass"], atol=1e-6)
    assert_same_table(engine_named("sqlite")(model, table, reasons=2), model.predict_table(table, reasons=2))
    assert str(glassgap.open_run(tmp_path).linear_model) == result.data["linear_champion"]["formula"]

    stored = model.file.to_json()
    stored["columns"][0]["cleaning"]["missing_numbers"] = [0.0]
    (tmp_path / "linear_model.json").write_text(json.dumps(stored))
    assert "linear_model.json was edited" in redraw(tmp_path).read_text(encoding="utf-8")

    glassgap.compare(table, "y", out=tmp_path, models="tree", test_column="sample", **QUICK)
    assert not (tmp_path / "linear_model.json").exists()


def test_the_saved_champion_of_an_amount_adds_up_to_the_total(in_process):
    table = other_tasks.policies()
    result = glassgap.compare(table, models="ridge", **other_tasks.keywords_for("cost", table), **QUICK)
    assert result.linear_model.predict(table).sum() == pytest.approx(table["cost"].sum(), rel=1e-5)
