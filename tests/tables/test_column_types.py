import numpy as np
import pandas as pd
import pytest

from glassgap import InputError, read_table


def read(cells, beside=None, **options):
    frame = pd.DataFrame({"x": cells} | ({"other": beside} if beside else {}), dtype="str")
    return read_table(frame, **options)["x"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "-2", ",25"], [1.5, -2, 0.25]),
        (["1,234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\xa0234,5", "7"], [1234.5, 7]),
        (["1'234.5", "7"], [1234.5, 7]),
        (["8.90%", "12 %"], [8.9, 12]),
        (["$1,234", "-$5", "($20)"], [1234, -5, -20]),
        (["12,50 €", "3,00- €"], [12.5, -3]),
        (["−2.5", "+1e3", "3504."], [-2.5, 1000, 3504]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["007.5", "010"], [7.5, 10]),
        ([f"{n}.5 kg" for n in range(12)], np.arange(12) + 0.5),
        (["1", "?", "NA", "#N/A", "null", ".", " ", "None", "-"], [1] + [np.nan] * 8),
    ],
)
def test_numbers_in_every_form(cells, numbers):
    np.testing.assert_array_equal(read(cells), numbers)


@pytest.mark.parametrize(
    "cells", [["007", "012", "450"], ["735-739", "715-719"], ["0", "1", "3+"], ["12345678901234567", "1"]]
)
def test_codes_stay_as_they_are(cells):
    assert read(cells).tolist() == cells


def test_amounts_padded_to_a_fixed_width_are_numbers():
    assert read([f"{n:05d}" for n in [0] * 10 + list(range(60))]).max() == 59


def test_an_ambiguous_number_is_settled_by_another_column_or_the_option():
    with pytest.raises(InputError, match=r"'1,234' in data row 2 may be 1234 or 1\.234\. Give --decimal"):
        read(["5", "1,234"])
    assert (
        read(["5", "1,234"], ["0.5", "1"]).tolist() == read(["5", "1,234"], decimal=".").tolist() == [5, 1234]
    )
    assert (
        read(["5", "1,234"], ["0,5", "1"]).tolist()
        == read(["5", "1,234"], decimal=",").tolist()
        == [5, 1.234]
    )


@pytest.mark.parametrize(
    "text", ["x;y\n1.234;a\n2.345;b\n", "x\ty\n1.234\ta\n567\tb\n", "x,y\n1.250,a\n567,b\n"]
)
def test_a_point_that_may_group_thousands_is_refused_unless_dropped(text, saved):
    with pytest.raises(InputError, match="ambiguous"):
        read_table(saved(text))
    assert list(read_table(saved(text), drop="x")) == ["y"]


@pytest.mark.parametrize("stray", ["<5", "1O0", "2,5"])
def test_a_stray_value_among_numbers_is_refused_with_its_row(stray):
    cells = [f"{n}.5" for n in range(20)] + [stray]
    with pytest.raises(InputError, match=f"'{stray}' .first in data row 21.*--missing"):
        read(cells)
    assert read(cells, missing={"x": stray}).isna().sum() == 1
    assert read(cells, categorical="x").dtype == "category"


def test_a_word_among_numbers_is_missing_and_reported():
    frame = read_table(pd.DataFrame({"x": [*range(20), "refused"]}))
    assert frame["x"].isna().tolist() == [False] * 20 + [True]
    assert "'refused'" in frame.attrs["notes"][-1]


@pytest.mark.parametrize("cells", [["$5", "€6"], ["0.5", "60%"]])
def test_mixed_units_are_reported(cells):
    assert "mixes" in read_table(pd.DataFrame({"x": cells})).attrs["notes"][-1]


@pytest.mark.parametrize(
    "layout",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d%b%Y:%H:%M:%S",
     "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S+01:00", "%Y-%m-%d %I:%M %p", "%a, %d %b %Y", "%Y%m%d"],
)  # fmt: skip
def test_dates_in_every_form(layout):
    dates = pd.date_range("2023-01-02", periods=12, freq="17D")
    assert read(dates.strftime(layout)).tolist() == dates.tolist()


def test_an_ambiguous_date_is_settled_by_another_column_or_the_option():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"day or the month first\. Give --date-order"):
        read(cells)
    assert read(cells, date_order="dmy").dt.month.tolist() == [2, 4]
    assert read(cells, ["12/31/2024", ""]).dt.month.tolist() == [1, 3]


@pytest.mark.parametrize("odd", ["31/02/2024", "01/31/2024"])
def test_a_date_that_does_not_fit_the_others_is_refused(odd):
    with pytest.raises(InputError, match=f"'{odd}' in data row 11"):
        read([f"{day}/01/2024" for day in range(13, 23)] + [odd])


def test_times_of_day_are_not_taken_for_dates():
    assert read(["18.00.00", "10.10.00", "00.00.00"]).dt.hour.tolist() == [18, 10, 0]


def test_letter_case_is_merged_into_the_commonest_spelling():
    assert read(["Yes", "yes ", "YES", "Yes", "No"]).tolist() == ["Yes"] * 4 + ["No"]


@pytest.mark.parametrize(("other", "levels"), [("CAFE\u0301", 2), ("\uff43af\xe9", 3)])
def test_encodings_of_an_accent_are_one_label_and_other_look_alikes_get_a_note(other, levels):
    table = read_table(pd.DataFrame({"x": ["caf\xe9", other, "tea"]}))
    assert table["x"].nunique() == levels
    assert any("look alike" in note and "'x'" in note for note in table.attrs["notes"]) == (levels == 3)


@pytest.mark.parametrize(
    ("cells", "beside", "missing"),
    [
        (["NA", "Paved", "None", "Gravel"], ["1", "", "2", "3"], 0),
        (["NA", "Paved", "None", "Gravel"], ["1", "NA", "2", "3"], 1),
        (["NA", "EU", "AS", "EU"], ["1", "NA", "2", "3"], 0),
        (["NA", "yes", "no", "no"], ["1", "", "2", "3"], 1),
        (["none", "yes", "yes", "none"], ["1", "4", "2", "3"], 0),
        (["-", "+", "+", "-"], ["1", "-", "2", "3"], 0),
    ],
)
def test_na_and_none_are_labels_unless_the_table_uses_them_for_missing(cells, beside, missing):
    assert read(cells, beside).isna().sum() == missing


def test_missing_codes_apply_to_one_column_or_to_all():
    frame = pd.DataFrame({"a=b": [-200.0, 1], "c": ["-200,0", "2,5"], "d": ["<=0", "n.k."]})
    assert read_table(frame, missing="a=b=-200").isna().sum().tolist() == [1, 0, 0]
    assert read_table(frame, missing=[-200, "<=0", "N.K."]).isna().sum().tolist() == [1, 1, 2]
    with pytest.raises(InputError, match="'e' is not a column"):
        read_table(frame, missing="e=1")
