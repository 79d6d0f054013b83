"""Numbers as people write them: either decimal mark, thousands separators, signs of percent and currency."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassgap.core.types import Bools, Floats
from glassgap.core.wording import counted, flag, quoted
from glassgap.tables.typing.cells import SAMPLE_CELLS, Cells, arrow_text, plain_numbers
from glassgap.tables.typing.cleaning import Cleaning, number_pattern
from glassgap.tables.typing.column import Column, Readings

MARKS = (".", ",")
_SIGN = (
    r"(?:US|[ACR])?\$|[%‰€£¥₹₩₽₺₪₦₱₫฿¢]|zł|Kč|kr\.?|Rs\.?|Fr\."
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
)
_GAPS = " \xa0\u202f\u2009'’"
_AROUND = f"[-+\u2212(){_GAPS}]*"
_BODY = rf"[.,]?[0-9](?:[0-9.,{_GAPS}]*[0-9.,])?(?:[eE][-+]?[0-9]+)?"
_SHAPE = rf"{_AROUND}(?:(?:{_SIGN}){_AROUND})?(?:{_BODY}|(?i:inf|infinity)){_AROUND}(?:(?:{_SIGN}){_AROUND})?"
_WITH_UNIT = rf"-?{_BODY} (?P<unit>[A-Za-z°µ][A-Za-z°µ²³/]*)"
_POINT_IN_THOUSANDS = re.compile(number_pattern(",", "."), re.I)
# More different values than this, and a column is a measurement rather than a set of codes.
_FEW = 10


def quick_readings(base: Cleaning, values: pd.Series, allow_codes: bool) -> Readings | None:
    """For a column of plain numbers, without looking at each cell from Python. None if it is not one."""
    plain = plain_numbers(values, base.missing)
    if plain is None:
        return None
    numbers, markers = plain
    column = Column(base, pd.Series(base.without_codes(numbers)), markers=markers)
    text = arrow_text(values)
    pointed = (cell for cell in text[:SAMPLE_CELLS].unique().to_pylist() if cell and "." in cell)
    if any(cell.strip() not in markers and not _POINT_IN_THOUSANDS.fullmatch(cell) for cell in pointed):
        return {".": column}
    if pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if allow_codes and _has_codes(text):
        if not _is_padded_quantity(values):
            return {}
        column.remarks.append(
            "Leading zeros in {} were taken for padding; --categorical keeps them as codes."
        )
    return {".": column, ",": replace(column, rule=replace(base, decimal=","))}


def number_readings(base: Cleaning, cells: Cells, allow_codes: bool) -> Readings:
    """One reading for each decimal mark that fits best. None at all for a column of labels."""
    present = ~cells.among(base.missing)
    shaped, unit = present & cells.text.str.fullmatch(_SHAPE).to_numpy(), _unit(cells.text[present])
    if unit:
        shaped = present
    if not shaped.any() or (
        allow_codes and _has_codes(arrow_text(cells.text[shaped & np.isnan(cells.typed)]))
    ):
        return {}
    written = cells.text[shaped]
    signs = {unit} if unit else set(re.findall(_SIGN, "\n".join(written)))
    base = replace(
        base,
        symbols=tuple(sorted(signs, key=lambda sign: (-len(sign), sign))),
        accounting=bool(written.str.contains(r"\(|[0-9]-[^0-9]*$|-$").any()),
    )
    fits = {mark: _best_rule(base, mark, cells, shaped) for mark in MARKS}
    unread = {mark: present & np.isnan(numbers) for mark, (_, numbers) in fits.items()}
    fewest = min(cells.counts[strays].sum() for strays in unread.values())
    readings = {
        mark: _column(rule, numbers, cells, unread[mark], shaped)
        for mark, (rule, numbers) in fits.items()
        if cells.counts[unread[mark]].sum() == fewest
    }
    return {mark: column for mark, column in readings.items() if column is not None}


def _has_codes(text: pa.ChunkedArray) -> bool:
    """Whole numbers with leading zeros, or with more digits than a float holds."""
    length = np.asarray(pc.binary_length(text).fill_null(0))
    starts_with_zero = np.asarray(pc.starts_with(text, "0").fill_null(False))
    suspects = text.filter((length > 15) | ((length > 1) & starts_with_zero))
    if not pc.any(pc.ascii_is_decimal(suspects)).as_py():
        return False
    return not pc.any(pc.match_substring_regex(text, r"\d[.,]\d")).as_py()


def _is_padded_quantity(text: pd.Series) -> bool:
    """Amounts in a field of fixed width: many values, most of them small, and zero by far the commonest."""
    counts = text.value_counts()
    if len(counts) <= _FEW or counts.index[0].strip("0") or counts.iloc[0] < max(10, 2 * counts.iloc[1]):
        return False
    return bool(counts[counts.index.str.startswith("0")].sum() >= 0.8 * counts.sum())


def _unit(text: pd.Series) -> str | None:
    """The word that follows every number, as in 12.5 kg."""
    first = re.fullmatch(_WITH_UNIT, text.iloc[0]) if len(text) > _FEW else None
    return first["unit"] if first and text.str.fullmatch(f"-?{_BODY} {first['unit']}").all() else None


def _best_rule(base: Cleaning, mark: str, cells: Cells, shaped: Bools) -> tuple[Cleaning, Floats]:
    written = cells.text[shaped]
    gaps = [
        gap
        for gap in "".join(MARKS).replace(mark, "") + _GAPS
        if written.str.contains(f"[0-9][{gap}][0-9]").any()
    ]
    rules = [replace(base, decimal=mark, thousands=gap) for gap in ["", *gaps]]
    fits = [(rule, np.where(shaped, rule.parse_numbers(cells), np.nan)) for rule in rules]
    return min(fits, key=lambda fit: cells.counts[np.isnan(fit[1])].sum())


def _column(rule: Cleaning, numbers: Floats, cells: Cells, strays: Bools, shaped: Bools) -> Column | None:
    read = ~np.isnan(numbers)
    column = Column(rule, pd.Series(rule.without_codes(numbers)[cells.codes]), _remarks(rule))
    column.markers = [text for text in cells.text[~read & ~strays] if text]
    _check_signs(column, cells, numbers)
    if not strays.any():
        return column
    share = cells.counts[read].sum() / cells.counts[read | strays].sum()
    is_measured = read.sum() > _FEW or (
        read.sum() > 2 and bool((numbers[read] != numbers[read].round()).any())
    )
    both_marks = all(cells.text[shaped].str.fullmatch(rf"-?\d+[{mark}]\d+").any() for mark in MARKS)
    is_mixed = both_marks and not (strays & ~shaped).any()
    if not is_measured or not (share >= 0.9 or (share > 0.5 and strays.sum() <= 3) or is_mixed):
        return None
    words = cells.text[strays]
    row, text = cells.first_row(strays)
    subject = f"Column {rule.column!r} holds numbers, but also {quoted(words, 3)} (first in data row {row:,})"
    # A word such as "refused" gives no number. A cell such as "<5" or "1O0" does, and it would be lost.
    if len(words) > 5 or words.str.contains(r"\d").any():
        column.refusal = (
            f"{subject}. Correct such cells, or give {flag('missing', f'{rule.column}={text}')}, "
            f"{flag('categorical', rule.column)} or {flag('drop', rule.column)}."
        )
        return column
    column.rule = replace(rule, missing=(*rule.missing, *sorted(set(cells.folded[strays]))))
    message = (
        f"{subject}. That was read as missing in {counted(int(cells.counts[strays].sum()), 'row')}. "
        f"If the values are labels, give {flag('categorical', rule.column)}."
    )
    column.warn("stray_text", message)
    return column


def _remarks(rule: Cleaning) -> list[str]:
    remarks = []
    if rule.thousands:
        remarks.append(f"{rule.thousands!r} was read as a thousands separator in {{}}.")
    if rule.symbols:
        example = ", so 8.9% is 8.9" if "%" in rule.symbols else ""
        remarks.append(f"The numbers in {{}} were read without {quoted(rule.symbols)}{example}.")
    if rule.accounting:
        remarks.append("Brackets or a trailing minus were read as a negative sign in {}.")
    return remarks


def _check_signs(column: Column, cells: Cells, numbers: Floats) -> None:
    """Signs are deleted, which is harmless only if all the cells are in one unit."""
    symbols, units = column.rule.symbols, None
    if len(symbols) > 1:
        units = quoted(symbols)
    elif symbols == ("%",) and (~cells.text.str.contains("%").to_numpy() & (np.abs(numbers) > 0)).any():
        units = "numbers with and without '%'"
    if units:
        message = f"Column {column.name!r} mixes {units}, and nothing was converted. Put it in one unit."
        column.warn("mixed_units", message)


def likely_mark(readings: Readings, cells: Cells, separator: str | None) -> str | None:
    """For a column such as 1,234 or 1.234 that nothing else settles: the mark, unless it is in real doubt."""
    rule = readings["."].rule
    if rule.thousands:
        return "." if {"$", "£"} & set(rule.symbols) else None
    pointed = cells.text.str.contains(r"\d\.\d")
    has_whole = (~pointed & cells.text.str.contains(r"\d")).any()
    # A program that writes 1.250 with its last zero would also write 567.000.
    looks_grouped = has_whole and (
        separator not in (",", None) or cells.text[pointed].str.endswith("0").any()
    )
    return None if separator == ";" or looks_grouped or "€" in rule.symbols else "."
