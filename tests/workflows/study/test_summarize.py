import json
import sys

import pandas as pd
import pytest
from made_up_scores import drawn, scores

from glassgap.cli import main
from glassgap.core.errors import InputError
from glassgap.protocol.other_options import SummaryOptions
from glassgap.workflows.study.summarize import summarize


def run(folder, frame, traits=None):
    frame.to_csv(folder / "in.csv", index=False)
    if traits is not None:
        traits.to_csv(folder / "traits.csv", index=False)
    return summarize(
        folder / "in.csv", None if traits is None else folder / "traits.csv", folder / "out", SummaryOptions()
    )


def test_the_published_figures_of_couronne_and_colleagues(shared_data, tmp_path):
    published = pd.read_csv(shared_data / "published" / "couronne_2018.csv")
    by_name = published.set_index("name").to_dict("index")
    frame = pd.concat(
        scores(
            {
                name: {"random_forest": r[f"{short}_rf"], "linear": r[f"{short}_lr"]}
                for name, r in by_name.items()
            },
            metric=metric,
        )
        for metric, short in {"accuracy": "acc", "auc": "auc", "brier": "brier"}.items()
    )
    traits = published.rename(columns={"name": "dataset", "cmax": "majority", "delta_pd": "delta"})
    result = run(tmp_path, frame, traits)

    pairs = result.pairs.set_index("metric")
    expected = {
        "accuracy": (0.029, 0.022, 0.038),
        "auc": (0.041, 0.031, 0.053),
        "brier": (-0.027, -0.034, -0.021),
    }
    for metric, (mean, *interval) in expected.items():
        assert round(pairs.loc[metric, "mean"], 3) == mean
        assert pairs.loc[metric, ["low", "high"]].tolist() == pytest.approx(interval, abs=0.002)
    assert pairs.loc["accuracy", ["wins", "datasets"]].tolist() == [168, 243]
    focus = result.data["focus"]
    assert [case["dataset"] for case in focus["cases"][:2]] == ["hill-valley", "visualizing_soil"]
    assert round(next(row["rho"] for row in focus["correlations"] if row["trait"] == "delta"), 2) == 0.16
    assert {"against-delta", "subgroups-1"} <= {
        path.stem for path in (tmp_path / "out" / "figures").iterdir()
    }


def test_one_score_is_enough_for_a_report(tmp_path):
    run(tmp_path, scores({"a": {"ridge": 0.5}}))
    stored = json.loads((tmp_path / "out" / "result.json").read_text(), parse_constant=pytest.fail)
    assert (stored["format"], stored["pairs"], stored["normalized"][0]["low"]) == (1, [], None)
    assert "no black box and glass box" in (tmp_path / "out" / "report.html").read_text()


def test_a_second_summary_removes_its_own_stale_files_and_no_others(tmp_path):
    run(tmp_path, scores({"a": {"ridge": 0.5, "xgboost": 0.6}}))
    (tmp_path / "out" / "notes.tex").write_text("mine")
    assert (tmp_path / "out" / "pairs.tex").exists()
    run(tmp_path, scores({"a": {"ridge": 0.2}}, metric="brier"))
    assert not (tmp_path / "out" / "pairs.tex").exists()
    assert not list((tmp_path / "out" / "figures").iterdir())
    assert (tmp_path / "out" / "notes.tex").read_text() == "mine"


@pytest.mark.parametrize(("name", "text"), [("result.json", '{"kind": "compare"}'), ("scores.csv", "mine")])
def test_the_results_of_something_else_are_not_replaced(tmp_path, name, text):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text(text)
    with pytest.raises(InputError, match="Choose another --out"):
        run(tmp_path, scores({"a": {"ridge": 0.5}}))
    assert (tmp_path / "out" / name).read_text() == text


def test_percentages_and_uneven_folds_are_warned_of(tmp_path):
    warnings = run(tmp_path, scores({"a": {"ridge": [71, 72], "tree": 70}}, metric="auc")).data["warnings"]
    assert "auc cannot be 71" in warnings[0]
    assert "same folds of a" in warnings[1]


def test_traits_of_other_tables_are_refused(tmp_path):
    frame, traits = drawn(2)
    with pytest.raises(InputError, match="names none of the datasets"):
        run(tmp_path, frame, traits.assign(dataset=["x", "y"]))


def test_the_command_exits_with_2_on_a_duplicate_and_writes_nothing(tmp_path, monkeypatch, capsys):
    pd.concat([scores({"a": {"ridge": 0.5}})] * 2).to_csv(tmp_path / "in.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["glassgap", "summarize", "in.csv", "--out", "out"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 2
    assert "line 3: is a duplicate of line 2" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
