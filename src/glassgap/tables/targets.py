"""The column to predict: its task, its classes and its positive class."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgap.arrays import Floats, Ints
from glassgap.errors import InputError, did_you_mean
from glassgap.tables.cells import Cells, number_text
from glassgap.tables.column import Column
from glassgap.tables.options import ReadOptions
from glassgap.tables.roles import role_values
from glassgap.tables.wording import counted, flag, quoted
from glassgap.tasks.registry import task_named
from glassgap.tasks.task import Task

_MOST_NUMBERED_CLASSES = 10
_MOST_CLASSES = 1000
_NO_AND_YES = (("0", "1"), ("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"))


@dataclass(frozen=True, eq=False)
class Target:
    """`values` belong to `rows`, the positions of the rows that have a target."""

    name: str
    task: Task
    classes: tuple[str, ...]
    values: Floats | Ints
    rows: Ints
    notes: list[str]


def make_target(
    column: Column, options: ReadOptions, usual_positive: str | None, weight: Column | None = None
) -> Target:
    name, rows = column.name, np.flatnonzero(column.values.notna())
    values = column.values.iloc[rows]
    distinct = values.nunique()
    _refuse_unusable(column, values, distinct)
    task = _task(column, values, distinct, options)
    stated = f"The task is {task}" + ("." if task == options.task else f", since {_why(column, distinct)}")
    notes = [stated]
    if dropped := len(column.values) - len(rows):
        notes.append(f"Dropped {counted(dropped, 'row')} with no value of the target {name!r}.")
    if task != "binary" and options.positive is not None:
        raise InputError(
            f"--positive is for two classes, and the task for {name!r} is {task}. "
            "Leave it out, or add --task binary to set that class against all the others."
        )
    if task == "regression":
        return Target(name, task_named(task), (), values.to_numpy(dtype=float), rows, notes)
    classes, codes = _classes(values)
    if task == "binary":
        asked = usual_positive if options.positive is None else options.positive
        if asked is None:
            weights = None if weight is None else role_values("weight", weight, rows, [])
            positive, why = _usual_positive(classes, codes, column.rule.labels, weights)
        else:
            positive, why = _find_class(asked, classes, column), ""
        label, codes = classes[positive], (codes == positive).astype(np.int64)
        classes = (classes[1 - positive] if distinct == 2 else f"not {label}", label)
        notes.append(f"The positive class is {label!r}{why}.")
    return Target(name, task_named(task), classes, codes, rows, notes)


def _refuse_unusable(column: Column, values: pd.Series, distinct: int) -> None:
    subject = f"Target {column.name!r}"
    if column.kind == "date":
        raise InputError(f"{subject} holds dates. Choose another column, or turn it into a duration.")
    if distinct == 0:
        raise InputError(f"{subject} is missing in every row. Choose another column, or check --missing.")
    if distinct == 1:
        advice = "Use rows of both outcomes, or choose another column."
        if column.values.hasnans:
            advice = "If a blank means the other outcome, fill it in."
        raise InputError(
            f"{subject} has only one class or value, {_classes(values)[0][0]!r}, so there is nothing to "
            f"predict. {advice}"
        )


def _task(column: Column, values: pd.Series, distinct: int, options: ReadOptions) -> str:
    subject, is_numeric = f"Target {column.name!r}", column.kind == "numeric"
    if options.task == "regression":
        if not is_numeric:
            raise InputError(
                f"{subject} holds labels such as {quoted(values.cat.categories, 3)}, and regression needs "
                "numbers. Correct them, name them with --missing, or leave --task out."
            )
        return "regression"
    if distinct == 2 or (options.task == "binary" and options.positive is not None):
        return "binary"
    if options.task == "binary":
        raise InputError(
            f"{subject} has {distinct:,} values, not two: {quoted(_classes(values)[0])}. Name one with "
            "--positive to set it against the others, or leave --task out."
        )
    is_many = distinct > max(3, len(values) / 2)
    if (
        is_numeric
        and not options.task
        and (is_many or distinct > _MOST_NUMBERED_CLASSES or (values % 1).any())
    ):
        return "regression"
    if is_many or distinct > _MOST_CLASSES:
        raise InputError(
            f"{subject} has {distinct:,} different values in {len(values):,} rows, too many for classes: "
            f"{quoted(_classes(values)[0], 3)}. Choose another column or, if these are numbers, give "
            "--task regression."
        )
    return "multiclass"


def _why(column: Column, distinct: int) -> str:
    if column.kind == "categorical":
        return f"{column.name!r} has {distinct:,} labels."
    return f"{column.name!r} has {distinct:,} different numbers; --task changes that."


def _classes(values: pd.Series) -> tuple[tuple[str, ...], Ints]:
    """Numbers in their own order, and text in an order that ignores letter case."""
    codes, found = pd.factorize(values)
    labels = [label if isinstance(label, str) else number_text(label) for label in found]
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce")
    order = np.argsort([label.lower() for label in labels] if numbers.hasnans else numbers.to_numpy())
    return tuple(labels[position] for position in order), np.argsort(order)[codes]


def _usual_positive(
    classes: tuple[str, ...], codes: Ints, value_labels: dict[str, str], weights: Floats | None
) -> tuple[int, str]:
    """The class that says yes, which no sample can change, or else the rarer. And the reason."""
    code_of = {label: code for code, label in value_labels.items()}
    for spellings in (classes, [code_of.get(label, label) for label in classes]):
        folded = [re.sub(r"^([01])[.,]0*$", r"\1", spelling.lower()) for spelling in spellings]
        for no, yes in _NO_AND_YES:
            if {no, yes} == set(folded):
                return folded.index(yes), "; --positive changes that"
    first, second = np.bincount(codes, weights)
    why = ", the rarer" if weights is None else ", the rarer by weight"
    why = " (the two are equally common)" if first == second else why
    return int(second <= first), f"{why}; --positive changes that"


def _find_class(asked: str, classes: tuple[str, ...], column: Column) -> int:
    cells = Cells.of(pd.Series([asked], dtype="str"))
    as_code = replace(column.rule, from_numbers=True).level_texts(cells).iloc[0]
    folded = [label.lower() for label in classes]
    for spelling in (asked.strip().lower(), str(as_code).lower()):
        if spelling in folded:
            return folded.index(spelling)
    raise InputError(
        f"{flag('positive', asked)} is not a class of {column.name!r}. {did_you_mean(asked, classes)}"
    )
