"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor string attributes."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from glassgap.core.errors import InputError
from glassgap.tables.raw import RawTable, Unread

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I)
_CELL = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)")

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    is_nominal: bool
    # What a sparse row means by leaving the attribute out.
    default: str


def is_arff(data: bytes) -> bool:
    return re.match(rb"(?:\s|%[^\r\n]*+)*+@relation\s", data, re.I) is not None


def open_arff(data: bytes, notes: list[str]) -> Unread:
    numbered = enumerate(map(str.strip, io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = _read_attributes(lines)
    rows = max(0, data.count(b"\n") - len(attributes))
    return Unread(rows, len(attributes), lambda: _read_data(lines, attributes, notes))


def _read_data(lines: Lines, attributes: list[_Attribute], notes: list[str]) -> RawTable:
    defaults = [attribute.default for attribute in attributes]
    rows = [_read_row(number, line, defaults) for number, line in lines]
    cells = zip(*rows, strict=True) if rows else [()] * len(attributes)
    columns = [
        pd.Series(pa.array([None if c == "?" else c for c in column], pa.large_string()), dtype="str")
        for column in cells
    ]
    table = RawTable.of([attribute.name for attribute in attributes], columns, notes)
    table.nominal = {name for name, a in zip(table.columns, attributes, strict=False) if a.is_nominal}
    table.decimal = "."
    return table


def _read_attributes(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            return attributes
        if line.lower().startswith("@relation"):
            continue
        match = _ATTRIBUTE.fullmatch(line)
        if match is None or match[2].lower().startswith("relational"):
            raise InputError(f"The ARFF header has no plain attribute on line {number:,}. Correct that line.")
        is_nominal = match[2].startswith("{")
        default = _unquoted(_split(match[2][1:].rpartition("}")[0])[0]) if is_nominal else "0"
        attributes.append(_Attribute(_unquoted(match[1]), is_nominal, default))
    raise InputError("The ARFF file has no @data line, so it looks cut off. Copy it again.")


def _read_row(number: int, line: str, defaults: list[str]) -> list[str]:
    if line.startswith("{"):
        return _read_sparse_row(number, line, defaults)
    cells = _split(line)
    if len(cells) == 1 < len(defaults):
        cells = re.findall(rf"{_QUOTED}|\S+", line)  # Weka also takes blanks between values.
    if len(cells) == len(defaults) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(defaults):
        raise InputError(
            f"The row on line {number:,} has {len(cells):,} values, not {len(defaults):,}. "
            "Correct that line or, if the file is cut off, copy it again."
        )
    return [_unquoted(cell) for cell in cells] if "'" in line or '"' in line else cells


def _read_sparse_row(number: int, line: str, defaults: list[str]) -> list[str]:
    row = defaults.copy()
    entries = [entry.split(None, 1) for entry in _split(line[1:-1]) if entry]
    valid = all(len(entry) == 2 and entry[0].isdecimal() and int(entry[0]) < len(row) for entry in entries)
    if not valid or not line.endswith("}"):
        raise InputError(
            f"The sparse row on line {number:,} is not of the form {{position value, ...}} with positions "
            f"below {len(row):,}. Correct that line or, if the file is cut off, copy it again."
        )
    for position, value in entries:
        row[int(position)] = _unquoted(value)
    return row


def _split(text: str) -> list[str]:
    cells = _CELL.findall(text) if "'" in text or '"' in text else text.split(",")
    return [cell.strip() for cell in cells]


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\([\\'\"%])", r"\1", cell[1:-1])
    return cell
