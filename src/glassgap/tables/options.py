"""What a user can say about how a table is to be read."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from glassgap.arrays import TASKS
from glassgap.errors import InputError, did_you_mean

_LISTS = ("drop", "keep", "categorical", "missing")
_CHOICES = {"task": TASKS, "decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd")}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command's flag and the Python keyword of the same name."""

    task: str | None = None
    positive: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    no_header: bool = False
    date_order: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in choices:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} cannot be {value!r}. {did_you_mean(value, choices)}")

    @classmethod
    def from_keywords(cls, **keywords: Any) -> "ReadOptions":
        """Options from Python keywords or parsed flags. None means not given.

        Lists may be given as one value, and `missing` also as ``{column: value or values}``. An entry such
        as ``"a,b"`` is split later, when the table shows whether it is the name of one column.
        """
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"{name!r} is not an option for reading. {did_you_mean(name, known)}")
        given = {name: value for name, value in keywords.items() if value is not None}
        return cls(**{name: _normalised(name, value) for name, value in given.items()})


def _normalised(name: str, value: Any) -> Any:
    if name == "no_header":
        return bool(value)
    if name == "missing" and isinstance(value, dict):
        return tuple(f"{column}={code}" for column, codes in value.items() for code in _texts(codes))
    return _texts(value) if name in _LISTS else str(value)


def _texts(value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value)) if several else (str(value),)
