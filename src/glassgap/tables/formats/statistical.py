"""The files of SAS, SPSS and Stata, with their value labels."""

import io
import re
from pathlib import Path
from typing import Any

from glassgap.core.errors import InputError
from glassgap.tables.formats.frames import from_frame
from glassgap.tables.raw import RawTable, Unread
from glassgap.tables.typing.cells import cell_text

# Each key ends the name of a pyreadstat function.
_MAGIC = {
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
# A transport file does not state its number of rows, but is padded to whole records.
_XPORT_RECORD = 80


def format_of(data: bytes) -> str | None:
    return next((name for name, magic in _MAGIC.items() if re.match(magic, data)), None)


def open_statistical(data: bytes, kind: str, path: Path, encoding: str | None, notes: list[str]) -> Unread:
    if kind == "xport" and len(data) % _XPORT_RECORD:
        raise InputError("The file is cut off in the middle of a record. Copy it again.")
    _, about = _parse(data, kind, encoding, metadataonly=True)
    return Unread(
        about.number_rows or 0, about.number_columns, lambda: _read(data, kind, path, encoding, notes)
    )


def _read(data: bytes, kind: str, path: Path, encoding: str | None, notes: list[str]) -> RawTable:
    frame, about = _parse(data, kind, encoding)
    labels = about.variable_value_labels
    if kind == "sas7bdat" and (catalog := _catalog_beside(path)):
        formats = _parse(catalog.read_bytes(), "sas7bcat", encoding)[1].value_labels
        labels = {name: formats[key] for name, key in about.variable_to_label.items() if key in formats}
        notes.append(f"Value labels were taken from {catalog.name}.")
    table = from_frame(frame, notes)
    table.labels = {
        name: {cell_text(code).strip(): label.strip() for code, label in by_code.items() if label.strip()}
        for name, by_code in labels.items()
    }
    return table


def _parse(data: bytes, kind: str, encoding: str | None, **options: bool) -> Any:
    """pyreadstat's frame and metadata."""
    import pyreadstat

    stated = {"encoding": encoding} if encoding and kind != "por" else {}
    try:
        return getattr(pyreadstat, f"read_{kind}")(io.BytesIO(data), **stated, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"The file is cut off or damaged ({error}). Copy it again or, if its text is at fault, "
            "give --encoding."
        ) from error


def _catalog_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    candidates = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)
