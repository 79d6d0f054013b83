"""A saved formula as one Python file that needs only the standard library."""

import inspect
from pprint import pformat

from glassgap.core.types import Json
from glassgap.deploy.header import header, raw_inputs
from glassgap.deploy.python import runtime
from glassgap.deploy.schema import ModelFile
from glassgap.deploy.spellings import level_spellings
from glassgap.formula.formula import Formula
from glassgap.formula.terms import ColumnRule, Factor
from glassgap.tables.typing.cleaning import Cleaning, number_pattern

_USAGE = [
    "predict(row) scores one row: a dict from column names to raw values, with None for a missing one.",
    "A value that cannot be read raises ValueError. Needs Python 3.9 or later, and nothing else.",
]

# By link.
_PREDICTORS = {
    "identity": '''
def predict(row):
    """The predicted value."""
    return _scores(row)[0]
''',
    "logit": '''
def predict(row):
    """The probability of the positive class, CLASSES[1]."""
    (score,) = _scores(row)
    return 1 / (1 + math.exp(-score)) if score > 0 else math.exp(score) / (1 + math.exp(score))


def predict_proba(row):
    """The probability of each class."""
    positive = predict(row)
    return {CLASSES[0]: 1 - positive, CLASSES[1]: positive}
''',
    "softmax": '''
def predict(row):
    """The likeliest class."""
    probabilities = predict_proba(row)
    return max(CLASSES, key=probabilities.get)


def predict_proba(row):
    """The probability of each class."""
    scores = _scores(row)
    odds = [math.exp(score - max(scores)) for score in scores]
    return {label: value / sum(odds) for label, value in zip(CLASSES, odds)}
''',
}


def to_python(model: ModelFile) -> str:
    formula = model.formula
    columns = {name: _rule(rule, model.cleaning[name]) for name, rule in formula.rules.items()}
    _, _, source = inspect.getsource(runtime).partition("\n")
    blocks = [
        "\n".join([*header(model, "#", _USAGE, raw_inputs(model)), source]),
        f"CLASSES = {formula.classes!r}\nCOLUMNS = {pformat(columns, compact=True, sort_dicts=False)}",
        _scores(formula),
        _PREDICTORS[model.task.family.link],
    ]
    return "\n\n\n".join(block.strip("\n") for block in blocks) + "\n"


def _rule(rule: ColumnRule, cleaning: Cleaning) -> Json:
    stored = cleaning.to_json()
    if stored.pop("levels", None):
        stored["spellings"] = level_spellings(cleaning)
    if cleaning.kind == "numeric" or cleaning.from_numbers or cleaning.missing_numbers:
        stored["pattern"] = number_pattern(cleaning.decimal, cleaning.thousands)
    if rule.kind == "numeric":
        stored |= {"low": rule.low, "high": rule.high, "fill": rule.fill}
    return stored


def _scores(formula: Formula) -> str:
    lines = ["def _scores(row):", "    x, missing = _prepare(row, COLUMNS)", "    return ["]
    for position, intercept in enumerate(formula.intercept):
        lines.append(f"        {intercept!r}")
        for term in formula.terms:
            coefficient, product = term.coefficients[position], " * ".join(map(_factor, term.factors))
            lines.append(f"        {'-' if coefficient < 0 else '+'} {abs(coefficient)!r} * {product}")
        lines[-1] += ","
    return "\n".join([*lines, "    ]"])


def _factor(factor: Factor) -> str:
    value, knot = f"x[{factor.column!r}]", repr(factor.knot)
    return {
        "linear": value,
        "above": f"max(0.0, {value} {'+' if factor.knot < 0 else '-'} {abs(factor.knot)!r})",
        "below": f"max(0.0, {knot} - {value})",
        "greater": f"({value} > {knot})",
        "at_most": f"({value} <= {knot})",
        "in": f"({value} in {factor.levels!r})",
        "missing": f"missing[{factor.column!r}]",
    }[factor.kind]
