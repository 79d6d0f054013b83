"""What model.json holds. A damaged file is refused here, before it reaches a prediction or an export."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, ValidationError

from glassgap.core.errors import InputError, check_format
from glassgap.core.types import Json
from glassgap.formula.formula import Formula
from glassgap.tables.typing.cleaning import DATE_PARTS, Cleaning
from glassgap.tasks.registry import TASKS
from glassgap.tasks.task import Task

FORMAT = 1


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class _Plain(Entry):
    column: str
    kind: Literal["linear", "missing"]


class _Knotted(Entry):
    column: str
    kind: Literal["above", "below", "greater", "at_most"]
    knot: float


class _LevelSet(Entry):
    column: str
    kind: Literal["in"]
    levels: tuple[str, ...] = Field(min_length=1)


class _Term(Entry):
    factors: tuple[Annotated[_Plain | _Knotted | _LevelSet, Field(discriminator="kind")], ...] = Field(
        min_length=1, max_length=2
    )
    coefficients: tuple[float, ...]
    importance: float


class _Column(Entry):
    # A misspelt rule of cleaning would otherwise be passed over, and change predictions.
    model_config = ConfigDict(extra="forbid")

    name: str
    importance: float
    heading: str
    cleaning: Annotated[Cleaning, PlainSerializer(Cleaning.to_json)]


class _Numeric(_Column):
    kind: Literal["numeric"]
    low: float
    high: float
    fill: float


class _Categorical(_Column):
    kind: Literal["categorical"]
    levels: tuple[str, ...]


class ModelFile(Entry):
    """A formula, and the rules that make its columns from a raw table. docs/export.md explains each key."""

    format: int
    kind: Literal["model"] = "model"
    glassgap: str = ""
    target: str | None
    fitted_on: str | None = None
    task_name: str = Field(alias="task")
    classes: tuple[str, ...]
    intercept: tuple[float, ...]
    terms: tuple[_Term, ...]
    columns: tuple[Annotated[_Numeric | _Categorical, Field(discriminator="kind")], ...]

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]

    @cached_property
    def formula(self) -> Formula:
        return Formula.from_json(self.to_json())

    @cached_property
    def cleaning(self) -> dict[str, Cleaning]:
        return {column.name: column.cleaning for column in self.columns}

    @cached_property
    def headings(self) -> dict[str, str]:
        return {column.name: column.heading for column in self.columns}

    def to_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    @classmethod
    def load(cls, stored: object, subject: str) -> Self:
        document = stored if isinstance(stored, dict) else {}
        check_format(document.get("format"), FORMAT, subject)
        if document.get("kind", "model") != "model" or not {"terms", "intercept"} & document.keys():
            raise InputError(
                f"{subject} holds no formula. Give the model.json that `glassgap compare` writes."
            )
        try:
            model = cls.model_validate_json(json.dumps(document))
        except ValidationError as error:
            fault = _in_plain_words(error)
        else:
            faults = (f"{place} cannot be {value!r}" for place, value, fits in model._entries() if not fits)
            if not (fault := next(faults, "")):
                return model
        raise InputError(f"{subject} is damaged: {fault[:200]}. Copy it again, or fit the model again.")

    def _entries(self) -> Iterator[tuple[str, object, bool]]:
        """The place and value of each entry that must agree with another, and whether it does."""
        yield "task", self.task_name, self.task_name in TASKS
        count, per_class = len(self.classes), self.task.family.per_class
        is_right_count = count > 2 if per_class else count == 2 * self.task.has_classes
        yield "classes", list(self.classes), is_right_count and len(set(self.classes)) == count
        yield "intercept", list(self.intercept), len(self.intercept) == (count if per_class else 1)
        kinds: dict[str, str] = {}
        for position, column in enumerate(self.columns):
            place, rule = f"columns[{position}]", column.cleaning
            yield f"{place}.name", column.name, column.name not in kinds
            kinds[column.name] = column.kind
            if column.kind == "numeric":
                yield f"{place}.high", column.high, column.high >= column.low
            yield (
                f"{place}.cleaning.kind",
                rule.kind,
                (rule.kind == "categorical") != (column.kind == "numeric"),
            )
            yield f"{place}.cleaning.decimal", rule.decimal, rule.decimal in (".", ",")
            yield f"{place}.cleaning.part", rule.part, rule.kind != "date" or rule.part in DATE_PARTS
        for position, term in enumerate(self.terms):
            place, numbers = f"terms[{position}]", list(term.coefficients)
            yield f"{place}.coefficients", numbers, len(numbers) == len(self.intercept)
            for index, factor in enumerate(term.factors):
                yield f"{place}.factors[{index}].column", factor.column, factor.column in kinds
                suits = (factor.kind == "in") == (kinds[factor.column] == "categorical")
                yield f"{place}.factors[{index}].kind", factor.kind, suits or factor.kind == "missing"


def _in_plain_words(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])[1:]
    # pydantic names the kind of a factor or a column as though it were a key.
    place = re.sub(r"((?:factors|columns)\[\d+\])\.\w+", r"\1", place)
    if fault["type"] == "missing":
        return f"{place} is absent"
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return "{0} has the unknown rule {2!r}".format(*place.rpartition("."))
    if fault["type"] == "union_tag_not_found":
        return f"{place}.kind is absent"
    if fault["type"] == "union_tag_invalid":
        return f"{place}.kind cannot be {fault['input']['kind']!r}"
    return f"{place} cannot be {fault['input']!r}" if place else "it holds text that is not Unicode"
