import json
import shutil

import pandas as pd
import pytest
from made_up_openml import serving
from sklearn.dummy import DummyClassifier
from small_runs import plan_of, sections_of, small_table

import glassgap
from glassgap.core.errors import GlassgapError, InputError
from glassgap.protocol.other_options import SummaryOptions
from glassgap.tables.loading import load_dataset
from glassgap.workflows.study.index import read_index
from glassgap.workflows.study.summarize import summarize

PROTOCOL = {"preset": "quick", "models": "ridge,extra_trees", "extractors": "none", "draws": 1, "folds": 2}
RUNNING = {"jobs": 1, "quiet": True}


def write_index(folder, *rows, header="name,file,target"):
    (folder / "index.csv").write_text("\n".join([header, *rows]) + "\n")
    return folder / "index.csv"


def write_table(folder, name, task, seed=0):
    small_table(task, 50, seed)[["a", "y"]].to_csv(folder / f"{name}.csv", index=False)
    return f"{name},{name}.csv,y"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    rows = [write_table(folder, "loans", "binary"), "gone,gone.csv,y", "typo,loans.csv,z"]
    return folder, glassgap.study(write_index(folder, *rows), out=folder / "out", **PROTOCOL, **RUNNING)


def test_a_table_that_cannot_be_read_is_reported_and_the_rest_go_on(finished):
    tables = finished[1].tables.set_index("dataset")
    assert tables["status"].to_dict() == {"loans": "done", "gone": "failed", "typo": "failed"}
    assert "'z'" in tables.loc["typo", "reason"]
    assert "gone was left out" in (finished[0] / "out" / "report.html").read_text(encoding="utf-8")


def test_a_table_gets_the_verdict_that_compare_gives_it(finished):
    alone = sections_of(plan_of(load_dataset(finished[0] / "loans.csv", "y"), **PROTOCOL))["verdict"]
    verdict = finished[1].data["tables"][0]["verdict"]
    assert [verdict[key] for key in ("gap", "low")] == pytest.approx([alone[key] for key in ("gap", "low")])


def test_summarize_repeats_the_study_from_its_files(finished, tmp_path):
    out, result = finished[0] / "out", finished[1]
    again = summarize(out / "scores.csv", out / "tables.csv", tmp_path, SummaryOptions()).data
    for key in ("medals", "normalized", "pairs", "focus", "protocol"):
        assert again[key] == result.data[key]
    assert again["focus"]["points"][0]["delta"] > 0


def test_adding_a_table_and_a_model_computes_only_what_is_new(finished, tmp_path):
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    first = finished[1]
    index = write_index(tmp_path, "loans,loans.csv,y", write_table(tmp_path, "prices", "regression"))
    more = PROTOCOL | {"models": "ridge,extra_trees,tree"}
    grown = glassgap.study(index, out=tmp_path / "out", **more, **RUNNING)
    assert grown.data["jobs"]["reused"] == first.data["jobs"]["computed"]
    assert len(first.scores.merge(grown.scores)) == len(first.scores)
    assert set(grown.scores["task"]) == {"binary", "regression"}
    assert grown.data["protocol"]["statements"][-1].startswith("The interval of a table's gap")
    assert glassgap.study(index, out=tmp_path / "out", **more, **RUNNING).data["jobs"]["computed"] == 0


def test_another_protocol_or_result_cannot_overwrite_a_study(finished):
    folder, result = finished
    stored = (folder / "out" / "result.json").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="folds 2, not 3"):
        glassgap.study(folder / "index.csv", out=folder / "out", **PROTOCOL | {"folds": 3}, **RUNNING)
    with pytest.raises(InputError, match="Choose another --out"):
        summarize(folder / "out" / "scores.csv", None, folder / "out", SummaryOptions())
    with pytest.raises(InputError, match="would be overwritten"):
        type(result)(json.loads(stored) | {"manifest": {}}, result.scores).save(folder / "out")
    assert (folder / "out" / "result.json").read_text(encoding="utf-8") == stored


def test_an_openml_suite_runs_under_dittgens_protocol_with_no_verdict(monkeypatch, tmp_path):
    with serving(monkeypatch, tmp_path) as server:
        server.add_suite("5", ["7", "8", "9"])
        server.add_dataset(7)
        server.add_dataset(9)
        options = {"preset": "dittgen", "models": "ridge,tree", "repeats": 1, "metric": "r2,accuracy"}
        result = glassgap.study("openml-suite:5", **PROTOCOL | options, **RUNNING)
    statuses = result.tables.set_index("dataset")["status"].to_dict()
    assert statuses == {"loans": "done", "loans (openml:9)": "done", "openml:8": "failed"}
    assert result.data["tasks"][0]["metric"] == "accuracy"
    assert "counts 2 times" in result.data["warnings"][0]
    assert "verdict" not in result.data["tables"][0]
    assert not any("interval" in line.lower() for line in result.data["protocol"]["statements"])
    assert repr(result).startswith("Optimistic.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "couronne"}, "No table of the study could be scored. prices: .* binary tables only"),
        ({"pair": "ridge,xgboost"}, "--pair ridge,xgboost is not a black box and a glass box"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"group": "customer"}, "There is no option 'group'"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_anything_is_written(tmp_path, options, message):
    index = write_index(tmp_path, write_table(tmp_path, "prices", "regression"))
    with pytest.raises(InputError, match=message):
        glassgap.study(index, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_study_in_which_no_model_finishes_fails_without_blaming_the_input(tmp_path, in_process):
    class Broken(DummyClassifier):
        def fit(self, X, y):
            raise MemoryError

    index = write_index(tmp_path, write_table(tmp_path, "loans", "binary"))
    broken = [glassgap.CustomModel("broken", Broken(), "black")]
    with pytest.raises(GlassgapError, match="loans: No model could be scored") as caught:
        glassgap.study(index, **PROTOCOL | {"models": "broken"}, custom=broken, **RUNNING)
    assert not isinstance(caught.value, InputError)


def test_a_name_given_twice_is_refused_by_line(tmp_path):
    with pytest.raises(InputError, match="line 3: is a duplicate of line 2"):
        read_index(write_index(tmp_path, "a,a.csv,y", "a,b.csv,y"))


def test_the_index_says_how_to_read_a_table(tmp_path):
    frame = pd.DataFrame(
        {"zone": [1, 2, 3] * 10, "age": [-9, 20, 35, 41, 58] * 6, "b": [0, 1] * 15, "y": [0, 1, 1] * 10}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    header = "name,file,target,positive,categorical,drop,missing_codes,missing"
    (listing,) = read_index(write_index(tmp_path, "t,t.csv,y,1,zone;b,b,age=-9,20", header=header))
    dataset = listing.load()
    assert dataset.features.dtypes.astype(str).to_dict() == {"zone": "category", "age": "float64"}
    assert (dataset.features["age"].isna().sum(), dataset.classes[1]) == (6, "1")
