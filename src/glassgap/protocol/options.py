"""What a user can say about the protocol."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from glassgap.catalog.custom import CustomModel
from glassgap.catalog.extractors import EXTRACTORS, NO_EXTRACTOR
from glassgap.catalog.metrics import metric_named
from glassgap.catalog.registry import MODELS
from glassgap.errors import InputError, did_you_mean
from glassgap.protocol.presets import PRESETS

_LEAST = {"draws": 1, "folds": 2, "repeats": 1, "max_rows": 20, "max_terms": 1, "seed": 0}
_SIGNS = {"+": 1, "-": -1, "−": -1, "1": 1, "+1": 1, "-1": -1}


@dataclass(frozen=True)
class Options:
    """Each field is the flag and the Python keyword of that name. None leaves it to the preset."""

    preset: str = "standard"
    models: tuple[str, ...] | None = None
    extractors: tuple[str, ...] | None = None
    draws: int | None = None
    folds: int | None = None
    repeats: int | None = None
    max_rows: int | None = None
    max_terms: int = 30
    metric: str | None = None
    margin: float | None = None
    seed: int = 0
    monotone: Mapping[str, int] = field(default_factory=dict)
    refit: bool = False
    custom: tuple[CustomModel, ...] = ()

    def __post_init__(self) -> None:
        if not all(isinstance(model, CustomModel) for model in self.custom):
            raise InputError("custom= takes a list of glassgap.CustomModel(name, estimator, side).")
        own = [model.name for model in self.custom]
        if len(set(own)) < len(own):
            raise InputError("Two custom models have the same name. Give each a name of its own.")
        _check_names("preset", [self.preset], PRESETS)
        _check_names("model", self.models or (), [*MODELS, *own])
        _check_names("extractor", self.extractors or (), [NO_EXTRACTOR, *EXTRACTORS])
        if self.models == () and not own:
            raise InputError("--models names no model. See `glassgap models`, or leave it out.")
        for name, least in _LEAST.items():
            check_whole_number(name, getattr(self, name), least)
        margin = self.margin
        if margin is not None and not (isinstance(margin, Real) and 0 <= margin < math.inf):
            raise InputError(f"--margin cannot be {margin!r}. Give a number that is 0 or more.")

    @classmethod
    def from_keywords(cls, **keywords: Any) -> "Options":
        """Options from Python keywords or parsed flags. None means not given."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given.keys() & {"models", "extractors"}:
            names = given[name].split(",") if isinstance(given[name], str) else given[name]
            given[name] = tuple(dict.fromkeys(filter(None, (str(item).strip() for item in names))))
        for name in given.keys() & _LEAST:
            given[name] = int(given[name]) if isinstance(given[name], Integral) else given[name]
        if "metric" in given:
            given["metric"] = metric_named(str(given["metric"])).name
        if "monotone" in given:
            given["monotone"] = _directions(given["monotone"])
        if "custom" in given:
            several = isinstance(given["custom"], list | tuple)
            given["custom"] = tuple(given["custom"]) if several else (given["custom"],)
        return cls(**given)


def split_keywords(keywords: Mapping[str, Any], *kinds: Any) -> list[dict[str, Any]]:
    """Deal keywords out to the option classes that have fields of those names."""
    names = [[option.name for option in fields(kind)] for kind in kinds]
    known = [name for group in names for name in group]
    for name in keywords:
        if name not in known:
            raise InputError(f"There is no option {name!r}. {did_you_mean(name, known)}")
    return [{name: keywords[name] for name in group if keywords.get(name) is not None} for group in names]


def check_whole_number(name: str, value: object, least: int) -> None:
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        flag = name.replace("_", "-")
        raise InputError(f"--{flag} cannot be {value!r}. Give a whole number that is {least} or more.")


def _check_names(noun: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no {noun} {name!r}. {did_you_mean(str(name), known)}")


def _directions(given: str | Mapping[str, Any] | Iterable[str]) -> dict[str, int]:
    if isinstance(given, Mapping):
        items = [(str(column), str(sign)) for column, sign in given.items()]
    else:
        items, column = [], ""
        # A column's name may hold commas, so a piece counts only once it ends in a direction.
        for piece in (given if isinstance(given, str) else ",".join(given)).split(","):
            column += piece
            name, colon, sign = column.rpartition(":")
            if colon and sign.strip() in _SIGNS:
                items.append((name.strip(), sign.strip()))
                column = ""
            else:
                column += ","
        if column.strip(", "):
            items.append((column.rstrip(","), ""))
    for name, sign in items:
        if sign not in _SIGNS:
            raise InputError(f"--monotone gives no direction for {name!r}. Write COL:+ or COL:-.")
        if {_SIGNS.get(other) for same, other in items if same == name} >= {1, -1}:
            raise InputError(f"--monotone gives both directions for {name!r}. Keep one.")
    return {name: _SIGNS[sign] for name, sign in items}
