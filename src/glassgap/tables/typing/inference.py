"""Give every column its type. What one column leaves open, such as 1,234, the others may settle."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from glassgap.core.wording import quoted
from glassgap.tables.options import ReadOptions
from glassgap.tables.raw import RawTable
from glassgap.tables.threads import for_each_column
from glassgap.tables.typing import dates, markers, numerals
from glassgap.tables.typing.cells import Cells, as_floats, holds_numbers
from glassgap.tables.typing.cleaning import Cleaning
from glassgap.tables.typing.column import Column, Readings
from glassgap.tables.typing.labels import Habits, label_column


@dataclass(frozen=True)
class Wanted:
    """Columns whose use decides their type."""

    labels: Collection[str] = ()
    quantities: Collection[str] = ()
    target: str | None = None


def infer_columns(table: RawTable, options: ReadOptions, wanted: Wanted) -> dict[str, Column]:
    codes = missing_codes(table, options.missing)
    bases = {name: with_codes(Cleaning(name, "numeric"), codes[name]) for name in table.columns}
    labelled = {name for name in table.labels if name in table.columns and _is_labelled(table, bases[name])}
    as_labels = {*wanted.labels, *(table.nominal | labelled).difference(wanted.quantities)}
    cells_of = cache(lambda name: Cells.of(table.columns[name]))

    def read(name: str) -> Readings:
        values = table.columns[name]
        return _readings(bases[name], values, cells_of, name in as_labels, name in wanted.quantities)

    readings = dict(zip(table.columns, for_each_column(read, table.columns, len(table)), strict=True))
    conventions = _conventions(readings.values(), table, options)
    settled = {name: _settle(found, conventions, table) for name, found in readings.items() if found}
    columns = {name: column for name, column in settled.items() if name not in as_labels}
    habits = Habits(
        frozenset(marker.lower() for column in columns.values() for marker in column.markers),
        any(c.values.hasnans and table.columns[name].hasnans for name, c in columns.items()),
    )
    for name in table.columns:
        if name not in columns:
            base = _label_rule(bases[name], settled.get(name), table.labels.get(name, {}))
            columns[name] = label_column(base, cells_of(name), habits, name == wanted.target)
        elif columns[name].kind == "numeric" and name != wanted.target:
            columns[name] = dates.compact_dates(columns[name]) or columns[name]
        if columns[name].rule.labels:
            columns[name].remarks.append("Codes were replaced by their value labels in {}.")
        elif name in table.labels:
            columns[name].remarks.append("The value labels of {} were not used; --categorical uses them.")
    return {name: columns[name] for name in table.columns}


def reading_notes(columns: Iterable[Column]) -> list[str]:
    """Each guess once, with the columns that it was made for."""
    names: dict[str, list[str]] = defaultdict(list)
    for column in columns:
        for remark in remarks_on(column):
            names[remark].append(column.name)
    return [remark.replace("{}", quoted(group), 1) for remark, group in names.items()]


def remarks_on(column: Column) -> list[str]:
    missing = [f"{quoted([marker])} was read as missing in {{}}." for marker in dict.fromkeys(column.markers)]
    return [*column.remarks, *missing]


def missing_codes(table: RawTable, entries: Iterable[str]) -> dict[str, list[str]]:
    """For each column, the values that --missing names."""
    codes: dict[str, list[str]] = {name: [] for name in table.columns}
    for entry in entries:
        splits = [(entry[: sign.start()], entry[sign.end() :]) for sign in re.finditer("=", entry)]
        # Names and values may both hold the sign, and a value such as <=0 names no column.
        named = [split for split in splits if table.lookup(split[0])]
        named = named or [split for split in splits if re.search(r"\w", split[0])]
        names, value = (
            ([table.find(named[0][0], "--missing")], named[0][1]) if named else (list(codes), entry)
        )
        for name in names:
            codes[name].append(value.strip())
    return codes


def with_codes(rule: Cleaning, codes: list[str]) -> Cleaning:
    numbers = [float(code) for code in codes if re.fullmatch(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", code, re.I)]
    return replace(
        rule,
        missing=(*rule.missing, *(code.lower() for code in codes)),
        missing_numbers=(*rule.missing_numbers, *filter(math.isfinite, numbers)),
    )


def _is_labelled(table: RawTable, base: Cleaning) -> bool:
    """Labels on most values make categories. Labels on the two ends of a scale do not."""
    texts = base.level_texts(Cells.of(table.columns[base.column])).dropna()
    return bool(len(texts)) and bool(texts.isin(table.labels[base.column]).mean() >= 0.75)


def _readings(
    base: Cleaning, values: pd.Series, cells_of: Callable[[str], Cells], as_labels: bool, as_quantity: bool
) -> Readings:
    base = replace(base, missing=(*markers.AMONG_NUMBERS, *base.missing))
    if values.dtype.kind == "M":
        naive = values.dt.tz_localize(None).astype("datetime64[us]")
        column = Column(replace(base, kind="date"), naive)
        if len(base.missing) > len(markers.AMONG_NUMBERS):
            column.values = column.rule.to_dates(Cells.of(naive))
        return {} if as_labels else dict.fromkeys(dates.ORDERS, column)
    if holds_numbers(values):
        numbers = as_floats(values)
        if values.dtype.kind in "iu" and not as_quantity and (np.abs(numbers) >= 1e15).any():
            return {}
        column = Column(base, pd.Series(base.without_codes(numbers)))
        return dict.fromkeys(numerals.MARKS, column)
    quick = numerals.quick_readings(base, values, allow_codes=not as_quantity)
    if quick is not None:
        return quick
    cells = cells_of(base.column)
    if cells.among(base.missing).all() and not cells.folded.isin(["none", "unknown", "missing"]).any():
        empty = Column(base, pd.Series(np.full(len(values), np.nan)), markers=[t for t in cells.text if t])
        return dict.fromkeys(numerals.MARKS, empty)
    found = numerals.number_readings(base, cells, allow_codes=not as_quantity)
    return found if found or as_labels else dates.date_readings(base, cells)


def _conventions(all_readings: Iterable[Readings], table: RawTable, options: ReadOptions) -> set[str]:
    """The decimal mark and the order of dates, as stated or as all the columns that show them agree."""
    shown = [set(readings) for readings in all_readings if readings] + [{"."}] * table.shows_decimal_point
    conventions = set()
    for stated, choices in (
        (options.decimal or table.decimal, numerals.MARKS),
        (options.date_order, dates.ORDERS),
    ):
        possible = set(choices).intersection(*(found for found in shown if found <= set(choices)))
        if stated or len(possible) == 1:
            conventions.add(stated or possible.pop())
    return conventions


def _settle(readings: Readings, conventions: set[str], table: RawTable) -> Column:
    first, *others = readings.values()
    differs = any(
        other.values is not first.values and not other.values.equals(first.values) for other in others
    )
    choice = next((key for key in readings if key in conventions), None)
    if differs and choice is None:
        cells = Cells.of(table.columns[first.name])
        is_date = first.kind == "date"
        choice = (
            dates.likely_order(readings)
            if is_date
            else numerals.likely_mark(readings, cells, table.separator)
        )
        if choice is None:
            return replace(first, refusal=_ambiguity(readings, table.columns[first.name]))
        readings[choice].is_guess = True
        meaning = f"{dates.ORDERS[choice]}; --date-order" if is_date else "with a decimal point; --decimal"
        readings[choice].remarks.append(
            f"{{}} could be read in two ways, and was read {meaning} changes that."
        )
    chosen = readings[choice] if choice else first
    column = replace(chosen, remarks=list(chosen.remarks))
    if column.rule.decimal == "," and (differs or not others):
        column.remarks.insert(0, "The comma was read as the decimal mark in {}.")
    return column


def _ambiguity(readings: Readings, cells: pd.Series) -> str:
    first, second, *_ = readings.values()
    row = int(np.argmax(first.values.notna() & (first.values != second.values)))
    subject = f"Column {first.name!r} is ambiguous: {str(cells.iloc[row]).strip()!r} in data row {row + 1:,}"
    if first.kind == "date":
        return f"{subject} may have the day or the month first. Give --date-order dmy or --date-order mdy."
    return (
        f"{subject} may be {first.values[row]:.12g} or {second.values[row]:.12g}. "
        "Give --decimal . for the first, or --decimal , for the second."
    )


def _label_rule(base: Cleaning, as_numbers: Column | None, labels: dict[str, str]) -> Cleaning:
    """Labels that are all plain numbers are compared as numbers, so that 1 and 1.0 are one level."""
    rule = replace(base, kind="categorical", labels=labels)
    if as_numbers is None or as_numbers.refusal or as_numbers.checks:
        return rule
    found = as_numbers.rule
    if found.symbols or found.accounting:
        return rule
    absent = [m for m in markers.SOMETIMES if m != "none"]
    return replace(
        rule,
        from_numbers=True,
        decimal=found.decimal,
        thousands=found.thousands,
        missing=(*absent, *base.missing),
    )
