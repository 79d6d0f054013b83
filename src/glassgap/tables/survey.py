"""A table examined for one analysis: its target, roles, features and checks."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from glassgap.core.errors import InputError
from glassgap.core.types import Ints
from glassgap.core.wording import flag, listed
from glassgap.tables.checks import values as checks
from glassgap.tables.checks.leaks import find_leaks
from glassgap.tables.checks.repeats import find_repeats
from glassgap.tables.features import MANY_LEVELS, Unused, features_of, is_named_as_id, on_rows, why_unused
from glassgap.tables.options import OF_TARGET, PURPOSES, QUANTITIES, ReadOptions, Roles
from glassgap.tables.raw import RawTable
from glassgap.tables.reading import Check, ColumnReading, Reading
from glassgap.tables.roles import role_values
from glassgap.tables.targets import Target, make_target
from glassgap.tables.typing.cleaning import Cleaning
from glassgap.tables.typing.column import Column
from glassgap.tables.typing.dates import is_time_of_day
from glassgap.tables.typing.inference import Wanted, infer_columns, reading_notes, remarks_on
from glassgap.tables.typing.order import put_in_order, stated_orders
from glassgap.tasks.registry import TASKS, task_named


@dataclass
class Survey:
    """`features` and `by_row` cover `rows`, the positions of the rows that have a target."""

    table: RawTable
    columns: dict[str, Column]
    target: Target | None
    rows: Ints
    unused: dict[str, Unused]
    notes: list[str]
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    rules: dict[str, Cleaning] = field(default_factory=dict)
    by_row: dict[str, np.ndarray] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)

    def reading(self) -> Reading:
        """What `inspect --json` prints."""
        target = self.target
        return {
            "format": 1,
            "name": self.table.name or "the table",
            "rows": len(self.table),
            "rows_used": len(self.rows),
            "task": target.task.name if target else None,
            "target": target.name if target else None,
            "classes": list(target.classes) if target else [],
            "positive": target.task.positive(target.classes) if target else None,
            "columns": [self._describe(column) for column in self.columns.values()],
            "notes": list(map(str, self.notes)),
            "checks": self.checks,
        }

    def _describe(self, column: Column) -> ColumnReading:
        unused, values = self.unused.get(column.name), column.values
        described: ColumnReading = {
            "name": column.name,
            "kind": "text" if column.refusal or (unused and unused.is_text) else column.kind,
            "missing": int(pd.isna(values.array).sum()),
            "used": unused is None,
            "reason": unused.reason if unused else None,
            "notes": [remark.replace("{}", repr(column.name), 1) for remark in remarks_on(column)],
        }
        if column.name in self.table.headings:
            described["heading"] = self.table.headings[column.name]
        if column.kind == "categorical":
            levels = values.cat.categories
            commonest = np.argsort(-np.bincount(values.cat.codes.astype(int) + 1)[1:], kind="stable")
            described["levels"], described["examples"] = len(levels), levels[commonest[:5]].tolist()
            if values.cat.ordered:
                described["order"] = levels.tolist()
        elif described["missing"] < len(values):
            described["range"] = _range(column)
        return described


def _range(column: Column) -> list[float] | list[str]:
    values = column.values.to_numpy()
    ends = np.fmin.reduce(values), np.fmax.reduce(values)
    if column.kind == "numeric":
        return [float(end) for end in ends]
    if is_time_of_day(column.rule):
        return [str(pd.Timestamp(end).time()) for end in ends]
    return [str(pd.Timestamp(end)).removesuffix(" 00:00:00") for end in ends]


def survey_table(table: RawTable, target_name: str | None, options: ReadOptions, roles: Roles) -> Survey:
    by_role = {
        role: table.find(name, "--" + role.replace("_", "-")) for role, name in vars(roles).items() if name
    }
    orders = stated_orders(table, options.order)
    labels = table.find_all(options.categorical, "--categorical") | {name for name in orders if orders[name]}
    kept = table.find_all(options.keep, "--keep") | labels
    unused = _set_aside(table, target_name, by_role, options, kept)
    if misplaced := [name for name in (target_name, *by_role.values()) if name and orders.get(name)]:
        raise InputError(f"--order is for features, and {misplaced[0]!r} is not one. Take it out of --order.")
    quantities = {by_role[role] for role in QUANTITIES if role in by_role}
    if options.task and not task_named(options.task).has_classes and target_name:
        quantities.add(target_name)
    labels = (labels | {by_role[role] for role in ("group",) if role in by_role}) - quantities
    columns = infer_columns(table, options, Wanted(labels, quantities, target_name))
    needed = [
        c for c in columns.values() if c.name not in unused or c.name in (target_name, *by_role.values())
    ]
    for column in needed:
        checks.remove_unusable(column, is_vital=column.name == target_name)
    in_role = {role: columns[name].require() for role, name in by_role.items()}
    target = None
    if target_name:
        target = make_target(columns[target_name].require(), options, table.positive, in_role)
    rows = target.rows if target else np.arange(len(table))
    survey = Survey(table, columns, target, rows, unused, [*table.notes, *(target.notes if target else [])])
    for role, column in in_role.items():
        if role not in OF_TARGET:
            survey.by_row[role] = role_values(role, column, rows, survey.notes)
    _add_features(survey, kept, orders)
    survey.notes += reading_notes(needed)
    _add_checks(survey, needed, None if options.task else _likely_task(needed, target_name))
    return survey


def _likely_task(needed: list[Column], target: str | None) -> Check | None:
    columns = {column.name: column.values for column in needed}
    if not (hints := {name: hint for name, task in TASKS.items() if (hint := task.hint(columns, target))}):
        return None
    name = max(hints, key=lambda name: len(hints[name].columns))
    return Check(kind=f"likely_{name}", column=hints[name].columns[0], message=hints[name].message)


def _set_aside(
    table: RawTable, target: str | None, by_role: dict[str, str], options: ReadOptions, kept: set[str]
) -> dict[str, Unused]:
    """The columns that are not features whatever they hold."""
    ignored = {name for name in map(table.lookup, table.ignored) if name and name not in kept}
    dropped = table.find_all(options.drop, "--drop")
    unused = dict.fromkeys(ignored, Unused("not a feature, by its source; --keep uses it"))
    unused |= dict.fromkeys(dropped, Unused("left out by --drop"))
    for role, name in by_role.items():
        if name == target:
            raise InputError(f"{flag(role.replace('_', '-'), name)} names the target. Choose another column.")
        unused[name] = Unused(f"{PURPOSES[role]} (--{role.replace('_', '-')})")
    if target in dropped:
        raise InputError(
            f"--drop names the target {target!r}, which is never a feature. Take it out of --drop."
        )
    return unused | ({target: Unused("the target")} if target else {})


def _add_features(survey: Survey, kept: set[str], orders: dict[str, list[str]]) -> None:
    features, taken = {}, set(survey.columns)
    for name, column in survey.columns.items():
        if name in survey.unused:
            continue
        put_in_order(column, orders.get(name), survey.table.declared[name].order)
        unused = why_unused(column, on_rows(column.values, survey.rows), name in kept)
        if unused is None or not is_named_as_id(name):
            column.require()
        made = {} if unused else features_of(column, survey.rows, taken)
        if not made:
            survey.unused[name] = unused or Unused("constant to the minute")
            continue
        for feature, (rule, feature_values) in made.items():
            survey.rules[feature], features[feature] = rule, feature_values
        if column.kind == "categorical" and name not in kept:
            checks.check_numbers_among_labels(column)
        column.remarks += _remarks_on_use(column, [rule for rule, _ in made.values()])
    survey.features = pd.DataFrame(features, index=pd.RangeIndex(len(survey.rows)), copy=False)


def _remarks_on_use(column: Column, rules: list[Cleaning]) -> list[str]:
    remarks = []
    if column.kind == "date":
        remarks.append(f"Models get the {listed([str(rule.part) for rule in rules])} of {{}}, as numbers.")
    if len(rules[0].levels) > MANY_LEVELS:
        remarks.append(
            f"There are over {MANY_LEVELS} levels in {{}}, so the rarer ones are pooled in each fit."
        )
    if column.kind == "numeric" and is_named_as_id(column.name):
        remarks.append(
            "Despite the name, the numbers in {} are used as quantities; see --categorical and --group."
        )
    if column.kind == "numeric" and _may_be_serial_dates(column):
        remarks.append(
            "The numbers in {} may be spreadsheet dates. Save them as dates to get months and weekdays."
        )
    return remarks


def _may_be_serial_dates(column: Column) -> bool:
    """A spreadsheet counts days from 1900, so the years 2000 to 2035 are 36,526 to 49,674."""
    low, high = column.values.min(), column.values.max()
    if re.search("date|datum|birth|dob", column.name, re.I):
        return bool(low >= 10_000 and high <= 80_000)
    return bool(low >= 36_526 and high <= 49_674 and (column.values.dropna() % 10).any())


def _add_checks(survey: Survey, needed: list[Column], hint: Check | None) -> None:
    target, features = survey.target, survey.features
    survey.checks += [hint] if hint else []
    if target:
        sources = {feature: rule.column for feature, rule in survey.rules.items()}
        survey.checks += [Check(kind="target", column=target.name, message=text) for text in target.doubts]
        survey.checks += find_leaks(features, sources, target)
    numbers = {column.name: column.values for column in needed if column.kind == "numeric"}
    numbers = {n: v for n, v in numbers.items() if n in survey.rules or (target and n == target.name)}
    survey.checks += checks.check_missing_codes(numbers, target.name if target else None)
    survey.checks += [check for column in needed for check in column.checks]
    if (weights := survey.table.weights) and "weight" not in survey.by_row:
        message = f"The file's own row weights were not used. To use them, give {flag('weight', weights)}."
        survey.checks.append(Check(kind="unused_weights", column=weights, message=message))
    if "group" not in survey.by_row:
        survey.checks += [unused.check for unused in survey.unused.values() if unused.check]
    if survey.rules:
        repeats, found = find_repeats(features, target.values if target else None)
        survey.checks += found
        if repeats is not None:
            survey.by_row["repeats"] = repeats
    if target:
        # The rare values of a likely quantity are not classes to merge.
        is_quantity = hint and hint["column"] == target.name
        found = checks.check_size(target, len(survey.rules))
        survey.checks += [check for check in found if not (is_quantity and check["kind"] == "rare_class")]
