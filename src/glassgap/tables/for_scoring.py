"""A source to the features of a stored model, by the model's own rules."""

from dataclasses import replace

import pandas as pd

from glassgap.core.errors import InputError, did_you_mean
from glassgap.core.wording import quoted
from glassgap.tables.options import ReadOptions
from glassgap.tables.raw import RawTable, Request, Skipped
from glassgap.tables.sources.opening import opened
from glassgap.tables.typing.cleaning import Cleaning
from glassgap.tables.typing.dates import DOTTED_CLOCK
from glassgap.tables.typing.inference import Wanted, infer_columns, missing_codes, with_codes

_NO_OPTIONS = ReadOptions()


def read_features(
    source: object, rules: dict[str, Cleaning], options: ReadOptions = _NO_OPTIONS, target: str | None = None
) -> pd.DataFrame:
    """The features that `rules` make, with one row for each row of the source.

    `attrs["notes"]` tells of any rows that were not cases, such as titles and totals.
    """
    needed = tuple(dict.fromkeys(rule.column for rule in rules.values()))
    with opened(source, Request(options, needed, for_scoring=True)) as table:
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
    frame.attrs["notes"] = [str(note) for note in table.notes if isinstance(note, Skipped)]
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
