"""One factor of a formula, such as `log(crp + 1)`: its text, checked, and its value on some rows.

Python's parser reads the text into a tree, which is walked here. Nothing is compiled or given to `eval`.
"""

import ast
import keyword
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from glassgap.core.errors import InputError, did_you_mean
from glassgap.core.wording import shortened
from glassgap.formula.baseline import functions

_NAME = r"[^\W\d][\w.]*"
_TEXT = r""""[^"]*"|'[^']*'"""
_TOKEN = re.compile(
    rf"`(?P<quoted>[^`]+)`|Q\(\s*(?P<q>{_TEXT})\s*\)|(?P<text>{_TEXT})|(?P<call>{_NAME})\s*\(|(?P<name>{_NAME})"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<sign>\*\*|%in%|[<>=!]=|\S)"
)
# R's signs, as Python's with the same precedence.
_SIGNS = {"^": "**", "&": "and", "|": "or", "!": "not", "%in%": "in"}
_WORDS = {"TRUE": "True", "FALSE": "False", "True": "True", "False": "False", "Inf": "1e999", "in": "in"}
_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SYNTAX = (ast.Call, ast.keyword, ast.Name, ast.Load, ast.Constant, ast.List, ast.In)
_SYNTAX += (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, *_OPERATIONS)  # type: ignore[assignment]
_MOST_TOKENS = 200


@dataclass(frozen=True)
class Token:
    """`kind` is quoted, text, call, name, number or sign. A call includes its opening bracket."""

    kind: str
    value: str
    start: int
    end: int

    @property
    def depth(self) -> int:
        return 1 if self.kind == "call" else {"(": 1, ")": -1}.get(self.value, 0) * (self.kind == "sign")


def tokens_of(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        kind = str(found.lastgroup)
        value = found[kind][1:-1] if kind in ("q", "text") else found[kind]
        yield Token("quoted" if kind == "q" else kind, value, *found.span())


def spelled(column: str) -> str:
    """A column's name as a formula must write it."""
    if re.fullmatch(_NAME, column) and column not in _WORDS and not keyword.iskeyword(column):
        return column
    return f"`{column}`" if "`" not in column else f'Q("{column}")'


@dataclass(frozen=True)
class Factor:
    """Factors that differ only in their spacing or spelling are equal."""

    key: str
    text: str = field(compare=False)
    tree: ast.expr = field(compare=False)
    columns: tuple[str, ...] = field(compare=False)


def factor_of(text: str) -> Factor:
    """The checked tree of a column's name, or of a call. Its names are those of columns and functions."""
    tokens, names, pieces = list(tokens_of(text)), dict[str, str](), []
    for token, following in zip(tokens, [*(token.value for token in tokens[1:]), ""], strict=True):
        if token.kind == "call" and token.value not in (*functions.NAMES, *functions.SYNONYMS):
            raise InputError(
                f"--baseline calls {token.value!r}, which is not one of its functions. "
                f"{did_you_mean(token.value, functions.NAMES)}"
            )
        if token.kind == "call":
            pieces.append(functions.SYNONYMS.get(token.value, token.value) + "(")
        elif token.kind == "name" and len(tokens) > 1 and (following == "=" or token.value in _WORDS):
            pieces.append(_WORDS.get(token.value, token.value))
        elif token.kind in ("name", "quoted"):
            pieces.append(names.setdefault(token.value, f"_{len(names)}"))
        else:
            pieces.append(repr(token.value) if token.kind == "text" else _SIGNS.get(token.value, token.value))
    source = " ".join(pieces)
    try:
        tree = ast.parse(source, mode="eval").body if len(pieces) <= _MOST_TOKENS else None
    except (SyntaxError, ValueError):
        tree = None
    if tree is None or not names or not all(map(_is_allowed, ast.walk(tree))):
        raise InputError(
            f"--baseline cannot read {shortened(text)!r}. A function takes columns, numbers, quoted levels, "
            "[lists], + - * / **, comparisons, and & | !, and needs at least one column."
        )
    if "%in%" in text and any(_is_loose_sum(node, source) for node in ast.walk(tree)):
        raise InputError(
            f"--baseline has arithmetic before %in% in {shortened(text)!r}, which R would do last. "
            "Put brackets round the part to be done first."
        )
    columns = {alias: name for name, alias in names.items()}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = columns.get(node.id, node.id)
    return Factor(ast.dump(tree), text, tree, tuple(names))


def _is_loose_sum(node: ast.AST, source: str) -> bool:
    match node:
        case ast.Compare(left=ast.BinOp(end_col_offset=end), ops=[ast.In()]):
            return not source.encode()[end:].lstrip().startswith(b")")
    return False


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=function):
            return isinstance(function, ast.Name) and function.id in functions.NAMES
        case ast.Constant(value=value):
            return isinstance(value, int | float | str)
        case ast.keyword(arg=name):
            return name is not None
    return isinstance(node, _SYNTAX)


@dataclass(frozen=True)
class Evaluator:
    """Gives factors their values. Medians and transformations are learned from `training` alone."""

    training: pd.DataFrame
    medians: dict[str, float] = field(default_factory=dict)
    learned: dict[str, Callable[[Any], Any]] = field(default_factory=dict)

    def value(self, factor: Factor, frame: pd.DataFrame) -> Any:
        """Floats of shape (rows,) or (rows, columns), or a categorical."""
        try:
            with np.errstate(all="ignore"):
                value = self._walk(factor.tree, frame, True)
            return value if isinstance(value, pd.Categorical) else _numbers(value).reshape(len(frame), -1)
        except (TypeError, ValueError, IndexError) as error:
            reason = re.sub(r"^\S+\(\) ", "it ", str(error)).rstrip(".")
            stop = "" if reason.endswith("?") else "."
            raise InputError(f"--baseline cannot compute {factor.text}: {reason}{stop}") from error

    def _walk(self, node: ast.expr, frame: pd.DataFrame, fills: bool) -> Any:
        def walk(child: ast.expr) -> Any:
            return self._walk(child, frame, fills)

        match node:
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items):
                return list(map(walk, items))
            case ast.Name(id=name):
                return self._column(name, frame, fills)
            case ast.BinOp(left=left, op=sign, right=right):
                return _OPERATIONS[type(sign)](_numbers(walk(left)), _numbers(walk(right)))
            case ast.UnaryOp(op=sign, operand=operand):
                sides = [_numbers(walk(operand))]
                return _unknown_with(sides, _OPERATIONS[type(sign)](*sides))
            case ast.BoolOp(op=sign, values=values):
                sides = [_numbers(walk(value)) for value in values]
                return _unknown_with(sides, reduce(_OPERATIONS[type(sign)], sides))
            case ast.Compare(left=left, ops=signs, comparators=others):
                sides = list(map(walk, [left, *others]))
                return _unknown_with(sides, reduce(np.logical_and, map(_compared, sides, signs, sides[1:])))
        assert isinstance(node, ast.Call)
        return self._call(node, frame, fills)

    def _call(self, node: ast.Call, frame: pd.DataFrame, fills: bool) -> Any:
        assert isinstance(node.func, ast.Name)
        name = node.func.id
        arguments = [self._walk(child, frame, fills and name not in functions.OF_RAW) for child in node.args]
        keywords = {str(own.arg): self._walk(own.value, frame, fills) for own in node.keywords}
        if function := functions.ELEMENTWISE.get(name):
            if keywords or len(arguments) != function.nin:
                raise TypeError(f"{name} takes {'one value' if function.nin == 1 else 'two values'}")
            return function(*map(_numbers, arguments))
        if name not in functions.LEARNED:
            return (functions.OF_RAW | functions.WRAPPERS)[name](*arguments, **keywords)
        if (key := ast.dump(node)) not in self.learned:
            seen = _numbers(self._walk(node.args[0], self.training, False))
            self.learned[key] = functions.LEARNED[name](seen[np.isfinite(seen)], *arguments[1:], **keywords)
        return self.learned[key](_numbers(arguments[0]))

    def _column(self, name: str, frame: pd.DataFrame, fills: bool) -> Any:
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.array
        values = column.to_numpy(float)
        if not fills or not np.isnan(values).any():
            return values
        if name not in self.medians:
            known = self.training[name].dropna()
            self.medians[name] = float(known.median()) if len(known) else 0.0
        return np.where(np.isnan(values), self.medians[name], values)


def _unknown_with(sides: list[Any], value: Any) -> np.ndarray:
    """A test of a missing number is missing, not false."""
    gaps = [np.isnan(side) for side in sides if isinstance(side, np.ndarray)]
    return np.where(sum(gaps), np.nan, value)


def _numbers(value: Any) -> np.ndarray:
    if isinstance(value, list):
        raise TypeError("a list is no term. For a column's levels, write a capital C, as in C(stage)")
    if isinstance(value, pd.Categorical | str):
        raise TypeError('it needs numbers, and was given labels. To test for a label, write I(column == "a")')
    return np.asarray(value, dtype=float)


def _compared(left: Any, sign: ast.cmpop, right: Any) -> Any:
    if isinstance(sign, ast.In):
        if not isinstance(right, list):
            raise TypeError("`in` needs a list, as in [1, 2]")
        return np.any([_compared(left, ast.Eq(), value) for value in right], axis=0)
    if not isinstance(left, pd.Categorical):
        return _OPERATIONS[type(sign)](_numbers(left), _numbers(right))
    if not isinstance(right, str | int | float):
        raise TypeError("a column of labels can only be compared with one of its labels")
    if not left.ordered and not isinstance(sign, ast.Eq | ast.NotEq):
        raise TypeError("these labels have no order. Give them one with --order")
    return _OPERATIONS[type(sign)](left, functions.check_level(functions.label(right), left))
