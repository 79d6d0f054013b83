"""An exception in glassgap's own code is told apart from a model that fails, and the run still finishes."""

import json
import sys

import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from small_runs import small_table
from troublemakers import Troublemaker

import glassgap
from glassgap.catalog.registry import MODELS
from glassgap.cli.app import main
from glassgap.report.defects import TITLE

QUICK = ["--preset", "quick", "--folds", "2", "--jobs", "1", "--extractors", "none"]


def broken(*arguments, **keywords):
    return np.zeros(3)[:, 0]


@pytest.fixture
def command(in_process, tmp_path, monkeypatch, capsys):
    small_table().to_csv(tmp_path / "t.csv", index=False)
    small_table(seed=1).to_csv(tmp_path / "u.csv", index=False)
    (tmp_path / "index.csv").write_text("name,file,target\nt,t.csv,y\nu,u.csv,y\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["glassgap", *arguments, "--out", "run"])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *(" ".join(text.split()) for text in capsys.readouterr())

    return run


def stored(folder):
    return json.loads((folder / "run/result.json").read_text()), (folder / "run/report.html").read_text()


@pytest.mark.parametrize(
    ("function", "struck"),
    [
        ("glassgap.formula.teacher.trained.take_sample", ["readable", "the final formula"]),
        ("glassgap.workflows.compare.run.diagnose", ["the diagnostics"]),
    ],
)
def test_compare_finishes_says_so_and_fails_until_the_defect_is_gone(command, tmp_path, function, struck):
    arguments = ("compare", "t.csv", "--target", "y", "--models", "linear,readable", *QUICK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(function, broken)
        status, shown, _ = command(*arguments)
    result, page = stored(tmp_path)
    assert status == 1
    assert [defect["work"] for defect in result["defects"]] == struck
    assert result["sides"]["plain"]["score"] > 0
    assert shown.index(TITLE) < shown.index("IndexError") < shown.index("Logistic regression")
    assert page.index(TITLE) < page.index('class="gg-panels')
    assert command(*arguments)[0] == 0
    assert stored(tmp_path)[0]["defects"] == []


def test_study_finishes_says_so_and_fails(command, tmp_path, monkeypatch):
    monkeypatch.setattr("glassgap.formula.teacher.trained.take_sample", broken)
    monkeypatch.setattr("glassgap.workflows.dependence.calls.trace", broken)
    status, shown, _ = command("study", "index.csv", "--models", "linear,readable", *QUICK)
    result, page = stored(tmp_path)
    assert status == 1
    assert {("t", "readable"), ("u", "readable")} <= {(d["table"], d["work"]) for d in result["defects"]}
    assert [table["status"] for table in result["tables"]] == ["done", "done"]
    assert shown.startswith(TITLE)
    assert TITLE in page


def test_dependence_names_a_defect_and_blames_no_option(command, monkeypatch):
    monkeypatch.setattr("glassgap.analysis.dependence.fits.fit_model", broken)
    status, _, said = command("dependence", "t.csv", "--target", "y", "--jobs", "1")
    assert status == 1
    assert TITLE in said
    assert "--max-rows" not in said


def test_dependence_keeps_its_scores_when_the_curves_are_struck(command, tmp_path, monkeypatch):
    monkeypatch.setattr("glassgap.workflows.dependence.calls.summarize_dependence", broken)
    status, shown, _ = command("dependence", "t.csv", "--target", "y", "--folds", "2", "--jobs", "1")
    result, page = stored(tmp_path)
    assert (status, result["dependence"], len(result["models"])) == (1, None, 2)
    assert [defect["work"] for defect in result["defects"]] == ["the curves"]
    assert TITLE in shown
    assert TITLE in page


@pytest.mark.parametrize(
    ("function", "has_result"), [("run.standings_of", False), ("result.comparison_files", True)]
)
def test_a_defect_that_stops_compare_is_named_and_loses_no_fit(command, tmp_path, function, has_result):
    arguments = ("compare", "t.csv", "--target", "y", "--models", "linear", *QUICK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"glassgap.workflows.compare.{function}", broken)
        status, _, said = command(*arguments)
    assert status == 1
    assert "A defect in glassgap stopped this command: “IndexError" in said
    assert (tmp_path / "run/result.json").exists() == has_result
    assert command(*arguments)[0] == 0
    # Only the linear champion is fitted after the standings.
    assert stored(tmp_path)[0]["jobs"]["computed"] == (0 if has_result else 1)


class WrongShape(GaussianNB):
    def predict_proba(self, X):
        return np.ones((2, 7))


def test_a_users_estimator_or_a_librarys_refusal_is_no_defect(in_process, monkeypatch):
    refusing = lambda params, training: QuadraticDiscriminantAnalysis(tol=1e6)  # noqa: E731
    monkeypatch.setitem(MODELS, "qda", glassgap.catalog.model.Model("qda", "plain", "", refusing))
    custom = [
        glassgap.CustomModel("raises", Troublemaker("raises"), "black"),
        glassgap.CustomModel("misshapen", WrongShape(), "black"),
    ]
    result = glassgap.compare(
        small_table(), "y", models="linear,qda", custom=custom, preset="quick", folds=2, jobs=1
    )
    failed = result.leaderboard.query("status == 'failed'")["model"]
    assert set(failed) == {"raises", "misshapen", "qda"}
    assert result.data["defects"] == []
