"""Every format that was ever released keeps opening. A sample is never changed or removed."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import glassgap
from glassgap.store.store import Store
from glassgap.workflows.runs import redraw

SAMPLES = Path(__file__).with_name("samples")
OPTIONS = {"preset": "quick", "models": "ridge,readable,xgboost", "extractors": "none", "folds": 2}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLES / "compare_format_1", tmp_path / "run")


def test_a_comparison_of_format_1_opens_whole(folder):
    result = glassgap.open_run(folder)
    sides, scores = result.data["sides"], result.scores.query("metric == 'somers_d'")
    assert result.verdict.gap == pytest.approx(sides["black"]["score"] - sides["glass"]["score"])
    assert scores.query("model == 'xgboost'")["score"].mean() == pytest.approx(sides["black"]["score"])
    assert len(result.predictions) == result.data["table"]["rows"]
    assert len(result.model.terms_) == result.data["readable"]["terms"]
    assert result.model.predict_proba(SAMPLES / "table.csv").shape == (len(result.predictions), 2)
    assert "Where the models differ" in redraw(folder).read_text(encoding="utf-8")


def test_a_store_of_format_1_is_read_and_its_run_resumes(folder):
    with Store(folder) as store:
        assert len(store) == glassgap.open_run(folder).data["jobs"]["computed"]
        assert {record.status for record in store.values()} == {"done"}
    before = glassgap.open_run(folder).scores
    resumed = glassgap.compare(SAMPLES / "table.csv", "y", out=folder, jobs=1, quiet=True, **OPTIONS)
    assert resumed.data["jobs"]["reused"] > 0
    pd.testing.assert_frame_equal(resumed.scores.query("model == 'ridge'"), before.query("model == 'ridge'"))


def test_a_dependence_result_of_format_1_is_drawn(tmp_path):
    shutil.copy(SAMPLES / "dependence_format_1.json", tmp_path / "result.json")
    assert "<svg" in redraw(tmp_path).read_text(encoding="utf-8")
