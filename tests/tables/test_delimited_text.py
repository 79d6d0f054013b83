import bz2
import gzip
import io
import zipfile

import pandas as pd
import pytest

from glassgap import InputError, read_table
from glassgap.tables.formats import limits

CLEAN = "rate,city,paid\n1.5,Köln,yes\n2.25,Bonn,no\n10.5,Köln,no\n"


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces under a title of three words": "Our loan book\n" + CLEAN.replace(",", "  "),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "titles": "Loan book,,\n# Exported: 2024-01-31\n\n" + CLEAN,
    "group names above the header": "Loan,Loan,Outcome\n" + CLEAN,
    "units": CLEAN.replace("paid\n", "paid\n%,,\n"),
    "total": CLEAN + "Total,14.25,\n",
    "remark": CLEAN + "\nSource: our own books\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("10.5", "rate,city,paid\n10.5"),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,\n"),
    "stray spaces and case": CLEAN.replace("city", " city ").replace("Köln,no", "köln ,no"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zip": zipped(README="About", table=CLEAN),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_mess_gives_the_clean_table(form, saved):
    expected = pd.DataFrame(
        {
            "rate": [1.5, 2.25, 10.5],
            "city": pd.Categorical(["Köln", "Bonn", "Köln"]),
            "paid": pd.Categorical(["yes", "no", "no"]),
        }
    )
    pd.testing.assert_frame_equal(read_table(saved(FORMS[form], "any.name")), expected)


def test_every_guess_is_listed(saved):
    notes = " ".join(read_table(saved("Prüfung\nx;y\n1,5;?\n2,5;3\n".encode("cp1252"))).attrs["notes"])
    for guess in ("Windows-1252", "semicolon", "'Prüfung'", "decimal mark in 'x'", "'?' was read as missing"):
        assert guess in notes


def test_the_whole_file_decides_its_encoding_unless_one_is_given(saved):
    late_accent = "x,city\n" + "1,Bonn\n" * 40_000 + "2,Köln\n"
    assert read_table(saved(late_accent.encode("cp1252")))["city"].iloc[-1] == "Köln"
    assert read_table(saved("x,city\n1,Пермь\n".encode("cp1251")), encoding="cp1251")["city"][0] == "Пермь"


def test_a_file_without_a_header_keeps_its_first_row(saved):
    frame = read_table(saved("1,a\n2,b\n3,a\n"))
    assert frame.to_dict("list") == {"column 1": [1, 2, 3], "column 2": ["a", "b", "a"]}
    assert len(read_table(saved("a,b\nc,d\n"), no_header=True)) == 2


def test_any_name_works_and_repeated_names_are_numbered(saved):
    frame = read_table(saved('a[0]<1,"x,y",größe,größe,\n1,2,3,4,5\n'))
    assert list(frame) == ["a[0]<1", "x,y", "größe", "größe (2)", "column 5"]


def test_a_row_that_starts_with_a_spreadsheet_error_is_no_comment(saved):
    assert len(read_table(saved("#N/A 2\n#N/A 3\n1.5 4\n"))) == 3


def test_quoted_cells_may_hold_line_ends_and_separators(saved):
    assert read_table(saved('x,note\n1,"a,\nb"\n2,"say ""c"""\n'))["note"].tolist() == ["a,\nb", 'say "c"']


def test_row_names_as_r_writes_them_do_not_shift_the_columns(saved):
    assert read_table(saved('"x" "y"\n"1" 5 7\n"2" 6 8\n'))["y"].tolist() == [7, 8]


def test_a_marker_far_down_a_column_of_decimals_is_still_missing(saved):
    values = read_table(saved("x,y\n" + "0.5,a\n" * 900 + "NA,b\n"))["x"]
    assert (values.dtype, values.isna().sum()) == (float, 1)


REFUSALS = {
    "empty": (b"", "is empty"),
    "blank": (b" \n\n", "is empty"),
    "header only": ("a,b\n", "no rows"),
    "binary": (bytes(range(256)) * 4, "binary"),
    "nul": (CLEAN * 3 + "1,a\0,b\n", "NUL byte on line 13"),
    "json": ('[{"a": 1}]', "JSON"),
    "long row": (CLEAN.replace("Bonn", "Bonn,DE"), "line 3 has 4 cells, not 3"),
    "short row": ("Title\n\n" + CLEAN.replace("Bonn,", ""), "line 5 has 2 cells, not 3"),
    "cut off": (CLEAN + "3.5,Bo", "line 5.*cut off"),
    "open quote": (CLEAN.replace("Bonn", '"Bonn'), "quote that opens on line 3"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "cut off"),
    "cut zip": (zipped(table=CLEAN)[:-30], "cut off"),
    "two tables": (zipped(one=CLEAN, two=CLEAN), "--sheet"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_names_the_file_and_the_cause(fault, saved):
    content, cause = REFUSALS[fault]
    with pytest.raises(InputError, match=f"^loans.csv: .*{cause}"):
        read_table(saved(content))


def test_a_missing_file_gets_the_nearest_name(saved):
    with pytest.raises(InputError, match=r"no file .*loan\.csv\. Did you mean 'loans\.csv'"):
        read_table(saved(CLEAN).with_name("loan.csv"))


@pytest.mark.parametrize(
    ("limit", "value", "content", "cause"),
    [
        ("MAX_COLUMNS", 2, CLEAN, "3 columns, and the limit is 2"),
        ("MAX_CELLS", 10, CLEAN, "limit is 10 cells"),
        ("MAX_BYTES", 5000, gzip.compress(b"1,2\n" * 10_000), "unpacked"),
        ("MAX_BYTES", 5000, zipped(table="1,2\n" * 10_000), "unpacked"),
    ],
    ids=["columns", "cells", "gzip", "zip"],
)
def test_tables_beyond_the_limits_are_refused(limit, value, content, cause, saved, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read_table(saved(content))
