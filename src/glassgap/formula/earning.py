"""Which of a teacher's terms earn their place, and which terms the labels confirm."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from glassgap.core.types import Floats
from glassgap.formula.formula import Formula
from glassgap.formula.predictor import is_neutral
from glassgap.formula.search.basis import Basis, Problem
from glassgap.formula.search.prices import Prices
from glassgap.formula.search.spelling import plainest
from glassgap.formula.teacher.blend import OutOfFold
from glassgap.formula.terms import Product, Support, Term

# In the labels' standard errors. The least that a term must earn runs from the first, where the teacher
# explains nothing, to the second, where it explains all and so a weak term adds next to nothing.
_LEAST_EARNED = (0.9, 2.4)
_LEAST_CONFIRMED = 2.0
# The labels' share in the targets that a term must help to predict. Held-out predictions have the rest.
_LABEL_SHARE = 0.4
# Made-up rows weigh this much beside the real ones, so that terms which only they tell apart are kept.
_SYNTHETIC_SHARE = 0.175
# Fewer rows cannot tell a weak term from an idle one, and there many small terms predict best.
_ENOUGH_ROWS = 2000


def held_out_predictions(held_out: OutOfFold, labels: Problem, predicted: Floats) -> Floats:
    """The teacher's `predicted` targets, with those of fits that did not see a row wherever there are any."""
    family, rows = labels.family, held_out.rows
    lowest, highest = family.link.limits
    level = family.scores(np.clip(predicted[:, rows], lowest + 1e-9, highest - 1e-9)).mean(axis=1)
    honest = predicted.copy()
    honest[:, rows] = family.expected(held_out.scores + level[:, None])
    return honest


def strictness(rows: float) -> float:
    """From 0 to 1: how far this many effective rows can judge a teacher's terms."""
    return min(1.0, rows / _ENOUGH_ROWS)


def least_earned(rows: float, unexplained: float) -> float:
    """The standard errors that a term must earn, given the share of deviance that the teacher leaves."""
    return strictness(rows) * float(np.interp(1 - unexplained, (0, 1), _LEAST_EARNED))


def earned_terms(
    terms: list[Product], taught: Problem, labels: Problem, held_out: Floats, price: float
) -> list[Product]:
    """The terms that help to predict the labels and the teacher's `held_out` predictions, given the others.

    Each must lower the deviance by `price`. `taught` has the real rows and then the made-up ones.
    """
    real, synthetic = labels.rows.count, taught.rows.count - labels.rows.count
    mixed = _LABEL_SHARE * labels.targets + (1 - _LABEL_SHARE) * held_out
    weights = np.append(labels.weights, np.full(synthetic, _SYNTHETIC_SHARE / max(synthetic, 1)))
    targets = np.hstack([mixed, taught.targets[:, real:]])
    problem = replace(taught, targets=targets, weights=weights / weights.sum())
    basis = _fitted(problem, plainest(terms, problem.constraints.monotone))
    while basis.terms:
        costs = np.where(
            [problem.needs(term, basis.terms) for term in basis.terms], np.inf, basis.removal_costs()
        )
        if costs.min() > price:
            break
        basis.remove(basis.terms[int(costs.argmin())])
        basis.refit()
    return list(basis.terms)


def _fitted(problem: Problem, terms: list[Product]) -> Basis:
    basis = Basis.of(problem, terms)
    basis.refit(steps=4)
    return basis


def with_support(
    formula: Formula,
    labels: Problem,
    prices: Prices,
    null_gain: float,
    chosen: Collection[Product],
    taught: Collection[Product],
) -> Formula:
    """The formula with the `support` of each estimated term.

    The labels confirm a term that earns their own `prices` beside the others, or that they had `chosen` by
    themselves and still bear out. `taught` are the terms that the teacher added.
    """
    terms = [term for term in formula.terms if not term.fixed]
    products = [term.simple_factors for term in terms]
    basis = _fitted(labels, products)
    by_labels, by_teacher = (
        set(map(frozenset, [*own, *plainest(list(own), labels.constraints.monotone)]))
        for own in (chosen, taught)
    )

    def support(term: Term, cost: float, slopes: Floats) -> Support:
        product = term.simple_factors
        agrees = len(slopes) > 1 or slopes[0] * term.coefficients[0] > 0
        if agrees and cost >= prices.of(product, labels.rows):
            return "confirmed"
        is_known = frozenset(product) in by_labels | by_teacher
        if labels.needs(product, products) or (labels.bands and not is_known):
            return "required"
        holds = agrees and cost >= _LEAST_CONFIRMED**2 * null_gain and frozenset(product) in by_labels
        return "confirmed" if holds or not taught else "suggested"

    marks = map(support, terms, basis.removal_costs() / basis.overstatement(null_gain), basis.beta[:, 1:].T)
    made = (term if term.fixed else replace(term, support=next(marks)) for term in formula.terms)
    return replace(formula, terms=tuple(made))


def marked(formula: Formula, support: Support) -> Formula:
    """The formula with this `support` for each term that has none, neutral bands aside."""
    made = (
        term if term.support or is_neutral(term) else replace(term, support=support) for term in formula.terms
    )
    return replace(formula, terms=tuple(made))
