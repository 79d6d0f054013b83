"""Cells that are easy to read, and easy to take for something else."""

import numpy as np
import pandas as pd
import pytest

from glassgap import InputError, read_table
from glassgap.tables.for_scoring import read_features
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions, Roles
from glassgap.tables.typing.cleaning import Cleaning


def learnt(cells, name="x", **options):
    frame = pd.DataFrame(
        {name: cells, "other": np.linspace(0, 1, len(cells)), "y": np.arange(len(cells)) % 2}
    )
    return load_dataset(frame, "y", ReadOptions.from_keywords(**options))


def checks(dataset, name="x"):
    return [check["kind"] for check in dataset.reading["checks"] if check["column"] == name]


def scored(dataset, cells, name="x"):
    rules = {feature: rule for feature, rule in dataset.cleaning.items() if rule.column == name}
    return read_features(pd.DataFrame({name: cells}), rules)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("closing_line", [4, 9])
@pytest.mark.parametrize("row", ['",1.5,0', '1.5,",0', '1.5,0,"'])
def test_two_stray_quotes_do_not_swallow_rows(row, closing_line, separator, saved):
    lines = ["a,b,c", *[row.replace('"', "red")] * 10]
    lines[2] = lines[closing_line - 1] = row
    with pytest.raises(InputError, match=f"lines 3 and {closing_line}"):
        read_table(saved("\n".join(lines).replace(",", separator)))


def test_ditto_marks_on_two_lines_of_words_are_refused(saved):
    with pytest.raises(InputError, match="lines 3 and 4"):
        read_table(saved('shade,paid\nred,no\n",yes\n",no\nblue,yes\n'))


def test_an_address_of_two_lines_is_one_cell_with_a_note(saved):
    frame = read_table(saved('x,address,y\n1,"1 Main St, Apt 2\nSalem, OR",0\n2,Bonn,1\n'))
    assert len(frame) == 2
    assert "from line 2" in frame.attrs["notes"][0]


@pytest.mark.parametrize("units", ["-,-,-", "years,-,text", "[-],kg,–", "--,--,", "(years),(-),(0/1)"])
def test_a_row_of_units_with_dashes_is_not_data(units, saved):
    assert read_table(saved(f"a,b,c\n{units}\n1,2,x\n3,4,y\n"))["a"].tolist() == [1, 3]


def test_a_first_row_of_dashes_is_data_where_dashes_mark_gaps(saved):
    assert len(read_table(saved("a,b\n-,-\n1,-\n3,4\n"))) == 3


def test_labels_groups_and_classes_that_are_equal_as_numbers_stay_apart(saved):
    codes = ["250.1", "250.10", "401.9", "401.90", "250", "250.0"]
    path = saved("code,x,y\n" + "".join(f"{code},{n}.5,{n % 2}\n" for n, code in enumerate(codes * 3)))
    dataset = load_dataset(path, "y", ReadOptions(categorical=("CODE",)))
    assert dataset.features["code"].tolist() == codes * 3
    assert read_features(path, dataset.cleaning)["code"].tolist() == codes * 3
    assert "Store it as text" in scored(dataset, [250.1], "code").attrs["notes"][0]
    assert len(set(load_dataset(path, "y", roles=Roles(group="code")).by_row["group"])) == 6
    assert sorted(load_dataset(path, "code").classes) == sorted(codes)


@pytest.mark.parametrize(
    ("forms", "learnable"),
    [
        (
            [[True, False], ["TRUE", "false"], [1, 0], ["1.0", "0.0"], pd.Categorical([1, 0]), ["Yes", "No"]],
            6,
        ),
        ([["1", "2", "many"], ["1.0", "2.0", "many"], [1.0, 2.0, "many"]], 3),
        ([["true", "false", "unknown"], ["1", "0", "unknown"], ["t", "f", "unknown"]], 1),
        ([["007", "012"], ["7.0", "12.0"], [7, 12]], 1),
        ([["caf\xe9", "tea"], ["cafe\u0301", "tea"], ["CAFE\u0301", "tea"]], 3),
        ([pd.Categorical([0.1, 2.5]), pd.Categorical(np.float32([0.1, 2.5])), ["0.10", "2.50"]], 2),
    ],
    ids=["booleans", "whole numbers", "booleans or unknown", "codes", "accents", "single precision"],
)
def test_a_value_scores_alike_in_each_of_its_spellings(forms, learnable):
    for training in forms[:learnable]:
        dataset = learnt(training)
        for form in forms:
            assert scored(dataset, form)["x"].tolist() == dataset.features["x"].tolist(), (training, form)


@pytest.mark.parametrize("cells", [["1", "1.0", "many", "many"], ["true", "1", "FALSE", "0"]])
def test_spellings_of_one_label_in_one_column_are_merged(cells):
    assert learnt(cells).features["x"].value_counts().tolist() == [2, 2]


def test_a_rule_of_the_first_release_gains_no_spellings():
    rule = Cleaning("x", "categorical", levels=("False", "True", "caf\xe9"))
    assert rule.apply(pd.Series(["1", "cafe\u0301", "TRUE"])).tolist() == ["1", "cafe\u0301", "True"]


@pytest.mark.parametrize(
    ("limit", "number", "side"),
    [
        (">60", 60, "above"),
        ("≥ 60", 60, "above"),
        ("90+", 90, "above"),
        ("<0,5", 0.5, "below"),
        ("<=5", 5, "below"),
    ],
)
@pytest.mark.parametrize("rows", [2, 100])
def test_a_limit_of_detection_is_a_number_with_a_mark(limit, number, side, rows):
    cells = [*map(str, range(20, 40)), None, *[limit] * rows]
    dataset = learnt(cells)
    features = dataset.features.drop(columns="other")
    assert features.iloc[[0, -1]].to_dict("list") == {"x": [20, number], f"x ({side} limit)": [0, 1]}
    assert "limit" in checks(dataset)
    pd.testing.assert_frame_equal(scored(dataset, cells), features)


def test_a_measurement_that_words_turn_into_labels_gets_a_check():
    assert checks(learnt([*map(str, range(20)), *["below limit"] * 40])) == ["numbers_as_labels"]


@pytest.mark.parametrize(
    ("name", "first", "last", "is_checked"),
    [("x", 1930, 2005, True), ("DOB", 1935, 1960, True), ("x", 2020, 2060, True), ("x", 1995, 2020, False)],
)
@pytest.mark.parametrize("layout", ["%d/%m/%y", "%d-%b-%y"])
def test_two_digit_years_stay_together_and_a_guess_gets_a_check(name, first, last, is_checked, layout):
    dates = pd.date_range(f"{first}-01-20", f"{last}-12-20", periods=200).normalize()
    dataset = learnt(dates.strftime(layout), name)
    assert dataset.features[f"{name} (year)"].tolist() == dates.year.tolist()
    assert checks(dataset, name) == ["two_digit_years"] * is_checked
    assert scored(dataset, dates.strftime(layout)[:1], name)[f"{name} (year)"][0] == first


def test_a_model_that_learnt_full_years_knows_the_century_of_short_ones():
    assert scored(learnt(["1940-01-02", "1990-01-03"]), ["23/11/46"])["x (year)"][0] == 1946


@pytest.mark.parametrize(
    ("layout", "stand_in"),
    [("%Y-%m-%d", "9999-12-31"), ("%Y-%m-%d", "1900-01-01"), ("%Y-%m-%d", "0001-01-01"),
     ("%Y%m%d", "99991231"), ("%d/%m/%Y", "01/01/1970"),
     ("%Y-%m-%d %H:%M:%S", "2999-12-31 23:59:59"), ("%m/%d/%Y", "12/30/1899")],
)  # fmt: skip
def test_a_stand_in_date_is_missing_in_training_and_in_scoring(layout, stand_in):
    cells = [*pd.date_range("2015-01-20", periods=30, freq="47D").strftime(layout), stand_in]
    dataset = learnt(cells)
    assert checks(dataset) == ["stand_in_date"]
    for features in (dataset.features, scored(dataset, cells)):
        assert features["x (year)"].isna().tolist() == [False] * 30 + [True]


def test_a_usual_stand_in_among_real_dates_is_kept_and_checked_only_if_common():
    births = list(pd.date_range("1950-01-20", periods=100, freq="147D").strftime("%Y-%m-%d"))
    assert checks(learnt([*births, "1970-01-01"])) == []
    spiked = learnt([*births, *["1970-01-01"] * 20])
    assert (checks(spiked), spiked.features["x (year)"].hasnans) == (["stand_in_date"], False)
    assert checks(learnt([*births, *["2500-06-30"] * 2])) == ["stand_in_date"]
    assert checks(learnt([f"{year}-01-01" for year in range(1900, 2000, 10)])) == []


def test_numbers_that_may_be_a_spreadsheets_dates_get_a_note():
    assert "spreadsheet dates" in learnt([43831, 44001, 44712]).reading["notes"][-1]


def test_a_date_of_zeros_is_missing():
    assert learnt([20240131, 0, 99999999, 20230131], "date").features["date (year)"].count() == 2
    assert read_table(pd.DataFrame({"x": ["2024-01-31", "0000-00-00"]}))["x"].isna().tolist() == [False, True]


@pytest.mark.parametrize(("name", "is_used"), [("ContractNr_Digit", False), ("acct_no", False), ("x", True)])
def test_long_numbers_that_all_differ_are_left_out_or_get_a_check(name, is_used):
    dataset = learnt(np.random.default_rng(0).integers(10**9, 2 * 10**9, 100), name)
    assert (name in dataset.features, checks(dataset, name)) == (is_used, ["identifier"] * is_used)


def test_durations_in_text_are_days_and_times_of_day_are_not():
    dataset = learnt(["36:00:00", "6:00", "2 days, 12:00:00", "-1 days +18:00:00", "-12:00"])
    assert dataset.features["x"].tolist() == [1.5, 0.25, 2.5, -0.25, -0.5]
    assert scored(dataset, ["06:00:00", "0 days 12:00:00"])["x"].tolist() == [0.25, 0.5]
    assert "x (hour)" in learnt(["06:00:00", "23:00:00"]).features


def test_scoring_says_when_it_falls_back_on_the_order_of_training():
    dataset = learnt(["13/01/2024", "14/02/2023"])
    features = scored(dataset, ["01/02/2024"])
    assert features["x (month)"][0] == 2
    assert "as in training, in the form 31/12/2024; --date-order" in features.attrs["notes"][0]
    assert scored(dataset, ["01/02/2024", "01/13/2024"]).attrs["notes"] == []
