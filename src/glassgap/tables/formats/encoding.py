"""Text in any encoding to UTF-8."""

import chardet

from glassgap.core.errors import InputError

# Other code pages are left to --encoding. A table has too little prose to tell them apart: with one more on
# this list, a quarter of Western test tables were misread, as "cafй" for "café".
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_REMEDY = "Save the table as delimited text, Excel, OpenDocument, Parquet, Feather, ARFF, SAS, SPSS or Stata."


def to_utf8(data: bytes, stated: str | None, notes: list[str]) -> bytes:
    # Only a byte beyond ASCII can change what the start of the file shows.
    examined = 2**16 if data.isascii() else len(data)
    encoding = stated or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=examined)["encoding"]
    if encoding is None:
        raise InputError(f"The file is binary or damaged, not a table. {_REMEDY}")
    if not stated and not encoding.lower().startswith(("ascii", "utf-8")):
        notes.append(f"The text was read as {encoding}; --encoding changes that.")
    if stated or encoding != "ascii":
        data = _recoded(data, encoding)
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise InputError(f"The file has a NUL byte on line {line:,}, so it is binary or damaged. {_REMEDY}")
    # Old DOS programs end a file with Ctrl-Z.
    return data.removesuffix(b"\x1a")


def _recoded(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not known. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError as error:
        raise InputError(
            f"The file is not valid {encoding} ({error}). If it is cut off, copy it again; "
            "otherwise name its encoding with --encoding."
        ) from error
