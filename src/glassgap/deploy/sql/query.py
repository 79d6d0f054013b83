"""A saved formula as one SELECT."""

import re
from collections.abc import Sequence

from glassgap.core.errors import InputError
from glassgap.deploy.header import comment, header, raw_inputs
from glassgap.deploy.schema import ModelFile
from glassgap.deploy.scoring import check_copied, output_names
from glassgap.deploy.sql import text as sql
from glassgap.deploy.sql.cleaning import Cleaned, RawColumn
from glassgap.deploy.sql.dates import unsupported_layouts
from glassgap.formula.formula import Formula
from glassgap.formula.terms import ColumnRule, Factor

_RAW_USAGE = [
    "For SQLite 3.38 or later, and DuckDB. Columns may hold typed values or the raw text of a file.",
    "The prediction is NULL for a row with a number or a date that cannot be read.",
]
_INVERSE_LINKS = {"identity": "score_1", "logit": "1 / (1 + exp(-score_1))"}
_CLEAN_USAGE = ["For input that is clean already, as listed below, with NULL for a missing value."]


def to_sql(model: ModelFile, table: str = "data", copy: Sequence[str] = (), clean_input: bool = False) -> str:
    """`copy` names columns to pass through. With `clean_input`, the cleaning rules are left out."""
    formula, steps = model.formula, sql.Steps()
    check_copied(model, copy)
    _refuse_twins(list(formula.rules) if clean_input else list(model.headings.values()))
    labels = {name: _label(position, name) for position, name in enumerate(formula.rules, start=1)}
    copied = {f"copied_{position}": sql.name(name) for position, name in enumerate(copy, start=1)}
    if clean_input:
        cleaned = {name: _clean_column(rule) for name, rule in formula.rules.items()}
        carried = [f"source.{name} AS {alias}" for alias, name in copied.items()]
        top = header(model, "--", _CLEAN_USAGE, _clean_inputs(model))
    else:
        cleaned = {name: _raw_column(model, name, steps, labels[name]) for name in formula.rules}
        carried = [f"{steps.let(alias, f'source.{name}')} AS {alias}" for alias, name in copied.items()]
        top = header(model, "--", _RAW_USAGE, raw_inputs(model) + _iso_only(model))
    features = steps.query(
        [*carried, *_features(formula, labels, cleaned)], f"{sql.table_name(table)} AS source"
    )
    if not clean_input:
        features.append(sql.NO_MERGING)
    scores = ["SELECT", *sql.indented([*(f"{alias}," for alias in copied), *_scores(formula, labels)])]
    query = _predictions(model, copied, [*scores, *_from(features, "features")])
    return "\n".join([*top, *query]) + "\n"


def _refuse_twins(names: list[str]) -> None:
    """Both engines ignore the case of ASCII letters in names, and would read one column for the other."""
    seen: dict[bytes, str] = {}
    for name in names:
        if (twin := seen.setdefault(name.encode().lower(), name)) != name:
            raise InputError(f"SQL cannot tell the column {name!r} from {twin!r}. Rename one and fit again.")


def _label(position: int, name: str) -> str:
    return "_".join([f"x{position}", *re.findall("[a-z0-9]+", name.lower()[:24])])


def _clean_column(rule: ColumnRule) -> Cleaned:
    cell = f"source.{sql.name(rule.name)}"
    return Cleaned(f"CAST({cell} AS DOUBLE PRECISION)" if rule.kind == "numeric" else cell)


def _raw_column(model: ModelFile, name: str, steps: sql.Steps, label: str) -> Cleaned:
    rule = model.cleaning[name]
    # SQLite takes a bare quoted name that is no column for a string, and would score it without complaint.
    column = RawColumn(steps, label, f"source.{sql.name(model.headings[name])}", rule)
    if rule.kind != "categorical":
        return column.date() if rule.kind == "date" else column.number()
    return column.level(_levels_in_sets(model.formula, name))


def _levels_in_sets(formula: Formula, name: str) -> list[str]:
    factors = [factor for term in formula.terms for factor in term.factors if factor.column == name]
    return sorted({level for factor in factors for level in factor.levels})


def _clean_inputs(model: ModelFile) -> list[str]:
    lines = []
    for name, rule in model.cleaning.items():
        form = "text, spelled exactly as in the formula" if rule.kind == "categorical" else "a number"
        if rule.kind == "date":
            form = f"the {rule.part} of {rule.column!r}, as a number"
            form += " (Monday is 1)" * (rule.part == "weekday")
        form += "".join(f", without {symbol!r} and not rescaled" for symbol in rule.symbols)
        form += "".join(f"; NULL in place of {sql.number(code)}" for code in rule.missing_numbers)
        lines.append(f"{name!r}: {form}")
    return lines


def _iso_only(model: ModelFile) -> list[str]:
    lines = (
        f"This SQL cannot read the form {layout}: give {model.headings[name]!r} as a date or in ISO 8601."
        for name, rule in model.cleaning.items()
        for layout in unsupported_layouts(rule)
    )
    return list(dict.fromkeys(lines))


def _features(formula: Formula, labels: dict[str, str], cleaned: dict[str, Cleaned]) -> list[str]:
    columns = []
    for name, rule in formula.rules.items():
        value = held = cleaned[name].value
        if rule.kind == "numeric":
            low, high = sql.number(rule.low), sql.number(rule.high)
            fill = sql.number(min(max(rule.fill, rule.low), rule.high))
            limits = f"WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high}"
            held = (
                f"CAST(CASE WHEN {value} IS NULL THEN {fill} {limits} ELSE {value} END AS DOUBLE PRECISION)"
            )
        columns.append(f"{held} AS {labels[name]}")
        if any(Factor(name, "missing") in term.factors for term in formula.terms):
            columns.append(f"{_indicator(f'{value} IS NULL')} AS {labels[name]}_missing")
    conditions = [f"({column.readable})" for column in cleaned.values() if column.readable]
    return [*columns, f"CASE WHEN {' AND '.join(conditions) or '1 = 1'} THEN 1 ELSE 0 END AS readable"]


def _indicator(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1e0 ELSE 0e0 END"


def _factor(factor: Factor, value: str) -> str:
    knot = sql.number(factor.knot)
    shifted = f"{value} {'+' if factor.knot < 0 else '-'} {sql.number(abs(factor.knot))}"
    return {
        "linear": value,
        "above": f"CASE WHEN {value} > {knot} THEN {shifted} ELSE 0 END",
        "below": f"CASE WHEN {value} < {knot} THEN {knot} - {value} ELSE 0 END",
        "greater": _indicator(sql.exceeds(value, factor.knot)),
        "at_most": f"CASE WHEN {sql.exceeds(value, factor.knot)} THEN 0e0 ELSE 1e0 END",
        "in": _indicator(f"{value} IN {sql.texts(factor.levels)}"),
        "missing": f"{value}_missing",
    }[factor.kind]


def _scores(formula: Formula, labels: dict[str, str]) -> list[str]:
    lines = []
    for position, intercept in enumerate(formula.intercept):
        if len(formula.intercept) > 1:
            lines.append(comment("--", repr(formula.classes[position])))
        lines += ["CASE WHEN readable = 1 THEN", f"  CAST({sql.number(intercept)} AS DOUBLE PRECISION)"]
        for term in formula.terms:
            coefficient = term.coefficients[position]
            product = " * ".join(_factor(factor, labels[factor.column]) for factor in term.factors)
            lines.append(f"  {'-' if coefficient < 0 else '+'} {sql.number(abs(coefficient))} * {product}")
        lines.append(f"END AS score_{position + 1}{',' * (position + 1 < len(formula.intercept))}")
    return lines


def _from(query: list[str], alias: str) -> list[str]:
    return ["FROM (", *sql.indented(query), f") AS {alias}"]


def _predictions(model: ModelFile, copied: dict[str, str], scores: list[str]) -> list[str]:
    carried = [f"{alias} AS {name}" for alias, name in copied.items()]
    if not model.task.family.per_class:
        value = _INVERSE_LINKS[model.task.family.link]
        return [*sql.select([*carried, f"{value} AS prediction"]), *_from(scores, "scores")]
    each = [f"score_{position}" for position in range(1, len(model.classes) + 1)]
    # The first score that no later one exceeds is the largest. The engines share no GREATEST.
    leads = [
        " AND ".join(f"{score} >= {later}" for later in each[at + 1 :]) for at, score in enumerate(each[:-1])
    ]
    largest = " ".join(f"WHEN {lead} THEN {score}" for lead, score in zip(leads, each, strict=False))
    with_largest = [
        *sql.select(["scores.*", f"CASE {largest} ELSE {each[-1]} END AS largest"]),
        *_from([*scores, sql.NO_MERGING], "scores"),
    ]
    total = " + ".join(f"exp({score} - largest)" for score in each)
    with_total = [
        *sql.select(["ranked.*", f"{total} AS total"]),
        *_from([*with_largest, sql.NO_MERGING], "ranked"),
    ]
    labels = " ".join(
        f"WHEN {score} THEN {sql.text(label)}" for score, label in zip(each, model.classes, strict=True)
    )
    names = map(sql.name, output_names(model)[1:])
    chances = [f"exp({score} - largest) / total AS {name}" for score, name in zip(each, names, strict=True)]
    return [
        *sql.select([*carried, f"CASE largest {labels} END AS prediction", *chances]),
        *_from([*with_total, sql.NO_MERGING], "summed"),
    ]
