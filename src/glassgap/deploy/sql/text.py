"""Writing SQL that SQLite and DuckDB read alike: literals, names, and a chain of named steps."""

import json
import math
import re
from collections.abc import Iterable
from decimal import Decimal

from glassgap.core.errors import InputError

DIGITS = "'0123456789'"
# SQLite would otherwise merge the steps, and compute a value again at each place that uses it.
NO_MERGING = "LIMIT 9223372036854775807 OFFSET 0"


def number(value: float) -> str:
    text = repr(float(value) + 0.0).removesuffix(".0")
    # Without an exponent DuckDB reads a decimal, which past 15 digits may round to another double.
    return f"{text}e0" if "e" not in text and len(Decimal(text).as_tuple().digits) > 15 else text


def exceeds(value: str, knot: float) -> str:
    """value > knot, and false for a value at the knot.

    SQLite misreads by one bit a literal that lies almost midway between two doubles, such as 0.005754.
    Such a knot is also written as a quotient, which is rounded correctly.
    """
    condition, written = f"{value} > {number(knot)}", Decimal(repr(knot))
    numerator, denominator = written.as_integer_ratio()
    is_midway = abs(written - Decimal(knot)) > Decimal(0.498 * math.ulp(knot))
    if is_midway and abs(numerator) < 2**53 and denominator < 2**63:
        return f"{condition} AND {value} > {numerator}e0 / {denominator}"
    return condition


def quoted(value: str) -> str:
    if "\0" in value:
        raise InputError(f"SQL cannot hold the NUL character in {value!r}. Remove it and fit again.")
    return "'" + value.replace("'", "''") + "'"


def text(value: str) -> str:
    """Editors and terminals change invisible characters, and JSON is the engines' one common escape."""
    literal = quoted(value)
    return literal if value.isprintable() else f"({quoted(json.dumps(value))} ->> '$')"


def texts(values: Iterable[str]) -> str:
    return f"({', '.join(map(text, values))})"


def name(value: str) -> str:
    if not value or "\0" in value:
        raise InputError(f"SQL cannot name a column or a table {value!r}. Rename it.")
    return '"' + value.replace('"', '""') + '"'


def table_name(value: str) -> str:
    """Points separate a schema from a table, except within double quotes."""
    part = r'"(?:[^"]|"")+"|[^."][^.]*'
    if not re.fullmatch(rf"(?:{part})(?:\.(?:{part}))*", value):
        raise InputError(f"--table cannot be {value!r}. Give NAME or SCHEMA.NAME.")
    return ".".join(found if found[0] == '"' else name(found) for found in re.findall(part, value))


def select(columns: list[str]) -> list[str]:
    return ["SELECT", *(f"  {column}," for column in columns[:-1]), f"  {columns[-1]}"]


def indented(lines: list[str]) -> list[str]:
    """Lines stay a list to the end, since indenting joined text would change a name that spans lines."""
    return [f"  {line}" for line in lines]


class Steps:
    """Named values, each computed in the first step after those that it uses."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}
        self._depths: dict[str, int] = {}

    def let(self, label: str, expression: str) -> str:
        """The name under which later expressions find this one."""
        if expression not in self._aliases:
            alias, copies = label, 1
            while alias in self._depths:
                copies += 1
                alias = f"{label}{copies}"
            # The table's own columns exist in the first step only, and quoted text refers to nothing.
            words = re.findall(r"\w+", re.sub(r""""[^"]*"|'[^']*'""", " ", expression))
            self._depths[alias] = 1 + max((self._depths.get(word, 0) for word in words), default=0)
            self._aliases[expression] = alias
        return self._aliases[expression]

    def query(self, columns: list[str], source: str) -> list[str]:
        lines = []
        for depth in range(1, max(self._depths.values(), default=0) + 1):
            values = [
                f"{sql} AS {alias}" for sql, alias in self._aliases.items() if self._depths[alias] == depth
            ]
            body = [*select(["*"] * (depth > 1) + values), f"FROM {source}", NO_MERGING]
            source = f"glassgap_step_{depth}"
            lines += [f"{'WITH' if depth == 1 else '),'} {source} AS (", *indented(body)]
        return [*lines, *[")"] * bool(lines), *select(columns), f"FROM {source}"]
