import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt

from glassgap import InputError, read_table
from glassgap.tables.loading import load_dataset

FRAME = pd.DataFrame(
    {
        "rate": [1.5, np.nan, 3.125],
        "zip": ["01234", "75001", "01234"],
        "opened": pd.to_datetime(["2024-01-02", "2024-03-04", None]).astype("datetime64[us]"),
    }
)
WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda path: FRAME.to_excel(path, index=False),
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "dta": lambda path: FRAME.to_stata(path, write_index=False),
    "sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, str(path)),
}
ARFF = (
    "% Comment\n@RELATION r\n@attribute 'a b' numeric\n@attribute c {'x, y', 2}\n@attribute d {0,1}\n@data\n"
)


def assert_is_frame(found):
    pd.testing.assert_frame_equal(found, FRAME.astype({"zip": "category"}))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_format_is_known_by_its_content_and_refused_if_cut_off(kind, tmp_path):
    path = tmp_path / f"table.{kind}"
    WRITERS[kind](path)
    path = path.rename(tmp_path / "table.csv")
    assert_is_frame(read_table(path))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"table\.csv: .*cut off"):
        read_table(path)


def test_the_sheet_that_holds_the_target_is_read(tmp_path):
    book, path = xlwt.Workbook(), tmp_path / "book.xls"
    sheets = {"Notes": [["a", "b", "c"], *[[1, 2, 3]] * 5], "Data": [["x", "y"], [1.234, "a"], ["2.5", "b"]]}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for (row, column), cell in np.ndenumerate(np.array(rows, dtype=object)):
            sheet.write(row, column, cell)
    book.save(path)
    assert load_dataset(path, "y").features["x"].tolist() == [1.234, 2.5]
    assert list(read_table(path, sheet=1)) == ["a", "b", "c"]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, sheet="Date")


@pytest.mark.parametrize("rows", ["1.234,'x, y',1\n?,2,0\n0,2,0\n", "{0 1.234, 2 1}\n{0 ?, 1 2}\n{1 2}\n"])
def test_dense_and_sparse_arff_agree(rows, saved):
    frame = read_table(saved(ARFF + rows))
    np.testing.assert_array_equal(frame["a b"], [1.234, np.nan, 0])
    assert frame[["c", "d"]].to_dict("list") == {"c": ["x, y", "2", "2"], "d": ["1", "0", "0"]}


def test_a_short_arff_row_is_refused_with_its_line(saved):
    with pytest.raises(InputError, match="line 8 has 2 values, not 3"):
        read_table(saved(ARFF + "1,2,1\n1,2\n"))


def test_value_labels_make_categories_unless_they_only_mark_the_ends_of_a_scale(tmp_path):
    frame, path = pd.DataFrame({"sex": [1.0, 2, 1, 2], "score": [1.0, 2, 3, 5]}), tmp_path / "survey.sav"
    labels = {"sex": {1: "female", 2: "male"}, "score": {1: "low", 5: "high"}}
    pyreadstat.write_sav(frame, str(path), variable_value_labels=labels)
    assert read_table(path).to_dict("list") == {"sex": ["female", "male"] * 2, "score": [1, 2, 3, 5]}
    assert read_table(path, categorical="score")["score"].tolist() == ["low", "2", "3", "high"]


def test_frames_are_read_and_left_unchanged():
    original = FRAME.set_axis([7, 7, 3])
    assert_is_frame(read_table(original))
    pd.testing.assert_frame_equal(original, FRAME.set_axis([7, 7, 3]))
    assert_is_frame(read_table(pl.from_pandas(FRAME)))
    # On a copy, because in pandas 3.0 this conversion overwrites its source's missing dates.
    assert_is_frame(read_table(FRAME.copy().convert_dtypes(dtype_backend="pyarrow")))
    assert_is_frame(read_table(FRAME.convert_dtypes()))
    assert_is_frame(read_table(FRAME.astype(object)))
    assert_is_frame(read_table(read_table(FRAME)))


def test_text_stored_as_python_objects_is_read():
    frame = pd.DataFrame({"x": ["1.5", None], "y": ["a", None]}, dtype=pd.StringDtype("python"))
    assert read_table(frame).iloc[0].tolist() == [1.5, "a"]


def test_arrays_get_numbered_columns_and_other_objects_are_refused():
    assert list(read_table(np.eye(2))) == ["column 1", "column 2"]
    with pytest.raises(InputError, match=r"shape \(3,\) is not a table"):
        read_table(np.zeros(3))
