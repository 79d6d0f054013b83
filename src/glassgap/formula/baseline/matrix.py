"""A formula's terms as the columns of a matrix, coded and named as statsmodels would."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import product

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.formula.baseline.expressions import Evaluator, Factor, spelled
from glassgap.formula.baseline.functions import Spline
from glassgap.formula.baseline.language import Term

INTERCEPT = "Intercept"
MISSING = "(missing)"

# Factors to multiply, each with whether its reference level is left out.
Block = tuple[tuple[Factor, bool], ...]


@dataclass(frozen=True)
class Coding:
    """What the training rows hold of one factor. `usual` stands in for a value that they cannot place."""

    labels: list[str]
    usual: Floats
    # The reference is first. None for numbers.
    levels: list[str] | None = None


class Encoder:
    """Codes any factor by what `training` holds."""

    def __init__(self, training: pd.DataFrame) -> None:
        self.evaluator = Evaluator(training)
        self._codings: dict[Factor, Coding] = {}

    def coding(self, factor: Factor) -> Coding:
        if factor not in self._codings:
            value = self.evaluator.value(factor, self.evaluator.training)
            if isinstance(value, pd.Categorical):
                counts = pd.Series(_with_missing(value)).value_counts(sort=False)
                counts = counts[counts > 0]
                levels = list(counts.index)
                self._codings[factor] = Coding(levels, counts.to_numpy() / len(value), levels)
            else:
                self._codings[factor] = Coding(self._labels(factor, value.shape[1]), value.min(axis=0))
        return self._codings[factor]

    def knots(self, factor: Factor) -> tuple[float, ...]:
        learned = self.evaluator.learned.get(factor.key)
        return learned.knots if isinstance(learned, Spline) else ()

    def _labels(self, factor: Factor, width: int) -> list[str]:
        if not self.knots(factor):
            return [factor.text] if width == 1 else [f"{factor.text}[{k + 1}]" for k in range(width)]
        assert isinstance(factor.tree, ast.Call)
        is_column = isinstance(factor.tree.args[0], ast.Name)
        linear = spelled(factor.columns[0]) if is_column else factor.text
        return [linear, *(factor.text + "'" * k for k in range(1, width))]

    def columns(self, factor: Factor, frame: pd.DataFrame) -> Floats:
        """An unseen level gets the mean of the levels' effects, and a logarithm of 0 the least value seen."""
        coding, value = self.coding(factor), self.evaluator.value(factor, frame)
        if coding.levels is None:
            return np.where(np.isfinite(value), value, coding.usual)
        codes = _with_missing(value).set_categories(coding.levels).codes[:, None]
        return np.where(codes < 0, coding.usual, codes == np.arange(len(coding.levels)))

    def blocks(self, terms: Sequence[Term]) -> list[Block]:
        factors = list(dict.fromkeys(factor for term in terms for factor in term))
        levelled = tuple(self.coding(factor).levels is not None for factor in factors)
        found = _structure(tuple(tuple(map(factors.index, term)) for term in terms), levelled)
        return [tuple((factors[k], reduced) for k, reduced in block) for block in found]

    def names(self, block: Block) -> list[str]:
        def own(factor: Factor, reduced: bool) -> list[str]:
            coding = self.coding(factor)
            if coding.levels is None:
                return coding.labels
            return [f"{factor.text}[{'T.' * reduced}{level}]" for level in coding.levels[reduced:]]

        return [":".join(parts) or INTERCEPT for parts in product(*(own(*each) for each in block))]

    def matrix(self, blocks: Sequence[Block], frame: pd.DataFrame) -> Floats:
        factors = {factor for block in blocks for factor, _ in block}
        values, ones = {factor: self.columns(factor, frame) for factor in factors}, np.ones((len(frame), 1))
        return np.hstack(
            [reduce(products, (values[own][:, reduced:] for own, reduced in block), ones) for block in blocks]
        )


def products(first: Floats, second: Floats) -> Floats:
    return np.reshape(first[:, :, None] * second[:, None, :], (len(first), -1))


def _with_missing(value: pd.Categorical) -> pd.Categorical:
    if not value.isna().any():
        return value
    return (value if MISSING in value.categories else value.add_categories(MISSING)).fillna(MISSING)


@lru_cache(256)
def _structure(
    terms: tuple[tuple[int, ...], ...], levelled: tuple[bool, ...]
) -> list[list[tuple[int, bool]]]:
    """Which factors of which terms lose their reference level, as formulaic decides it on a toy table."""
    from formulaic import Formula

    toy = pd.DataFrame(
        {f"f{k}": pd.Categorical([0, 1]) if own else [0.0, 1.0] for k, own in enumerate(levelled)}
    )
    written = [":".join(f"f{k}" for k in term) or "1" for term in terms]
    spec = Formula(written, _ordering="none").get_model_matrix(toy.reindex([0, 1]), context={}).model_spec
    return [
        [(int(own.factor.expr[1:]), bool(own.reduced)) for own in scoped.factors]
        for term in spec.structure
        for scoped in term.scoped_terms
    ]
