"""Formulas for counts, amounts and times. Terms are found on rates of a standard size, then put back."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgap.catalog.preprocessing import USUAL, StandardEncoder
from glassgap.core.types import Floats
from glassgap.formula.constraints import Constraints
from glassgap.formula.formula import Formula
from glassgap.formula.likelihood import Likelihood
from glassgap.formula.neutral import neutral_flags, with_neutral_bands, without_neutral_bands
from glassgap.formula.refit import balanced, held_signs, standard_design
from glassgap.formula.rounding import significant
from glassgap.formula.tabling import Tabler
from glassgap.learners.hazards import AsRates, pilot_scores
from glassgap.learners.training import Training
from glassgap.tasks.task import Task

_DECIMALS = 4
# Over the rows. It keeps finite the coefficient of a term that has no event.
_RIDGE = 0.05


@dataclass(frozen=True, eq=False)
class SearchTargets:
    """The task, targets and weights on which terms are searched: standard rates, or else those given.

    A prediction of `y` times `unit` is one of the given target or, for times, of the hazard by the horizon.
    """

    task: Task
    y: np.ndarray
    weights: Floats | None
    unit: float
    _given: tuple[pd.DataFrame, np.ndarray, Floats | None, Training]

    @classmethod
    def of(
        cls, X: pd.DataFrame, y: np.ndarray, weights: Floats | None, training: Training
    ) -> "SearchTargets":
        given, task, unit = (X, y, weights, training), training.task, 1.0
        if task.censored:
            pilot = pilot_scores(StandardEncoder(USUAL).fit_transform(X), y, weights, training)
            poisson = AsRates.of(y, weights, pilot, training)
            task, y, weights = poisson.training.task, poisson.rates, poisson.weights
            unit = float(np.exp(poisson.offset))
        # A search by least squares scales the target for itself.
        spread = 1.0 if task.family.quadratic else task.family.standard(y, weights)[1]
        return cls(task, y if spread == 1 else y / spread, weights, unit * spread, given)

    def restored(self, found: Formula, refit: bool = True) -> Formula:
        """The formula for the given task. Without `refit`, a Cox model keeps the coefficients that it has."""
        X, y, weights, training = self._given
        if training.task.censored:
            return _as_cox(replace(found, task=training.task), X, y, weights, training, refit)
        # This also takes the formula from standard rates back to those given.
        return balanced(found, X, y, weights) if training.task.family.link.is_positive else found


def _as_cox(
    formula: Formula, X: pd.DataFrame, y: np.ndarray, weights: Floats | None, training: Training, refit: bool
) -> Formula:
    """The formula with the log of the baseline hazard at the horizon as its intercept."""
    likelihood = Likelihood.of(formula.task, y, weights)
    if names := [table.column for table in formula.tables]:
        constraints = Constraints(training.monotone, training.form, training.special, training.require)
        formula = Tabler(formula, X, y, weights, training.units, constraints).fitted(
            formula, names, formula.size
        )
    elif refit and formula.terms:
        estimated = _refitted(formula, X, likelihood, training)
        formula = with_neutral_bands(estimated, neutral_flags(formula), X, weights)
    scores = replace(formula, intercept=(0.0,)).scores(X).T
    return replace(formula, intercept=(round(likelihood.baseline(scores, formula.task), _DECIMALS),))


def _refitted(formula: Formula, X: pd.DataFrame, likelihood: Likelihood, training: Training) -> Formula:
    """The formula with Cox's coefficients. A term on a monotone column keeps its sign, as a card's does."""
    design, _, spreads = standard_design(formula, X, likelihood.shares)
    formula = without_neutral_bands(formula)
    terms, signs = formula.terms, held_signs(formula, training.monotone)
    found = np.array([term.coefficients[0] for term in terms])
    ridge, start = np.full(len(terms) + 1, _RIDGE / len(X)), np.append(0.0, found * spreads)[None]
    fitted = likelihood.minimise(design.T, ridge, start, signs)
    if not (slopes := fitted[0, 1:] / spreads).all():
        return formula
    made = (replace(term, coefficients=(significant(s, 4),)) for term, s in zip(terms, slopes, strict=True))
    return replace(formula, terms=tuple(made))
