"""A source to a `Dataset`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassgap.arrays import Json
from glassgap.tables.cells import holds_numbers
from glassgap.tables.cleaning import Cleaning
from glassgap.tables.dataset import Dataset, Roles
from glassgap.tables.options import ReadOptions
from glassgap.tables.reader import read_table


def load_dataset(
    source: Any,
    target: Any = None,
    options: ReadOptions = ReadOptions(),
    roles: Roles = Roles(),
    name: str | None = None,
) -> Dataset:
    table = read_table(source)
    frame, target = table.frame, table.target if target is None else target
    if not isinstance(target, str):
        frame, target = frame.assign(target=np.asarray(target)), "target"
    rows = np.flatnonzero(frame[target].notna())
    frame = frame.iloc[rows].reset_index(drop=True)
    y, distinct = frame[target], frame[target].nunique()
    task: Any = options.task or (
        "binary" if distinct == 2 else "regression" if holds_numbers(y) and distinct > 10 else "multiclass"
    )
    classes: tuple[str, ...] = ()
    if task != "regression":
        y = Cleaning(target, "categorical").apply(y)
        classes = tuple(y.value_counts().index if task == "binary" else y.cat.categories)
        y = y.cat.reorder_categories(classes).cat.codes.astype(int)
    by_role = {role: column for role, column in vars(roles).items() if column}
    rules = {}
    for column in frame.columns.drop([target, *options.drop, *by_role.values()]):
        if holds_numbers(frame[column]) and column not in options.categorical:
            rules[column] = Cleaning(column, "numeric")
        else:
            levels = Cleaning(column, "categorical").apply(frame[column]).cat.categories
            rules[column] = Cleaning(
                column, "categorical", levels=tuple(levels), from_numbers=holds_numbers(frame[column])
            )
    cleaning = {
        column: rule.to_json() for column, rule in rules.items() if frame[column].nunique(dropna=False) > 1
    }
    by_row = {
        role: pd.factorize(frame[c])[0]
        if role == "group"
        else frame[c].to_numpy(bool if role == "test_column" else float)
        for role, c in by_role.items()
    }
    columns = [
        {
            "name": c,
            "kind": "numeric" if holds_numbers(frame[c]) else "categorical",
            "missing": int(frame[c].isna().sum()),
            "used": c in cleaning,
            "reason": None,
        }
        for c in frame
    ]
    reading = {
        "rows": len(table.frame),
        "task": task,
        "target": target,
        "positive": classes[1] if task == "binary" else None,
        "columns": columns,
        "notes": [],
        "checks": [],
    }
    name = name or (Path(source).name if isinstance(source, str | Path) else "table")
    return Dataset(
        name,
        read_features(frame, cleaning),
        y.to_numpy(int if classes else float),
        target,
        task,
        classes,
        rows + 1,
        roles,
        by_row,
        cleaning,
        reading,
    )


def read_features(
    source: Any, cleaning: dict[str, Json], options: ReadOptions = ReadOptions()
) -> pd.DataFrame:
    frame = read_table(source).frame
    return pd.DataFrame(
        {name: Cleaning.from_json(rule).apply(frame[rule["column"]]) for name, rule in cleaning.items()},
        index=frame.index,
    )
