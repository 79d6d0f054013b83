"""Refuse a formula that this table cannot give, before anything is fitted."""

import ast
import re

import numpy as np
import pandas as pd

from glassgap.core.errors import InputError, did_you_mean
from glassgap.core.wording import counted, quoted
from glassgap.formula.baseline.expressions import Factor, spelled
from glassgap.formula.baseline.language import Written, read_formula
from glassgap.formula.baseline.matrix import Encoder
from glassgap.tables.dataset import Dataset

_MOST_COEFFICIENTS = 1000


def checked_formula(formula: str, dataset: Dataset) -> Written:
    features = dataset.features
    written = read_formula(formula, list(features.columns))
    spellings = [re.sub("[ `]", "", text) for text in dataset.task.spellings(dataset.target_name)]
    if (
        written.target not in (None, dataset.target_name)
        and re.sub("[ `]", "", written.target) not in spellings
    ):
        raise InputError(
            f"--baseline predicts {written.target!r}, and the target is {dataset.target_name!r}. "
            f"Write {spelled(dataset.target_name)} before the ~, or leave that side out."
        )
    for name in written.columns:
        if name not in features:
            raise InputError(f"--baseline names {name!r}, {_why_absent(name, dataset)}")
    encoder = Encoder(features)
    for factor in written.factors:
        _check_values(factor, encoder, dataset)
    width = sum(
        np.prod([float(len(encoder.coding(factor).labels) - reduced) for factor, reduced in block])
        for block in encoder.blocks(written.terms)
    )
    if width > min(_MOST_COEFFICIENTS, len(dataset) / 2):
        raise InputError(
            f"--baseline has {width:,.0f} coefficients, too many to fit without a penalty to "
            f"{counted(len(dataset), 'row')}. Leave out products, or columns with many levels."
        )
    return written


def _why_absent(name: str, dataset: Dataset) -> str:
    if name == dataset.target_name:
        return "which is the target. Leave it out."
    if parts := [feature for feature, rule in dataset.cleaning.items() if rule.column == name]:
        return f"a date. Use its parts: {quoted(map(spelled, parts))}."
    for column in dataset.reading.get("columns", []):
        if column["name"] == name:
            return f"which is not a feature of this run ({column['reason']})."
    return f"which is not a column of {dataset.name}. {did_you_mean(name, dataset.features.columns)}"


def _check_values(factor: Factor, encoder: Encoder, dataset: Dataset) -> None:
    value = encoder.evaluator.value(factor, dataset.features)
    if isinstance(value, pd.Categorical):
        call = factor.tree
        if (
            isinstance(call, ast.Call)
            and len(call.args + call.keywords) > 1
            and _lacks_reference(call, value)
        ):
            advice = did_you_mean(value.categories[0], value.categories[1:])
            raise InputError(f"In --baseline, no row has the reference level of {factor.text}. {advice}")
    elif (faulty := ~np.isfinite(value).all(axis=1)).any():
        raise InputError(
            f"In --baseline, {factor.text} is not a finite number in {counted(int(faulty.sum()), 'row')}, "
            f"first in data row {dataset.row_numbers[faulty.argmax()]:,}. Shift it, as in log(x + 1), or "
            "name such values with --missing."
        )


def _lacks_reference(call: ast.Call, value: pd.Categorical) -> bool:
    return isinstance(call.func, ast.Name) and call.func.id == "C" and not (value.codes == 0).any()
