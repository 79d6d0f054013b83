"""Refuse a model.json that is damaged, before any part of it reaches a prediction or an export."""

import re
import sys
from collections.abc import Callable
from typing import Any, get_args

from glassgap.arrays import TASKS, Json
from glassgap.errors import InputError
from glassgap.readable.terms import KNOTTED, FactorKind
from glassgap.tables.cleaning import DATE_PARTS

Test = Callable[[Any], bool]


class _Damage(Exception):
    """What is wrong, and where in the file."""


def _text(value: Any) -> bool:
    # Half of a surrogate pair is valid JSON, but cannot be printed.
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def _number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max


def _flag(value: Any) -> bool:
    return isinstance(value, bool)


def _entry(value: Any) -> bool:
    return isinstance(value, dict)


def _one_of(*choices: object) -> Test:
    return lambda value: value in choices


def _list_of(test: Test, *lengths: int) -> Test:
    return lambda value: (
        isinstance(value, list) and all(map(test, value)) and (not lengths or len(value) in lengths)
    )


_TEXTS = _list_of(_text)
_CLEANING: dict[str, Test] = {
    "column": _text,
    "kind": _one_of("numeric", "categorical", "date"),
    "missing": _TEXTS,
    "missing_numbers": _list_of(_number),
    "decimal": _one_of(".", ","),
    "thousands": _text,
    "symbols": _TEXTS,
    "accounting": _flag,
    "from_numbers": _flag,
    "labels": lambda value: _entry(value) and _TEXTS([*value, *value.values()]),
    "levels": _TEXTS,
    "date_formats": _TEXTS,
    "part": _one_of(*DATE_PARTS),
}


def check_document(document: Json, subject: str) -> None:
    if document.get("kind", "model") != "model" or ("terms" not in document and "intercept" not in document):
        raise InputError(f"{subject} holds no formula. Give the model.json that `glassgap compare` writes.")
    try:
        _check_formula(document)
    except _Damage as damage:
        raise InputError(f"{subject} is damaged: {damage}. Copy it again, or fit the model again.") from None


def _require(entry: Json, place: str, **tests: Test) -> None:
    for key, test in tests.items():
        if key not in entry:
            raise _Damage(f"{place}{key} is absent")
        if not test(entry[key]):
            raise _Damage(f"{place}{key} cannot be {repr(entry[key])[:60]}")


def _check_formula(document: Json) -> None:
    _require(
        document, "", task=_one_of(*TASKS), classes=_TEXTS, target=lambda name: name is None or _text(name)
    )
    task, count = document["task"], len(document["classes"])
    fits_task = {"regression": count == 0, "binary": count == 2, "multiclass": count > 2}[task]
    _require(document, "", classes=lambda classes: fits_task and len(set(classes)) == count)
    per_score = _list_of(_number, count if task == "multiclass" else 1)
    _require(document, "", intercept=per_score, terms=_list_of(_entry), columns=_list_of(_entry))
    kinds: dict[str, str] = {}
    for position, column in enumerate(document["columns"]):
        _require(column, f"columns[{position}].", name=lambda name: _text(name) and name not in kinds)
        _check_column(column, f"columns[{position}].")
        kinds[column["name"]] = column["kind"]
    for position, term in enumerate(document["terms"]):
        place = f"terms[{position}]."
        _require(term, place, factors=_list_of(_entry, 1, 2), coefficients=per_score, importance=_number)
        for index, factor in enumerate(term["factors"]):
            _check_factor(factor, f"{place}factors[{index}].", kinds)


def _check_column(column: Json, place: str) -> None:
    _require(column, place, kind=_one_of("numeric", "categorical"), importance=_number)
    _require(column, place, heading=_text, cleaning=_entry)
    if column["kind"] == "numeric":
        _require(
            column,
            place,
            low=_number,
            fill=_number,
            high=lambda high: _number(high) and high >= column["low"],
        )
    else:
        _require(column, place, levels=_TEXTS)
    cleaning, place = column["cleaning"], f"{place}cleaning."
    _require(cleaning, place, column=_text, kind=lambda kind: (kind == "categorical") == ("levels" in column))
    for key in cleaning:
        if key not in _CLEANING:
            raise _Damage(f"{place[:-1]} has the unknown rule {key!r}")
        _require(cleaning, place, **{key: _CLEANING[key]})
    if cleaning["kind"] == "date":
        _require(cleaning, place, part=_CLEANING["part"])


def _check_factor(factor: Json, place: str, kinds: dict[str, str]) -> None:
    _require(factor, place, column=_one_of(*kinds))
    for_numbers = [kind for kind in get_args(FactorKind) if kind != "in"]
    allowed = for_numbers if kinds[factor["column"]] == "numeric" else ["in", "missing"]
    _require(factor, place, kind=_one_of(*allowed))
    if factor["kind"] in KNOTTED:
        _require(factor, place, knot=_number)
    if factor["kind"] == "in":
        _require(factor, place, levels=lambda levels: _TEXTS(levels) and len(levels) > 0)
