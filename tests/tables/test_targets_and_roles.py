import numpy as np
import pandas as pd
import pytest

from glassgap import InputError
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions, Roles


def load(y, **options):
    frame = pd.DataFrame({"x": np.linspace(0, 0.9, len(y)), "y": y})
    return load_dataset(frame, "y", ReadOptions.from_keywords(**options))


def with_role(role, values):
    frame = pd.DataFrame({"x": [0.1, 0.2, 0.3, 0.4, 0.5], "y": [None, 0, 1, 0, 1], "r": [None, *values]})
    return load_dataset(frame, "y", roles=Roles(**{role: "R"}))


@pytest.mark.parametrize(
    ("y", "options", "task", "classes", "codes"),
    [
        (["bad", "good", "Good ", "good"], {}, "binary", ("good", "bad"), [1, 0, 0, 0]),
        ([True, False], {}, "binary", ("False", "True"), [1, 0]),
        ([2.0, 4.0, 4.0], {"positive": "4.0"}, "binary", ("2", "4"), [0, 1, 1]),
        (["+", "-", "+"], {}, "binary", ("+", "-"), [0, 1, 0]),
        (["a", "b", "c"], {"task": "binary", "positive": "B"}, "binary", ("not b", "b"), [0, 1, 0]),
        ([10, 2, 1] * 2, {}, "multiclass", ("1", "2", "10"), [2, 1, 0] * 2),
        ([10, 2, 1] * 2, {"task": "regression"}, "regression", (), [10, 2, 1] * 2),
        (["8.5%", "9%", "10%"], {}, "regression", (), [8.5, 9, 10]),
        (pd.Categorical([1, 2, 3]), {"task": "regression"}, "regression", (), [1, 2, 3]),
    ],
)
def test_the_task_and_the_classes_are_inferred_or_given(y, options, task, classes, codes):
    dataset = load(y, **options)
    assert (dataset.task.name, dataset.classes, dataset.target.tolist()) == (task, classes, codes)
    assert f"The task is {task}" in dataset.reading["notes"][0]


@pytest.mark.parametrize(
    ("no", "yes"),
    [(0, 1), (0.0, 1.0), ("0.0", "1.0"), (False, True), ("FALSE", "true"), ("No", "YES"), ("n", "Y")],
)
@pytest.mark.parametrize("stored", [list, pd.Categorical])
@pytest.mark.parametrize("events", [1, 4])
def test_the_class_that_says_yes_is_positive_however_common(no, yes, stored, events):
    dataset = load(stored([yes] * events + [no] * (5 - events)))
    assert dataset.target.tolist() == [1] * events + [0] * (5 - events)


def test_the_code_1_is_positive_under_its_value_label(tmp_path):
    frame = pd.DataFrame({"x": [0.1, 0.2, 0.3], "y": [1, 1, 0]})
    frame.to_stata(tmp_path / "t.dta", value_labels={"y": {0: "well", 1: "ill"}}, write_index=False)
    assert load_dataset(tmp_path / "t.dta", "y").classes == ("well", "ill")


def test_the_rarer_class_is_counted_by_weight():
    frame = pd.DataFrame({"x": [0.1, 0.2, 0.3], "y": ["bad", "bad", "good"], "w": [1, 1, 20]})
    assert load_dataset(frame, "y").classes == ("bad", "good")
    assert load_dataset(frame, "y", roles=Roles(weight="w")).classes == ("good", "bad")


def test_rows_with_no_target_are_dropped_and_counted():
    dataset = load(["good", None, "NA", "bad", "?", "bad"])
    assert (dataset.row_numbers.tolist(), dataset.reading["rows"]) == ([1, 4, 6], 6)
    assert "Dropped 3 rows" in dataset.reading["notes"][1]


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (["yes", "YES", None], {}, "only one class"),
        ([None, None], {}, "missing in every row"),
        (list("abcdefgh"), {}, "too many for classes"),
        (["2024-01-01", "2024-01-02"], {}, "holds dates"),
        (list("abc"), {"task": "binary"}, "3 values, not two"),
        (list("abc"), {"positive": "a"}, "--task binary"),
        (list("ab"), {"task": "regression"}, "needs numbers"),
        (["good", "bad"], {"positive": "badd"}, "Did you mean 'bad'"),
        (list("ab"), {"drop": "x"}, "No column is left"),
        (list("ab"), {"drop": "y"}, "names the target"),
    ],
)
def test_a_target_that_cannot_be_learnt_is_refused(y, options, cause):
    with pytest.raises(InputError, match=cause):
        load(y, **options)


def test_an_unknown_target_gets_the_nearest_name(saved):
    with pytest.raises(InputError) as refusal:
        load_dataset(saved("x,default\n1,a\n2,b\n"), "defualt")
    assert str(refusal.value) == "Target 'defualt' is not a column of loans.csv. Did you mean 'default'?"


def test_a_target_may_be_given_as_values():
    frame = pd.DataFrame({"x": [0.1, 0.2, 0.3], "y": [0, 1, 0]}, index=[5, 3, 4])
    assert load_dataset(frame[["x"]].to_numpy(), ["a", "b", "a"]).target.tolist() == [0, 1, 0]
    assert list(load_dataset(frame, frame["y"]).features) == ["x"]
    with pytest.raises(InputError, match="index differs"):
        load_dataset(frame[["x"]], frame["y"].sort_index())
    with pytest.raises(InputError, match="one value for each row"):
        load_dataset(frame, [0, 1])


@pytest.mark.parametrize(
    ("role", "values", "expected"),
    [
        ("group", ["07", "7", "07", "b"], [0, 1, 0, 2]),
        ("time", ["02/01/1970", "01/01/1970", "13/01/1970", "02/01/1970"], [86400, 0, 12 * 86400, 86400]),
        ("time", ["01", "02", "10", "03"], [1, 2, 10, 3]),
        ("time", ["2023Q4", "2024-Q1", "2024Q2", "2023Q4"], [202304, 202401, 202402, 202304]),
        ("test_column", ["Train", "TEST", "validation", "train"], [False, True, False, False]),
        ("test_column", ["dev", "validation", "dev", "dev"], [False, True, False, False]),
        ("test_column", [0, 1, 1, 0], [False, True, True, False]),
        ("weight", ["1,5", "2", "1", "1"], [1.5, 2, 1, 1]),
        ("incumbent", [700, 640, 710, 580], [700, 640, 710, 580]),
    ],
)
def test_a_role_is_read_for_the_rows_with_a_target_and_is_no_feature(role, values, expected):
    dataset = with_role(role, values)
    assert dataset.by_row[role].tolist() == expected
    assert (list(dataset.features), getattr(dataset.roles, role)) == (["x"], "r")


@pytest.mark.parametrize(
    ("role", "values", "cause"),
    [
        ("group", ["a", None, "b", "b"], "--group r has no usable value in 1 row, first in data row 3"),
        ("group", ["a"] * 4, "every row in one group"),
        ("time", ["early", "late"] * 2, "numbers, dates or periods"),
        ("time", [2020] * 4, "same time"),
        ("test_column", ["A", "B"] * 2, "does not say whether"),
        ("test_column", ["test"] * 4, "one sample"),
        ("weight", [1, 0, -1, 2], "zero or negative in 2 rows, first in data row 3"),
        ("weight", [1, np.inf, 1, 2], "no usable value"),
        ("incumbent", ["AA", "B"] * 2, "must hold numbers"),
    ],
)
def test_a_bad_role_column_is_refused(role, values, cause):
    with pytest.raises(InputError, match=cause):
        with_role(role, values)


@pytest.mark.parametrize(
    ("name", "cause"), [("y", "names the target"), ("z", "--weight 'z' is not a column")]
)
def test_a_role_must_name_another_column(name, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(pd.DataFrame({"x": [1, 2], "y": [1, 2]}), "y", roles=Roles(weight=name))
