"""The pieces of a formula: column rules, factors and terms."""

import json
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from glassgap.core.types import Floats, Json

FactorKind = Literal["linear", "above", "below", "greater", "at_most", "in", "missing", "equals"]
KNOTTED: tuple[FactorKind, ...] = ("above", "below", "greater", "at_most")
STEPS: tuple[FactorKind, ...] = ("greater", "at_most")


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0").replace("-", "−", int(value < 0))


def name_text(name: str) -> str:
    """A column's name, quoted where it could be taken for part of the formula."""
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else json.dumps(name, ensure_ascii=False)


@dataclass(frozen=True)
class ColumnRule:
    """How one column is prepared before any factor but `missing` and `equals` reads it.

    A number is replaced by `fill` if it is missing or a `special` code, and is then held between `low`
    and `high`.
    A categorical value is compared as text, and one that is missing or not among `levels` (those
    seen in training) belongs to no level set. With `ordered`, `levels` run from lowest to highest.
    """

    name: str
    kind: Literal["numeric", "categorical"]
    low: float = 0.0
    high: float = 0.0
    fill: float = 0.0
    levels: tuple[str, ...] = ()
    special: tuple[float, ...] = ()
    ordered: bool = False

    def numbers(self, column: pd.Series) -> Floats:
        return self.hold(column.to_numpy(dtype=float, na_value=np.nan))

    def hold(self, values: Floats) -> Floats:
        absent = np.isnan(values) | np.isin(values, self.special)
        held: Floats = np.clip(np.where(absent, self.fill, values), self.low, self.high)
        return held

    def to_json(self) -> Json:
        named: Json = {"name": self.name, "kind": self.kind}
        if self.kind == "categorical":
            return named | {"levels": list(self.levels)} | ({"ordered": True} if self.ordered else {})
        special = {"special": list(self.special)} if self.special else {}
        return named | {"low": self.low, "high": self.high, "fill": self.fill} | special

    @classmethod
    def from_json(cls, stored: Json) -> "ColumnRule":
        if stored["kind"] == "categorical":
            levels, ordered = tuple(stored["levels"]), stored.get("ordered", False)
            return cls(stored["name"], "categorical", levels=levels, ordered=ordered)
        low, high, fill = (float(stored[key]) for key in ("low", "high", "fill"))
        special = tuple(map(float, stored.get("special", ())))
        return cls(stored["name"], "numeric", low, high, fill, special=special)


def knotted_values(kind: FactorKind, numbers: Floats, knot: float) -> Floats:
    """A factor's values on numbers that are already filled and clamped."""
    if kind == "above":
        return np.maximum(0.0, numbers - knot)
    if kind == "below":
        return np.maximum(0.0, knot - numbers)
    if kind == "greater":
        return (numbers > knot).astype(float)
    if kind == "at_most":
        return (numbers <= knot).astype(float)
    return numbers


@dataclass(frozen=True)
class Factor:
    """A function of one column.

    By `kind`: `linear` is x, `above` is max(0, x − knot), `below` is max(0, knot − x), `greater` is
    [x > knot], `at_most` is [x ≤ knot], `in` is [x in levels], `missing` is [x is missing], and
    `equals` is [x = knot], for a special code.
    """

    column: str
    kind: FactorKind
    knot: float = 0.0
    levels: tuple[str, ...] = ()

    def values(self, column: pd.Series, rule: ColumnRule) -> Floats:
        if self.kind == "missing":
            return np.asarray(column.isna(), dtype=float)
        if self.kind == "equals":
            return np.asarray(column.to_numpy(dtype=float, na_value=np.nan) == self.knot, dtype=float)
        if self.kind == "in":
            return np.asarray(column.isin(self.levels), dtype=float)
        return knotted_values(self.kind, rule.numbers(column), self.knot)

    def __str__(self) -> str:
        name, knot = name_text(self.column), number_text(self.knot)
        shift = "" if self.knot == 0 else f" {'+' if self.knot < 0 else '−'} {number_text(abs(self.knot))}"
        return {
            "linear": name,
            "above": f"max(0, {name}{shift})",
            "below": f"max(0, {knot} − {name})",
            "greater": f"[{name} > {knot}]",
            "at_most": f"[{name} ≤ {knot}]",
            "in": f"[{name} in {{{', '.join(map(repr, self.levels))}}}]",
            "missing": f"[{name} is missing]",
            "equals": f"[{name} = {knot}]",
        }[self.kind]

    def to_json(self) -> Json:
        knot = {"knot": self.knot} if self.kind in (*KNOTTED, "equals") else {}
        levels = {"levels": list(self.levels)} if self.kind == "in" else {}
        return {"column": self.column, "kind": self.kind} | knot | levels

    @classmethod
    def from_json(cls, stored: Json) -> "Factor":
        knot, levels = float(stored.get("knot", 0)), tuple(stored.get("levels", ()))
        return cls(stored["column"], stored["kind"], knot, levels)


Product = tuple[Factor, ...]


@dataclass(frozen=True)
class Term:
    """A product of one or two factors, which may read the same column.

    Attributes
    ----------
    coefficients : tuple of float
        One number, or one for each class of a multiclass formula.
    importance : float
        The standard deviation of the term's contribution over the training rows.
    """

    factors: tuple[Factor, ...]
    coefficients: tuple[float, ...]
    importance: float = 0.0

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.column for factor in self.factors))

    @property
    def product(self) -> str:
        return " × ".join(map(str, self.factors))

    def __str__(self) -> str:
        numbers = ", ".join(map(number_text, self.coefficients))
        return f"{numbers if len(self.coefficients) == 1 else f'({numbers})'} × {self.product}"

    def __repr__(self) -> str:
        return f"<Term {self}>"

    def to_json(self) -> Json:
        return {
            "factors": [factor.to_json() for factor in self.factors],
            "coefficients": list(self.coefficients),
            "importance": self.importance,
        }

    @classmethod
    def from_json(cls, stored: Json) -> "Term":
        factors = tuple(map(Factor.from_json, stored["factors"]))
        return cls(factors, tuple(map(float, stored["coefficients"])), float(stored["importance"]))
