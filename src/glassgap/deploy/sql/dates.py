"""A part of a date in SQL. The engines share no date functions, so the text is taken apart field by field."""

import re

from glassgap.deploy.sql import text as sql
from glassgap.deploy.sql.text import DIGITS, Steps
from glassgap.tables.typing.cleaning import Cleaning

# Each layout goes with the characters that may come next, after any spaces.
_ZONE = ("+", "-", "z", "u")
# A date or timestamp that is stored as one becomes ISO text. Its time is read only where it is needed.
_ISO_DAY = {"%Y-%m-%d": tuple("0123456789")}
_ISO_WITH_TIME = {
    "%Y-%m-%d": (),
    "%Y-%m-%d %H": _ZONE,
    "%Y-%m-%d %H:%M": _ZONE,
    "%Y-%m-%d %H:%M:%S": (*_ZONE, "."),
}
_LETTERS = "'abcdefghijklmnopqrstuvwxyz'"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WIDTHS = {"Y": 4, "y": 2, "m": 2, "d": 2, "H": 2, "I": 2, "M": 2, "S": 2, "f": 9}
_WORDS = ("b", "B", "a", "A", "p")
_RANGES = {"Y": (1, 9999), "m": (1, 12), "H": (0, 23), "I": (1, 12), "M": (0, 59), "S": (0, 61)}


def unsupported_layouts(rule: Cleaning) -> list[str]:
    known = {*_WIDTHS, *_WORDS}
    return [layout for layout in rule.date_formats if not known.issuperset(re.findall("%(.?)", layout))]


def date_part(steps: Steps, label: str, text: str, rule: Cleaning) -> str:
    """The part that the rule asks for, or NULL if `text`, which is in lower case, is not a date."""
    iso = steps.let(f"{label}_iso", f"replace({text}, 't', ' ')")
    layouts = [layout for layout in rule.date_formats if layout not in unsupported_layouts(rule)]
    endings = _ISO_WITH_TIME if rule.part in ("hour", "minute") else _ISO_DAY
    readings = [_read(steps, label, iso, layout, ending) for layout, ending in endings.items()]
    readings += [_read(steps, label, text, layout, _ZONE) for layout in layouts]
    chosen = {
        part: "CASE " + " ".join(f"WHEN {fits} THEN {parts[part]}" for fits, parts in readings) + " END"
        for part in readings[0][1]
    }
    if rule.part != "weekday":
        return chosen[rule.part or "year"]
    return _weekday(
        steps, label, *(steps.let(f"{label}_{part}", chosen[part]) for part in ("year", "month", "day"))
    )


def _read(
    steps: Steps, label: str, rest: str, layout: str, ending: tuple[str, ...]
) -> tuple[str, dict[str, str]]:
    """Whether the text fits the layout, and its parts if so."""
    fields: dict[str, str] = {}
    conditions = []
    for before, code in re.findall("([^%]*)(?:%(.)|$)", layout):
        if before:
            start = sql.text(before.lower())
            after = f"ltrim(substr({rest}, {len(before) + 1}))"
            rest = f"CASE WHEN substr({rest}, 1, {len(before)}) = {start} THEN {after} END"
            rest = steps.let(f"{label}_rest", rest)
        if not code:
            continue
        head = rest if code in _WORDS else f"substr({rest}, 1, {_WIDTHS[code]})"
        size = f"length({head}) - length(ltrim({head}, {_LETTERS if code in _WORDS else DIGITS}))"
        field = f"substr({rest}, 1, {size})"
        if code not in _WORDS:
            least = _WIDTHS[code] if code in "Yy" else 1
            field = f"CASE WHEN {size} >= {least} THEN CAST({field} AS INTEGER) END"
        fields[code] = steps.let(f"{label}_field", field)
        rest = steps.let(f"{label}_rest", f"substr({rest}, {size} + 1)")
        if code in _RANGES:
            conditions.append(f"{fields[code]} BETWEEN {_RANGES[code][0]} AND {_RANGES[code][1]}")
    parts = _parts(steps, label, fields)
    year, month = parts["year"], parts["month"]
    is_leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    february = f"WHEN {is_leap} THEN 29 ELSE 28"
    days = f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31 {february} END"
    conditions += [f"{parts['day']} BETWEEN 1 AND {days}", f"{year} + {month} + {parts['hour']} IS NOT NULL"]
    conditions.append(f"substr(ltrim({rest}), 1, 1) IN {sql.texts(['', *ending])}")
    return steps.let(f"{label}_fits", f"({' AND '.join(conditions)})"), parts


def _parts(steps: Steps, label: str, fields: dict[str, str]) -> dict[str, str]:
    """A field that the layout lacks is that of 1900-01-01 00:00, as for strptime."""
    year, month, hour = fields.get("Y", "1900"), fields.get("m", "1"), fields.get("H", "0")
    if "y" in fields:
        year = steps.let(
            f"{label}_year", f"{fields['y']} + CASE WHEN {fields['y']} < 69 THEN 2000 ELSE 1900 END"
        )
    if word := fields.get("b", fields.get("B")):
        names = " ".join(f"WHEN '{name}' THEN {position}" for position, name in enumerate(_MONTHS, start=1))
        month = steps.let(f"{label}_month", f"CASE substr({word}, 1, 3) {names} END")
    if "I" in fields:
        half = fields.get("p", "'am'")
        hour = steps.let(
            f"{label}_hour", f"{fields['I']} % 12 + CASE {half} WHEN 'am' THEN 0 WHEN 'pm' THEN 12 END"
        )
    return {
        "year": year,
        "month": month,
        "day": fields.get("d", "1"),
        "hour": hour,
        "minute": fields.get("M", "0"),
    }


def _weekday(steps: Steps, label: str, year: str, month: str, day: str) -> str:
    """Sakamoto's method, with Monday as 1. Remainders come off first, since DuckDB's / keeps fractions."""
    year = steps.let(f"{label}_march_year", f"{year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END")
    fours, hundreds, four_hundreds = (f"({year} - {year} % {span}) / {span}" for span in (4, 100, 400))
    offset = f"CAST(substr('032503514624', {month}, 1) AS INTEGER)"
    return f"({year} + {fours} - {hundreds} + {four_hundreds} + {offset} + {day} + 6) % 7 + 1"
