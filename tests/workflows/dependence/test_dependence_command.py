import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from glassgap import InputError
from glassgap.analysis.dependence.curves import Predictor, partial_dependence
from glassgap.analysis.dependence.grid import make_grid
from glassgap.analysis.dependence.untuned import untuned
from glassgap.catalog.registry import MODELS
from glassgap.cli.app import app
from glassgap.report.dependence.page import case_view
from glassgap.results.dependence import Dependence
from glassgap.tables.loading import load_dataset
from glassgap.tables.sources.builtin import simulate_loans
from glassgap.workflows.dependence.calls import table_case
from glassgap.workflows.dependence.run import run_dependence

HOSTILE = "<script>alert(1)</script> $x$ [bold]"


def test_the_command_writes_its_folder_draws_the_true_curve_and_resumes(tmp_path):
    arguments = ["dependence", "builtin:nonlinear", "--black", "xgboost", "--max-rows", "300", "--folds", "2"]
    arguments += ["--jobs", "1", "--quiet", "--out", str(tmp_path)]

    def run():
        outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return " ".join(outcome.stdout.split()), json.loads((tmp_path / "result.json").read_text())

    printed, first = run()
    dependence, (black, glass) = first["dependence"], first["models"]
    assert "sample of 300 of the table's 1,000 rows" in printed
    assert black["metrics"]["accuracy"] > glass["metrics"]["accuracy"] + 0.15
    assert glass["converged"] is True
    top = dependence["features"][0]
    assert top["name"] == "x1"
    np.testing.assert_allclose(top["curves"]["truth"], 1 / (1 + np.exp(2 - 5 * np.square(top["grid"]))))
    assert dependence["delta"] > 0.2
    assert set(pd.read_csv(tmp_path / "scores.csv")["model"]) == {"xgboost", "linear"}

    page = (tmp_path / "report.html").read_text()
    assert "true curve" in page
    (tmp_path / "report.html").unlink()
    CliRunner().invoke(app, ["report", str(tmp_path)], catch_exceptions=False)
    assert (tmp_path / "report.html").read_text() == page
    second = run()[1]
    assert (second["jobs"]["computed"], second["dependence"]) == (0, dependence)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"black": "forest"}, "no model 'forest'"),
        ({"black": "blend"}, "only inside `compare`"),
        ({"glass": "lda"}, "not a model for regression"),
        ({"max_rows": 3}, "--max-rows"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(tmp_path, keywords, message):
    with pytest.raises(InputError, match=message):
        run_dependence("builtin:diabetes", None, tmp_path / "out", keywords, None)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("target", ["default", "employment", "credit_score"])
def test_the_forest_shortcut_equals_prediction_behind_the_catalogues_encoding(target):
    dataset = load_dataset(simulate_loans(150), target)
    chosen = replace(untuned(MODELS["random_forest"], seed=0), params={"n_estimators": 4})
    refit = chosen.fit(dataset, np.arange(150), "all")
    values = [make_grid(column).values for _, column in dataset.features.items()]
    fast, slow = refit.predictor(), Predictor("forest", refit.fitted.predict)
    assert fast.forest
    for ours, theirs in zip(
        *(partial_dependence(m, dataset.features, values) for m in (fast, slow)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_a_tables_case_reports_separable_classes_and_keeps_users_text_as_text():
    rng = np.random.default_rng(0)
    x = rng.normal(size=80)
    frame = pd.DataFrame(
        {HOSTILE: x, "kind": rng.choice([HOSTILE, "b"], 80), "y": np.where(x > 0, HOSTILE, "no")}
    )
    case = table_case(load_dataset(frame, "y"), seed=0, whole_numbers=True)
    assert case["importance_method"] == "out_of_bag"
    assert case["features"][0]["importance"] > 0.9
    assert case["converged"] == {"black": None, "glass": False}
    view = case_view(Dependence.model_validate(case))
    assert "&lt;script&gt;" in view
    assert "<script" not in view


def test_where_the_forest_cannot_take_a_task_a_tables_case_uses_the_anchor(monkeypatch):
    monkeypatch.setitem(MODELS, "random_forest", replace(MODELS["random_forest"], takes=lambda task: False))
    case = table_case(load_dataset("builtin:nonlinear").take(np.arange(200)), seed=0, whole_numbers=True)
    assert (case["models"]["black"], case["importance_method"]) == ("xgboost", "held_out")
    assert case["features"][0]["name"] == "x1"
