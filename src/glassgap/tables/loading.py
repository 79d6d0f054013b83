"""A source to a `Dataset`, to an account of how it was read, or to the features of a stored model."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassgap.arrays import Json
from glassgap.errors import InputError, did_you_mean
from glassgap.tables.cleaning import Cleaning
from glassgap.tables.dataset import Dataset
from glassgap.tables.dates import DOTTED_CLOCK
from glassgap.tables.formats.frames import from_frame
from glassgap.tables.inference import Wanted, infer_columns, missing_codes, with_codes
from glassgap.tables.options import ReadOptions, Roles
from glassgap.tables.raw import RawTable, Request, tidy_name, unused_name
from glassgap.tables.sources import naming, open_source, source_name
from glassgap.tables.survey import Survey, survey_table
from glassgap.tables.wording import listed, quoted
from glassgap.tasks.registry import task_named

_NO_OPTIONS, _NO_ROLES = ReadOptions(), Roles()


def load_dataset(
    source: Any,
    target: Any = None,
    options: ReadOptions = _NO_OPTIONS,
    roles: Roles = _NO_ROLES,
    name: str | None = None,
) -> Dataset:
    """`target` is a column's name, one value for each row, or None for a source that names its own."""
    survey = _survey(source, target, options, roles)
    table, found = survey.table, survey.target
    with naming(source_name(source)):
        if found is None:
            raise InputError(f"Name the column to predict with --target. {did_you_mean('', table.columns)}")
        if not survey.rules:
            reasons = listed([f"{column!r} ({unused.reason})" for column, unused in survey.unused.items()])
            raise InputError(f"No column is left to predict from: {reasons}. Add a feature, or check --sep.")
    return Dataset(
        name=name or ("table" if table.name == source_name(None) else table.name),
        features=survey.features,
        target=found.values,
        target_name=found.name,
        task=task_named(found.task),
        classes=found.classes,
        row_numbers=found.rows + 1,
        roles=Roles(**{role: table.lookup(column) for role, column in vars(roles).items() if column}),
        by_row=survey.by_row,
        cleaning={feature: rule.to_json() for feature, rule in survey.rules.items()},
        reading=survey.reading(),
    )


def inspect_table(
    source: Any, target: str | None = None, options: ReadOptions = _NO_OPTIONS, roles: Roles = _NO_ROLES
) -> Json:
    """`Dataset.reading`, also for a table with no target or no usable feature."""
    return _survey(source, target, options, roles).reading()


def _survey(source: Any, target: Any, options: ReadOptions, roles: Roles) -> Survey:
    is_name = target is not None and np.ndim(target) == 0
    table = open_source(source, Request(options, (str(target),) if is_name else ()))
    name: str | None
    with naming(source_name(source)):
        if is_name or (target is None and table.target):
            name = table.find(str(target if is_name else table.target), "Target")
        else:
            name = None if target is None else _add_target(table, target, source)
        if name != table.target:
            table.positive = None
        return survey_table(table, name, options, roles)


def _add_target(table: RawTable, target: Any, source: Any) -> str:
    if np.shape(target) not in ((len(table),), (len(table), 1)):
        raise InputError(
            f"The target has shape {np.shape(target)}, and the table has {len(table):,} rows. "
            "Give one value for each row, or the name of a column."
        )
    is_pandas = isinstance(target, pd.Series | pd.DataFrame)
    if is_pandas and isinstance(source, pd.DataFrame) and not target.index.equals(source.index):
        raise InputError(
            "The target's index differs from the table's, so their rows may not match. "
            "Align them, or give target.to_numpy() to match them by position."
        )
    frame = pd.DataFrame(target if is_pandas else np.asarray(target))
    label = tidy_name(frame.columns[0]) if isinstance(frame.columns[0], str) else "target"
    added = from_frame(frame.set_axis(["target"], axis=1).reset_index(drop=True), [])
    if label in table.columns and table.columns[label].equals(added.columns["target"]):
        return label  # As in compare(frame, frame["y"]): the column must not stay among the features.
    name = unused_name(label or "target", set(table.columns))
    table.columns[name] = added.columns["target"]
    table.nominal |= {name} if added.nominal else set()
    return name


def read_features(
    source: Any, cleaning: dict[str, Json], options: ReadOptions = _NO_OPTIONS, target: str | None = None
) -> pd.DataFrame:
    """The features that `cleaning` describes, with one row for each row of the source.

    `attrs["notes"]` tells of any rows that were not cases, such as titles and totals.
    """
    rules = {feature: Cleaning.from_json(rule) for feature, rule in cleaning.items()}
    needed = tuple(dict.fromkeys(rule.column for rule in rules.values()))
    table = open_source(source, Request(options, needed, for_scoring=True))
    with naming(source_name(source)):
        if absent := [column for column in needed if table.lookup(column) is None]:
            taken = {table.lookup(column) for column in (*needed, target) if column}
            advice = did_you_mean(absent[0], [column for column in table.columns if column not in taken])
            advice = advice if advice.endswith("?") else "Add them, under those names."
            if len(table.columns) == 1:
                advice += " The file was read as one column: give its separator with --sep."
            raise InputError(f"The model needs columns that the table lacks: {quoted(absent)}. {advice}")
        codes = missing_codes(table, options.missing)
        names = {feature: table.find(rule.column, "Column") for feature, rule in rules.items()}
        rules = {feature: with_codes(rule, codes[names[feature]]) for feature, rule in rules.items()}
        rules = _as_written_here(rules, names, table, options)
        features = {feature: rule.apply(table.columns[names[feature]]) for feature, rule in rules.items()}
    frame = pd.DataFrame(features, index=pd.RangeIndex(len(table)))
    frame.attrs["notes"] = [note for note in table.notes if note.startswith("Skipped")]
    return frame


def _as_written_here(
    rules: dict[str, Cleaning], names: dict[str, str], table: RawTable, options: ReadOptions
) -> dict[str, Cleaning]:
    """Follow this file's decimal mark and date layout where it shows them, and otherwise the model's.

    Signs such as % are not adopted, since they may mean another unit than the model learnt.
    """
    written = {
        feature: names[feature]
        for feature, rule in rules.items()
        if (rule.kind != "categorical" or rule.from_numbers)
        and table.columns[names[feature]].dtype.kind == "O"
    }
    part = replace(table, columns={name: table.columns[name] for name in written.values()}, labels={})
    codes = [f"{name}={code}" for f, name in written.items() for code in rules[f].missing]
    found = infer_columns(part, replace(options, missing=tuple(codes)), Wanted(quantities=set(part.columns)))
    adapted = dict(rules)
    for feature, name in written.items():
        rule, column = rules[feature], found[name]
        is_sure = not column.is_guess or (rule.kind == "numeric" and table.separator == ",")
        if column.refusal or not is_sure or column.kind == "categorical":
            continue
        if rule.kind == "date" and rule.date_formats[:1] != (DOTTED_CLOCK,):
            adapted[feature] = replace(rule, date_formats=column.rule.date_formats or rule.date_formats)
        elif rule.kind != "date" and column.kind == "numeric":
            adapted[feature] = replace(rule, decimal=column.rule.decimal, thousands=column.rule.thousands)
    return adapted
