"""How a text file separates and quotes its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from glassgap.errors import InputError
from glassgap.tables.formats.layout import is_remark, usual_width

SPACES, WIDE_SPACES = " ", "  "
NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", SPACES: "space", WIDE_SPACES: "spaces"}
_TYPED = {name: mark for mark, name in NAMES.items()} | {"\\t": "\t", "whitespace": SPACES, r"\s+": SPACES}

# The default of 128 KiB would refuse a long comment field.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    """`SPACES` stands for any run of blanks, and `WIDE_SPACES` for runs of two or more."""

    separator: str
    quote: str = '"'
    escape: str | None = None

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        separator = self.separator
        if separator == SPACES:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif separator == WIDE_SPACES:
            lines, separator = (re.sub(r"\s{2,}|\t", "\t", line.strip()) + "\n" for line in lines), "\t"
        return csv.reader(
            lines,
            delimiter=separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return ([cell.strip() for cell in row] for row in self.reader(lines))


def separator_from(text: str) -> str:
    separator = _TYPED.get(text.lower(), text)
    if separator not in NAMES and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(f"--sep cannot be {text!r}. Give one ASCII character, or `tab` or `space`.")
    return separator


def sniff(lines: list[str], separator: str | None) -> Dialect:
    """`lines` are the first of the file."""
    text = "".join(lines)
    quoted_singly = sum(bool(re.search(r"(^|[,;|\s])'[^']*'([,;|\t]|\s*$)", line)) for line in lines)
    quote = "'" if '"' not in text and quoted_singly > len(lines) / 2 else '"'
    escape = "\\" if re.search(r'\\"[^,;|\t\r\n"]', text) else None
    if separator is not None:
        return Dialect(separator, quote, escape)
    dialects = [Dialect(mark, quote, escape) for mark in NAMES if mark in text]
    fit = {dialect: _regularity(dialect, lines) for dialect in dialects}
    # Earlier marks win a tie, since they are rarer inside cells. Spaces are too common to win by a little.
    best = max(dialects, key=lambda d: fit[d] - 0.3 * d.separator.startswith(" "), default=None)
    return best if best and fit[best] > 0.5 else Dialect(",", quote, escape)


def _regularity(dialect: Dialect, lines: list[str]) -> float:
    """The share of rows with the usual number of cells, less for cells that look wrongly cut."""
    rows = [row for row in dialect.rows(lines) if any(row) and not row[0].startswith("#")]
    width = usual_width(rows) if rows else 0
    if width < 2:
        return 0
    regular = [row for row in rows if len(row) == width]
    # Lines of prose at either end are titles and remarks, and count little against a separator.
    prose = sum(is_remark(row) and len(row) != width for row in rows[:8] + rows[8:][-4:])
    share = len(regular) / (len(rows) - 0.7 * prose)
    if dialect.separator == ",":
        # Decimal commas between spaces: "1,5 2,5" is not the cells "1", "5 2" and "5".
        halves = sum(any(re.fullmatch(r"\d+%?\s+\S+.*", cell) for cell in row[1:]) for row in regular)
        if halves > len(regular) / 2 and not any(
            re.search(r"[^\d\s],|,[^\d\s]", line) for line in lines[-5:]
        ):
            share -= 0.4
    if dialect.separator == "\t" and all(re.search(r"\d {2,}\S", row[0]) for row in regular[1:] or regular):
        share -= 0.4  # Aligned columns, with a tab before the last.
    return share
