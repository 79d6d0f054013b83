"""What `glassgap predict` writes for a table, and what it reports about the input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassgap.core.errors import InputError
from glassgap.core.wording import counted, quoted
from glassgap.deploy.schema import ModelFile
from glassgap.formula.terms import ColumnRule, number_text
from glassgap.tables.for_scoring import read_features
from glassgap.tables.options import ReadOptions
from glassgap.tables.typing.cleaning import Cleaning

_NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Scored:
    """One row of `predictions` for each input row. `notes` tell of skipped lines and counted cells."""

    predictions: pd.DataFrame
    notes: list[str]


def output_names(model: ModelFile) -> list[str]:
    classes = model.classes if model.task.family.per_class else ()
    return ["prediction", *(f"probability_{label}" for label in classes)]


def check_copied(model: ModelFile, copy: Sequence[str]) -> None:
    for name in copy:
        if name in output_names(model) or copy.count(name) > 1:
            raise InputError(
                f"--copy {name!r} would give two output columns that name. Rename it, or leave it out."
            )


def read_inputs(
    model: ModelFile,
    source: Any,
    options: ReadOptions = _NO_OPTIONS,
    further: dict[str, Cleaning] | None = None,
) -> pd.DataFrame:
    return read_features(source, model.cleaning | (further or {}), options, model.target)


def score_table(model: ModelFile, source: Any, options: ReadOptions, copy: Sequence[str]) -> Scored:
    formula = model.formula
    check_copied(model, copy)
    # A copied column may be a feature too, so it is read under a name that no feature can have.
    prefix = "+" * max(map(len, formula.rules), default=1)
    features = read_inputs(
        model, source, options, {prefix + name: Cleaning(name, "categorical") for name in copy}
    )
    values = formula.predict(features)
    columns = [values]
    if model.task.family.per_class:
        columns = [np.array(model.classes, dtype=object)[values.argmax(axis=1)], *values.T]
    copied = {name: features[prefix + name] for name in copy}
    predictions = pd.DataFrame(
        copied | dict(zip(output_names(model), columns, strict=True)), index=features.index
    )
    counts = [note for name, rule in formula.rules.items() for note in _notes(rule, features[name])]
    return Scored(predictions, [*features.attrs["notes"], *counts])


def _notes(rule: ColumnRule, column: pd.Series) -> list[str]:
    notes = []
    if missing := int(column.isna().sum()):
        fate = f"filled with {number_text(rule.fill)}" if rule.kind == "numeric" else "in no set of levels"
        notes.append(f"{counted(missing, 'missing value')}, {fate}")
    if rule.kind == "categorical":
        unseen = column[column.notna() & ~column.isin(rule.levels)].astype(object)
        if len(unseen):
            levels = quoted(unseen.value_counts().index, 3)
            notes.append(
                f"{counted(len(unseen), 'row')} with an unseen level ({levels}), in no set of levels"
            )
    elif outside := int(((column < rule.low) | (column > rule.high)).sum()):
        limits = f"{number_text(rule.low)} to {number_text(rule.high)}"
        notes.append(f"{counted(outside, 'value')} outside {limits}, held at the nearer limit")
    return [f"Column {rule.name!r}: {note}." for note in notes]
