"""Text in any encoding to UTF-8."""

import codecs
import re

import pyarrow as pa

from glassgap.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE = 2**16
_FORMATS = "delimited text, Excel, OpenDocument, Parquet, Feather, ARFF, SAS, SPSS or Stata"


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    stated = encoding is not None
    encoding = encoding or _wide_encoding(data)
    if encoding is None:
        _refuse_binary(data)
        encoding = None if _is_utf8(data) else _legacy_encoding(data)
    if encoding is not None:
        data = _recode(data, encoding)
        _refuse_binary(data)
        if not stated:
            notes.append(f"The text was read as {encoding}; --encoding changes that.")
    # Old DOS programs end a file with Ctrl-Z.
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")


def _recode(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not known. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError as error:
        raise InputError(
            f"The file is not valid {encoding} ({error}). If it is cut off, copy it again; "
            "otherwise name its encoding with --encoding."
        ) from error


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = data[:_SAMPLE:2], data[1:_SAMPLE:2]
    for zeros, others, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.3 * len(zeros) and others.count(0) < 0.02 * len(others):
            return encoding
    return None


def _refuse_binary(data: bytes) -> None:
    sample = data[:_SAMPLE]
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", sample)) > 0.02 * len(sample):
        raise InputError(f"The file is binary or damaged, not a table. Save the table as {_FORMATS}.")
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise InputError(
            f"The file has a NUL byte on line {line:,}, so it is binary or damaged. Remove such bytes, or "
            f"save the table again as {_FORMATS}."
        )


def _is_utf8(data: bytes) -> bool:
    # Arrow checks the bytes where they lie; decoding would copy them.
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _legacy_encoding(data: bytes) -> str:
    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 200) if first else 0
    sample = data[start : start + _SAMPLE]
    as_utf8 = sample.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if len(re.findall(r"[^\x00-\x7f]", as_utf8)) > 2 * broken:
        return "utf-8"  # Mostly valid, so damaged or mixed: decoding it will say where.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    # Western text has an accent here and there. Whole words of high bytes are another script.
    if sum(length for length in runs if length > 3) > sum(runs) / 2:
        from charset_normalizer import from_bytes

        best = from_bytes(sample[: sample.rfind(b"\n") + 1] or sample).best()
        if best is not None:
            return best.encoding
    return "latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data) else "Windows-1252"
