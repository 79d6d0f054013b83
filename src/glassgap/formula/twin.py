"""Learn a formula that follows a given model. No label has a say in its terms or its coefficients."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.formula.assemble import assemble, widen_ranges
from glassgap.formula.budgets import BUDGETS
from glassgap.formula.card_maker import CardMaker
from glassgap.formula.columns import SearchRows
from glassgap.formula.constraints import Constraints
from glassgap.formula.distil import Problems, searched_columns
from glassgap.formula.earning import marked
from glassgap.formula.formula import Formula
from glassgap.formula.glm import one_thread
from glassgap.formula.neutral import event_rows
from glassgap.formula.sample import TrainingSample, take_sample
from glassgap.formula.search.bands import BandSizes
from glassgap.formula.search.basis import Problem
from glassgap.formula.search.prices import Prices
from glassgap.formula.search.stepwise import Stepwise
from glassgap.formula.tabling import with_level_tables
from glassgap.formula.teacher.given import Ask, GivenTeacher
from glassgap.formula.teacher.protocol import Teacher, lesson
from glassgap.learners.training import Effort
from glassgap.tasks.task import Task

FEWEST_ROWS = 20
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 10_000
# A term must explain this share of what the teacher's predictions vary by.
_LEAST_SHARE = 1e-4
# And this many times what a coefficient gains by chance on the part that the formula cannot follow.
_CHANCE = 2.0
# Predictions hold no noise to shrink away. This only keeps coefficients finite where the teacher is certain.
_RIDGE = 0.003


@dataclass(frozen=True)
class Twin:
    """A formula, and how closely it follows its teacher on `rows` that played no part in its fit.

    `correlation` is Pearson's, of values or probabilities, and is None where either side is constant.
    """

    formula: Formula
    rows: int
    correlation: float | None
    mean_difference: float


def learn_twin(
    features: pd.DataFrame,
    ask: Ask,
    task: Task,
    classes: tuple[str, ...],
    weights: Floats,
    max_terms: int,
    constraints: Constraints,
    effort: Effort,
    seed: int,
) -> Twin:
    """The twin of the model behind `ask`. Weights are positive, and `constraints` are already checked."""
    rng, count = np.random.default_rng(seed), len(features)
    taught = ask(np.broadcast_to(np.arange(count), (features.shape[1], count)))
    held_out = rng.permutation(count)[: min(int(_HELD_OUT_SHARE * count), _MOST_HELD_OUT)]
    training = weights.copy()
    training[held_out] = 0.0
    # The likeliest classes only decide which rows a large table's sample keeps.
    likeliest = taught.argmax(axis=0) if task.family.per_class else (taught[0] > 0.5).astype(int)
    y = likeliest if task.has_classes else taught[0]
    sample = take_sample(features, y, task, classes, training, BUDGETS[effort].sample_rows, rng, constraints)
    scale = replace(sample.scale, present=tuple(range(len(taught))))
    sample = replace(sample, scale=scale, targets=(taught[:, sample.positions] - scale.mean) / scale.spread)
    teacher = GivenTeacher(ask, list(features.columns), sample, rng)
    with one_thread():
        formula = _follow(teacher, features, sample, max_terms, effort, rng)
        shares = zip(sample.columns, teacher.importance, strict=True)
        ignored = {column.name for column, share in shares if not share} - formula.rules.keys()
        read, predicted = features.drop(columns=list(ignored)), taught.T if len(taught) > 1 else taught[0]
        [*_, formula] = with_level_tables([formula], read, predicted, training, None, constraints, max_terms)
    own = np.atleast_2d(formula.predict(features.iloc[held_out]).T)
    return Twin(
        marked(formula, "suggested"), len(held_out), *_closeness(own, taught[:, held_out], weights[held_out])
    )


def _follow(
    teacher: Teacher,
    features: pd.DataFrame,
    sample: TrainingSample,
    max_terms: int,
    effort: Effort,
    rng: np.random.Generator,
) -> Formula:
    """The formula that is nearest to the teacher's predictions, on the sample and on synthetic rows."""
    budget, family, constraints = BUDGETS[effort], sample.family, sample.constraints
    importance, seen = searched_columns(sample, teacher)
    if not len(seen):
        rows = SearchRows([], sample.matrix[:0], len(sample))
        nothing = Problem(rows, sample.targets, sample.weights, family, 0.0, 0.0, constraints)
        return assemble(nothing, [], sample.scale)
    matrix, targets = lesson(teacher, sample, budget.synthetic_rows, rng)
    synthetic = matrix.shape[1] - len(sample)
    weights = np.concatenate([sample.weights * len(sample), np.ones(synthetic)])
    ridge = _RIDGE * sample.null_curvature / len(sample)
    real = Problems(sample, seen, sample.matrix, sample.targets, sample.weights, ridge).on()
    if constraints.form == "scorecard":
        # Bands are sized by the events that the teacher expects.
        events = event_rows(sample.scale.task, rng.random(len(sample)) < sample.targets[0])
        real = replace(real, bands=BandSizes(real.rows, real.weights, events))
    problems = Problems(sample, seen, matrix, targets, weights, ridge, real.bands)
    searched, whole = problems.on(budget.search_rows), problems.on()
    least = _least_deviance(searched)
    varied = family.deviance(sample.null_scores, searched.targets, searched.weights) - least
    price = max(_LEAST_SHARE * varied, 1e-12)
    search = Stepwise(searched, max_terms, Prices(price, price, price), importance, budget.breadth)
    search.add_main_effects()
    search.run()
    by_chance = max(search.basis.loss() - least, price) / len(sample)
    terms = search.prune(max_terms, lambda: max(1.0, _CHANCE * by_chance / price))
    widen_ranges(whole, terms, sample.targets)
    if real.bands:
        maker = CardMaker(features.iloc[sample.positions], real, by_chance, real.bands.thin, max_terms)
        return maker.assemble(whole, terms, sample.scale)
    return assemble(whole, terms, sample.scale)


def _least_deviance(problem: Problem) -> float:
    """The deviance of the teacher's predictions from themselves, which is not 0 for probabilities."""
    family = problem.family
    exact = problem.targets if family.quadratic else problem.targets.clip(1e-12, 1 - 1e-12)
    return family.deviance(family.scores(exact), problem.targets, problem.weights)


def _closeness(own: Floats, taught: Floats, weights: Floats) -> tuple[float | None, float]:
    """The correlation and mean absolute difference of predictions (outputs, rows), pooled over outputs."""
    shares = weights / weights.sum()
    difference = float((np.abs(own - taught) @ shares).mean())
    if not (np.ptp(own, axis=1).any() and np.ptp(taught, axis=1).any()):
        return None, difference
    first, second = (((each - (each @ shares)[:, None]) * np.sqrt(shares)).ravel() for each in (own, taught))
    return float(np.clip(first @ second / np.linalg.norm(first) / np.linalg.norm(second), -1, 1)), difference
