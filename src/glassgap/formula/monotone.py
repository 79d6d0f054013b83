"""Directions that a formula must hold. Every term holds them by itself, so their sum does on any input."""

from collections.abc import Mapping

import pandas as pd

from glassgap.core.errors import InputError, did_you_mean
from glassgap.formula.terms import ColumnRule, Factor
from glassgap.tasks.task import Task

FORBIDDEN = 2
_SLOPES = {"linear": 1, "above": 1, "greater": 1, "below": -1, "at_most": -1}


def check_monotone(monotone: Mapping[str, int], features: pd.DataFrame, task: Task) -> None:
    if monotone and task.family.per_class:
        raise InputError(
            "A monotone direction needs a binary or numeric target: with three or more classes there is "
            "no one prediction to rise or fall. Leave monotone out, or model one class against the rest."
        )
    for name in monotone:
        if name not in features.columns:
            known = map(str, features.columns)
            raise InputError(f"Monotone column {name!r} is not a feature. {did_you_mean(name, known)}")
        if isinstance(features[name].dtype, pd.CategoricalDtype):
            raise InputError(
                f"Monotone column {name!r} is categorical, so its levels have no order. "
                "Code it as numbers, or leave it out of monotone."
            )


def required_sign(
    factors: tuple[Factor, ...], monotone: Mapping[str, int], rules: Mapping[str, ColumnRule]
) -> int:
    """The sign that the term's coefficient needs: 1, -1, 0 for either, or FORBIDDEN if neither will do."""
    needed = set()
    for position, factor in enumerate(factors):
        if factor.column in monotone and factor.kind in _SLOPES:
            partner = _sign(factors[1 - position], rules) if len(factors) == 2 else 1
            needed.add(monotone[factor.column] * _SLOPES[factor.kind] * partner)
    if 0 in needed or len(needed) > 1:
        return FORBIDDEN
    return needed.pop() if needed else 0


def _sign(factor: Factor, rules: Mapping[str, ColumnRule]) -> int:
    """The sign of all of a factor's values, or 0 if it takes both."""
    rule = rules[factor.column]
    if factor.kind != "linear" or rule.low >= 0:
        return 1
    return -1 if rule.high <= 0 else 0
