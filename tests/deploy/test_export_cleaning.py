"""The exports read raw cells as the reader does."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from deploy.export_engines import ENGINES, echo_model, in_duckdb, in_python, in_sqlite

from glassgap.core.errors import InputError
from glassgap.deploy.sql.query import to_sql
from glassgap.tables.typing.cleaning import DATE_PARTS, Cleaning

MISSING, UNSEEN = -1, 0
RUSSIAN = "съешь же ещё этих мягких французских булок да выпей чаю"


def numeric(**rules):
    return Cleaning("x", "numeric", missing=("?", "n/a"), **rules)


def categorical(*levels, **rules):
    return Cleaning("x", "categorical", missing=("?", "n/a"), levels=levels, **rules)


def date(part, *layouts):
    return Cleaning("x", "date", missing=("?",), date_formats=layouts, part=part)


def cases(rule, expected):
    return rule, list(expected), list(expected.values())


GERMAN = numeric(decimal=",", thousands=".")
READ = {
    "plain": cases(numeric(), {" 1.5\t": 1.5, "\xa0+2\r\n": 2, ".5": 0.5, "3504.": 3504, "−1E-2": -0.01}),
    "absent": cases(numeric(), dict.fromkeys([None, "", " ", "?", " N/A", "-Inf", "1e999"], MISSING)),
    "percent": cases(numeric(symbols=("%",)), {"8.90%": 8.9, "12 %": 12, "3": 3}),
    "units": cases(numeric(symbols=("months",)), {"36 months": 36, " 60months": 60}),
    "money": cases(
        numeric(symbols=("$",), thousands=",", accounting=True),
        {"$1,234.50": 1234.5, "($ 20 )": -20, "- $5": -5, "7-": -7, "12,34,567": 1234567},
    ),
    "decimal comma": cases(GERMAN, {"1.234,5": 1234.5, "1.234": 1234, "0,75": 0.75, "-2.000.000": -2e6}),
    "spaces between thousands": cases(numeric(decimal=",", thousands=" "), {"1 234,5": 1234.5}),
    "stored numbers ignore the marks": cases(GERMAN, {1.234: 1.234, np.inf: MISSING, np.nan: MISSING}),
    "codes": cases(numeric(missing_numbers=(-200.0,)), {"-200": MISSING, "-200.0": MISSING, "200": 200}),
    "stored codes": cases(numeric(missing_numbers=(999.0,)), {999: MISSING, 998: 998}),
    "case and blanks": cases(
        categorical("No", "yes"), {"yes ": 2, " YES": 2, "no": 1, "true": UNSEEN, "?": MISSING, None: MISSING}
    ),
    "other alphabets": cases(
        categorical("École", "οδός", "İzmir", RUSSIAN),
        {"ÉCOLE": 1, "école": 1, "Ecole": UNSEEN, "ΟΔΌΣ": 2, "οδός": 2, "İzmir": 3, RUSSIAN.upper(): 4},
    ),
    "numbers as levels": cases(
        categorical("1", "2.5", from_numbers=True, missing_numbers=(9.0,)),
        {"1.0": 1, "01": 1, "2.50": 2, "3": UNSEEN, "a": UNSEEN, "9": MISSING},
    ),
    "stored numbers as levels": cases(
        categorical("007", "12", "A"), {7.0: 1, 12.0: 2, 3.0: UNSEEN, np.nan: MISSING}
    ),
    "padded codes": cases(categorical("007", "12"), {"007": 1, "7": 1, "07": UNSEEN, "12.0": UNSEEN}),
    "value labels": cases(
        categorical("Domestic", "Foreign", from_numbers=True, labels={"0": "Domestic", "1": "Foreign"}),
        {"0": 1, "1.0": 2, "foreign": 2, "2": UNSEEN},
    ),
    "booleans": cases(categorical("False", "True"), {True: 2, False: 1}),
    "day first": cases(
        date("month", "%d/%m/%Y"), {"10/03/2004": 3, "1/2/2020": 2, "2021-11-05": 11, "?": MISSING}
    ),
    "several forms": cases(
        date("year", "%m/%d/%y", "%m/%d/%Y", "%Y%m%d"),
        {"1/2/68": 2068, "1/2/69": 1969, "1/2/2001": 2001, "20240229": 2024},
    ),
    "month names": cases(
        date("month", "%b-%Y", "%B %d, %Y", "%d%b%Y"), {"Oct-2011": 10, "August 5, 2020": 8, "01SEP1999": 9}
    ),
    "hours": cases(
        date("hour", "%m/%d/%Y %I:%M %p", "%H.%M.%S"),
        {"1/2/2020 12:30 AM": 0, "1/2/2020 1:05 pm": 13, "18.00.00": 18, "2020-01-02": 0}
        | {"2020-01-02T07:08:09.5Z": 7, "2020-01-02 23:08 +01:00": 23},
    ),
    "times that start like ISO": cases(
        date("minute", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %H.%M"),
        {"2020-01-02 01:05 PM": 5, "2020-01-02 18.07": 7, "2020-01-02 23:08 +01:00": 8},
    ),
    "stored dates": cases(date("day"), {datetime.date(2024, 2, 29): 29, None: MISSING}),
}
REFUSED = {
    "numbers": (numeric(), ["abc", "735-739", "1.2.3", "1..2", "e5", "1e", "--1", "+", "1,5", "8%", "1 2"]),
    "misplaced separators": (GERMAN, ["1.5", "0.123", "1,234.5", "1.2345"]),
    "dates": (
        date("year", "%d/%m/%Y"),
        ["31/02/2020", "29/02/1900", "1/13/2020", "1/2/20", "soon", "1-2-2020"],
    ),
}


@pytest.mark.parametrize("case", READ)
def test_the_model_and_each_export_clean_a_cell_alike(case):
    rule, cells, expected = READ[case]
    model, frame = echo_model(rule), pd.DataFrame({"x": cells, "other": 1})
    assert model.predict(frame).tolist() == expected
    for engine in ENGINES:
        assert engine(model, frame)["prediction"].tolist() == pytest.approx(expected, abs=1e-9), engine


@pytest.mark.parametrize("case", REFUSED)
def test_a_cell_that_cannot_be_read_never_gets_a_prediction(case):
    rule, cells = REFUSED[case]
    model, frame = echo_model(rule), pd.DataFrame({"x": cells})
    assert in_sqlite(model, frame)["prediction"].tolist() == [None] * len(cells)
    assert in_duckdb(model, frame)["prediction"].tolist() == [None] * len(cells)
    for row in range(len(cells)):
        with pytest.raises(InputError):
            rule.apply(frame["x"][[row]])
        with pytest.raises(ValueError, match="Column 'x' holds"):
            in_python(model, frame.iloc[[row]])


@pytest.mark.parametrize("part", DATE_PARTS)
def test_each_part_of_a_date_matches_the_calendar(part):
    moments = pd.Series(pd.date_range("1899-12-01", "2101-03-01", periods=150).floor("s"))
    expected = moments.dt.day_of_week + 1 if part == "weekday" else getattr(moments.dt, part)
    model = echo_model(date(part, "%d.%m.%Y %H:%M:%S"))
    for column in (moments, moments.dt.strftime("%d.%m.%Y %H:%M:%S")):
        for engine in ENGINES:
            assert engine(model, pd.DataFrame({"x": column}))["prediction"].tolist() == expected.tolist()


def test_duckdb_may_have_loaded_yes_and_no_as_booleans():
    result = in_duckdb(echo_model(categorical("no", "yes")), pd.DataFrame({"x": [True, False]}))
    assert result["prediction"].tolist() == [2, 1]


def test_a_date_form_that_sql_cannot_read_is_named_in_the_header():
    rule = replace(date("year"), date_formats=("%Y/%j",))
    assert "This SQL cannot read the form %Y/%j" in to_sql(echo_model(rule).file)
    result = in_sqlite(echo_model(rule), pd.DataFrame({"x": ["2020/045", "2020-02-14"]}))
    assert result["prediction"].fillna(0).tolist() == [0, 2020]
