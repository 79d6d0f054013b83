"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError

from glassgap.core.errors import InputError, did_you_mean
from glassgap.core.wording import quoted
from glassgap.tables.formats.layout import SAMPLE_ROWS, assemble, find_layout
from glassgap.tables.raw import RawTable, Request, Unread, tidy_name
from glassgap.tables.typing.cells import cell_text, is_number

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def open_workbook(data: bytes, request: Request, notes: list[str]) -> Unread:
    """A sheet is loaded as a full rectangle, so one far-away cell can cost all the memory."""
    shapes = [(0, 0)]
    if data.startswith(_ZIP):
        # Reading the workbook will say what the damage is.
        with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(io.BytesIO(data)) as archive:
            sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
            shapes += [_stated_shape(archive.open(name).read(4096)) for name in sheets]
    rows, columns = max(shapes, key=lambda shape: shape[0] * shape[1])
    return Unread(rows, columns, lambda: _read(data, request, notes))


def _stated_shape(start: bytes) -> tuple[int, int]:
    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start)
    if corner is None:
        return 0, 0
    return int(corner[2]), sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))


def _read(data: bytes, request: Request, notes: list[str]) -> RawTable:
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), request, notes)
        grid = sheet.to_python()
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise InputError(f"The file is cut off, damaged or no workbook ({error}). Save it again.") from error
    top = [[cell_text(cell).strip() for cell in row] for row in grid[:SAMPLE_ROWS]]
    layout = find_layout(top, request, notes)
    body = grid[layout.first_data_row :]
    columns = [pd.Series([row[position] for row in body], dtype=object) for position in range(layout.width)]
    table = assemble(layout.header, columns, request, notes)
    table.columns = {name: _narrowed(values.tolist()) for name, values in table.columns.items()}
    return table


def _narrowed(cells: Sequence[object]) -> pd.Series:
    if all(cell == "" or is_number(cell) for cell in cells):
        return pd.Series([None if cell == "" else cell for cell in cells], dtype=float)
    return pd.Series(cells, dtype=object)


def _choose_sheet(workbook: CalamineWorkbook, request: Request, notes: list[str]) -> CalamineSheet:
    names, asked = workbook.sheet_names, request.options.sheet
    if asked is not None:
        known = {str(number): name for number, name in enumerate(names, 1)}
        known |= {name.strip().casefold(): name for name in names}
        if asked.strip().casefold() not in known:
            raise InputError(f"The workbook has no sheet {asked!r}. {did_you_mean(asked, names)}")
        return workbook.get_sheet_by_name(known[asked.strip().casefold()])
    sheets = [sheet for sheet in map(workbook.get_sheet_by_name, names) if sheet.height]
    if not sheets:
        raise InputError("The workbook is empty. Check that the table was saved to it.")
    # Cover sheets and data dictionaries are smaller than the data, and may list its names too.
    chosen = max(sheets, key=lambda sheet: (_mentions(sheet, request.expected), sheet.height * sheet.width))
    if len(sheets) > 1:
        others = quoted(sheet.name for sheet in sheets if sheet is not chosen)
        notes.append(f"Read the sheet {chosen.name!r}, and not {others}; --sheet changes that.")
    return chosen


def _mentions(sheet: CalamineSheet, expected: tuple[str, ...]) -> bool:
    cells = {tidy_name(cell_text(cell)).casefold() for row in sheet.to_python(nrows=30) for cell in row}
    return any(tidy_name(name).casefold() in cells for name in expected)
