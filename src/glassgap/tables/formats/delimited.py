"""Delimited text. Arrow reads a regular file; Python's csv module reads the rest, and finds what is wrong."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from glassgap.errors import InputError
from glassgap.tables import limits
from glassgap.tables.formats import dialect as dialects
from glassgap.tables.formats.dialect import Dialect
from glassgap.tables.formats.layout import SAMPLE_ROWS, Layout, Row, assemble, find_layout, is_value
from glassgap.tables.raw import RawTable, Request
from glassgap.tables.wording import counted, quoted

_SAMPLE_BYTES = 2**20
_BATCH_CELLS = 1_000_000
_TEXT = pa.large_string()


def read_delimited(data: bytes, request: Request, notes: list[str]) -> RawTable:
    _refuse_other_text(data)
    separator = None if request.options.sep is None else dialects.separator_from(request.options.sep)
    if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', data, re.I):
        # The line end stays, so that line numbers do.
        separator, data = separator or declared[1].decode(), data[declared.end() :]
    lines = _first_lines(data)
    dialect = dialects.sniff(lines, separator)
    if separator is None and dialect.separator != ",":
        notes.append(f"The separator is taken to be {dialects.NAMES[dialect.separator]}; --sep changes that.")
    sample = list(islice(_records(data, dialect), len(lines)))
    rows = [[cell.strip() for cell in row] for _, _, row in sample]
    limits.check_shape(1, max(map(len, rows), default=0))
    layout = find_layout(rows, request, notes)
    if len(data) > limits.MAX_CELLS:
        limits.check_shape(data.count(b"\n") or data.count(b"\r"), layout.width)
    skipped_lines = sample[layout.first_data_row - 1][1] if layout.first_data_row else 0
    header = _aligned_header(layout, rows[layout.first_data_row :], dialect, lines[-1], notes)
    columns = _read_regular(data, skipped_lines, dialect, len(header) if header else layout.width)
    if columns is None:
        columns = _read_irregular(data, skipped_lines, dialect, header, layout.width, request, notes)
    table = assemble(header, [pd.Series(column, dtype="str") for column in columns], request, notes)
    table.separator = dialect.separator
    return table


def _refuse_other_text(data: bytes) -> None:
    for pattern, kind in ((rb"<(\?xml|!doctype|html|table)", "HTML or XML"), (rb'(\[\s*)?\{\s*"', "JSON")):
        if re.match(rb"\s*" + pattern, data[:1000], re.I):
            raise InputError(f"The file is {kind}, not a table of rows and columns. Save the table as CSV.")


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline=None)


def _first_lines(data: bytes) -> list[str]:
    lines, size, filled = [], 0, 0
    for line in _lines(data):
        lines.append(line)
        size, filled = size + len(line), filled + bool(line.strip())
        if filled >= SAMPLE_ROWS or (size > _SAMPLE_BYTES and filled >= 8):
            break
    return lines


def _records(data: bytes, dialect: Dialect) -> Iterator[tuple[int, int, Row]]:
    """Each row with its first and last line. A quote left open would swallow rows, so it is refused."""
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in _lines(data):
            pending.append(line)
            yield line
        pending.append("")  # Only a quote that is still open reads this far.

    reader = dialect.reader(remembered())
    last = 0
    for row in reader:
        first, last = last + 1, reader.line_num
        if len(pending) > 1:
            try:
                list(dialect.reader(pending, strict=True))
            except csv.Error:
                raise InputError(
                    f"A quote that opens on line {first:,} is not closed properly. "
                    "Correct that line or, if the file is cut off, copy it again."
                ) from None
        pending.clear()
        yield first, last, row


def _aligned_header(
    layout: Layout, body: list[Row], dialect: Dialect, line: str, notes: list[str]
) -> Row | None:
    """One name for each column, allowing for the headers that NumPy and R write."""
    if layout.header is None:
        return None
    header = list(layout.header)
    if header[0] == "#" and len(header) == layout.width + 1:
        del header[0]
    header[0] = re.sub(r"^# (?!of )", "", header[0])
    body = [row for row in body if any(row)]
    one_more = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    # R quotes its row names. Unquoted, the extra cell may as well be half of a decimal comma.
    is_safe = dialect.separator != "," or line.startswith('"')
    if one_more and is_safe and len(body) == len({row[0] for row in body}) > 1:
        notes.append("The header is one name short, so the first column is taken for row names.")
        return ["", *header]
    return header


def _read_regular(
    data: bytes, skipped_lines: int, dialect: Dialect, width: int
) -> list[pa.ChunkedArray] | None:
    """All columns as text, or None if any row needs a closer look."""
    has_quotes = dialect.quote.encode() in data
    if dialect.separator.startswith(" ") or dialect.escape or width == 1:
        return None
    if has_quotes and (
        data.count(dialect.quote.encode()) % 2 or f"{dialect.separator} {dialect.quote}".encode() in data
    ):
        return None
    start = max((end.end() for end in islice(re.finditer(rb"\r\n?|\n", data), skipped_lines)), default=0)
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, quote_char=dialect.quote, newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, _TEXT),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns: list[pa.ChunkedArray] = table.columns
    return None if has_quotes and any(map(_spans_lines, columns)) else columns


def _spans_lines(column: pa.ChunkedArray) -> bool:
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks if chunk.buffers()[2] is not None)
    return any(b"\n" in text or b"\r" in text for text in texts)


def _read_irregular(
    data: bytes,
    skipped_lines: int,
    dialect: Dialect,
    header: Row | None,
    usual_width: int,
    request: Request,
    notes: list[str],
) -> list[pa.ChunkedArray]:
    width = len(header) if header else usual_width
    needed = max(i for i, name in enumerate(header, 1) if name) if header else width
    records = (record for record in _records(data, dialect) if record[0] > skipped_lines)
    rows = _even_rows(records, needed, width, request.keep_gaps, notes)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            text = pa.array(cells, _TEXT)
            column.append(pc.if_else(pc.equal(text, ""), None, text))
    return [pa.chunked_array(column, _TEXT) for column in chunks]


def _even_rows(
    records: Iterator[tuple[int, int, Row]], needed: int, width: int, keep_gaps: bool, notes: list[str]
) -> Iterator[Row]:
    """Rows of `width` cells. Only empty cells beyond the first `needed` may be added or removed."""
    remarks: list[tuple[int, Row]] = []
    comments, after_gap = 0, False
    for line, _, row in records:
        if len(row) != width and not "".join(row).strip():
            after_gap = True
            yield from [[""]] * (keep_gaps and width == 1)
        elif needed <= len(row) and not "".join(row[width:]).strip():
            if remarks:
                raise _ragged(*remarks[0], needed, is_last=False)
            after_gap = False
            yield row if len(row) == width else (row + [""] * width)[:width]
        elif row[0].startswith("#"):
            comments += 1
        elif _may_be_remark(row, after_gap):
            remarks.append((line, row))
        else:
            raise _ragged(line, row, needed, is_last=next(records, None) is None)
    if comments:
        notes.append(f"Skipped {counted(comments, 'comment line')}.")
    if remarks:
        notes.append(f"Skipped remarks below the table: {quoted([' '.join(row) for _, row in remarks], 3)}.")


def _may_be_remark(row: Row, after_gap: bool) -> bool:
    """A row cut off after its first cell must not pass for a remark, so this asks for clear signs."""
    if is_value(row[0].strip()):
        return False
    return (
        after_gap
        or row[0].endswith(":")
        or (len(row) == 1 and re.search(r":|\brows?\b|\w+ \w+ \w+", row[0]) is not None)
    )


def _ragged(line: int, row: Row, needed: int, is_last: bool) -> InputError:
    if is_last and len(row) < needed:
        remedy = "It is the last line, so the file looks cut off: copy it again, or remove that line."
    else:
        remedy = "Correct that line (a cell that holds the separator needs quotes), or check --sep."
    return InputError(f"The row on line {line:,} has {counted(len(row), 'cell')}, not {needed:,}. {remedy}")
