"""Any source to a `RawTable`. A file's format is told by its first bytes, whatever its extension."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glassgap.errors import InputError
from glassgap.tables.builtin import load_builtin
from glassgap.tables.formats import archives, arff, delimited, encoding, frames, packages, workbook
from glassgap.tables.raw import RawTable, Request

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def source_name(source: Any) -> str:
    return Path(source).name or str(source) if isinstance(source, str | os.PathLike) else "the table"


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Make every refusal say which table it is about."""
    try:
        yield
    except InputError as error:
        if name != "the table" and not re.search(rf"(^|of |file \S*){re.escape(name)}[.:]", str(error)):
            error.args = (f"{name}: {error}",)
        raise


def open_source(source: Any, request: Request) -> RawTable:
    with naming(source_name(source)):
        table = _open(source, request)
        if not table.columns or not len(table):
            raise InputError("The table has no rows of data. Check that they were saved, and --no-header.")
    return table


def _open(source: Any, request: Request) -> RawTable:
    if not isinstance(source, str | os.PathLike):
        return frames.read_in_memory(source)
    scheme, _, rest = source.partition(":") if isinstance(source, str) else ("", "", "")
    if scheme == "builtin":
        builtin = load_builtin(rest)
        table = frames.from_frame(builtin.frame, [builtin.note])
        table.target, table.positive = builtin.target, builtin.positive
    elif scheme == "openml":
        return _open_openml(rest, request)
    elif rest.startswith("//"):
        raise InputError("Addresses are not fetched. Download the file and give its path.")
    else:
        table = _open_file(Path(source).expanduser(), request)
    table.name = source_name(source)
    return table


def _open_openml(number: str, request: Request) -> RawTable:
    from glassgap.tables.openml import fetch_dataset

    fetched = fetch_dataset(number)
    table = _open_file(fetched.path, request)
    table.notes += fetched.notes
    table.name, table.target, table.ignored = fetched.name, fetched.target, fetched.ignored
    return table


def _open_file(path: Path, request: Request) -> RawTable:
    contents = archives.unpack(path, request.options.sheet)
    data, notes = contents.data, contents.notes
    if contents.is_workbook or data.startswith(_OLD_EXCEL):
        return workbook.read_workbook(data, request, notes)
    if re.match(rb"(PAR1|ARROW1|FEA1)[\x00-\x08\x15]", data):
        return frames.read_arrow(data, notes)
    if kind := packages.package_format(data):
        return packages.read_package(data, kind, path, request.options.encoding, notes)
    data = encoding.to_utf8(data, request.options.encoding, notes)
    return (
        arff.read_arff(data, notes) if arff.is_arff(data) else delimited.read_delimited(data, request, notes)
    )
