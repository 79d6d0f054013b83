"""Learn a short formula: the terms that the labels confirm, and more from a black box if it knows more."""

from dataclasses import dataclass, replace

import numpy as np

from glassgap.core.options import Form
from glassgap.core.types import Floats, Ints, Json
from glassgap.formula.assemble import assemble, widen_ranges
from glassgap.formula.card_maker import CardMaker
from glassgap.formula.columns import SearchRows
from glassgap.formula.confirm import confirmed_terms, further_skill
from glassgap.formula.earning import (
    earned_terms,
    held_out_predictions,
    least_earned,
    marked,
    strictness,
    with_support,
)
from glassgap.formula.formula import Formula
from glassgap.formula.glm import one_thread
from glassgap.formula.neutral import event_rows
from glassgap.formula.refit import on_all_rows
from glassgap.formula.sample import TrainingSample, evenly_spread
from glassgap.formula.search.bands import BandSizes
from glassgap.formula.search.basis import Problem
from glassgap.formula.search.prices import Prices
from glassgap.formula.search.stepwise import Stepwise
from glassgap.formula.tabling import with_level_tables
from glassgap.formula.teacher.blend import MAX_COLUMNS, Blend
from glassgap.formula.teacher.protocol import Teacher
from glassgap.formula.teacher.trained import TrainedTeacher

_PATH_SIZES = (1, 3, 5, 10, 20, 30, 50, 100)
_LEAST_PRICE = 0.015
_PRICE_FLOOR = 2e-5
_OUT_OF_FORM_PRICE = 3.0
_SYNTHETIC_WEIGHT = 0.4
_RIDGE = 0.3
_NOVELTY = 0.002
# In standard errors.
_LEAST_SKILL = 1.5
# About what a confirmed term had to earn, in units of what a parameter earns by chance.
_HEAD_START = 16.0
# A teacher that leaves less of the deviance than this is trusted to replace confirmed terms freely.
_SHARP = 0.4


@dataclass(frozen=True)
class Distilled:
    """The formula, a sentence on its teacher, and formulas of growing size that end with it."""

    formula: Formula
    teacher: str
    path: tuple[Formula, ...]

    @property
    def confirmed(self) -> int:
        """How many of its terms the labels confirm."""
        return replace(
            self.formula, terms=tuple(t for t in self.formula.terms if t.support == "confirmed")
        ).size

    def to_json(self) -> Json:
        return {"formula": self.formula.to_json(), "teacher": self.teacher, "confirmed": self.confirmed}


def distil(
    teacher: TrainedTeacher, max_terms: int = 30, form: Form = "free", with_path: bool = True
) -> Distilled:
    """Fit the readable model to the rows that the teacher was given, under its constraints and this form."""
    features, y, weights, blend = teacher.features, teacher.y, teacher.weights, teacher.blend
    constraints = replace(teacher.sample.constraints, form=form)
    sample = replace(teacher.sample, constraints=constraints)
    if blend is None:
        rows = SearchRows([], sample.matrix[:0], len(sample))
        nothing = Problem(rows, sample.targets, sample.weights, sample.family, 0.0, 0.0, constraints)
        constant = assemble(nothing, [], sample.scale)
        return Distilled(constant, "none: there was nothing to learn from", (constant,))
    with one_thread():
        path = _learn(teacher, sample, max_terms, with_path)
        if len(sample) < (used := len(y) if weights is None else np.count_nonzero(weights)):
            ridge = _ridge(sample, blend) * len(sample) / used
            path = (*path[:-1], on_all_rows(path[-1], features, y, weights, sample, ridge))
        path = with_level_tables(path, features, y, weights, teacher.units, constraints, max_terms)
    # A table enters only on the labels' evidence.
    path = (*path[:-1], marked(path[-1], "confirmed"))
    return Distilled(path[-1], _describe(blend, sample, len(features)), path)


def _learn(
    trained: TrainedTeacher, sample: TrainingSample, max_terms: int, with_path: bool
) -> tuple[Formula, ...]:
    """Formulas of growing size. Each term of the last is marked with its support."""
    teacher, budget = trained.blend, trained.budget
    assert teacher
    importance, seen = searched_columns(sample, teacher)
    problems = Problems(sample, seen, sample.matrix, sample.targets, sample.weights, _ridge(sample, teacher))
    whole, finish = problems.on(), assemble
    null_gain = _null_gain(sample, teacher) * teacher.held_out.design_effect
    if sample.constraints.form == "scorecard":
        bands = BandSizes(whole.rows, whole.weights, event_rows(sample.scale.task, sample.targets[0]))
        problems, whole = replace(problems, bands=bands), replace(whole, bands=bands)
        sampled = trained.features.iloc[sample.positions]
        finish = CardMaker(sampled, whole, null_gain, bands.thin, max_terms).assemble
    searched = problems.on(2 * budget.search_rows)
    search = confirmed_terms(searched, max_terms, teacher, importance, budget.breadth)
    terms = confirmed = list(search.basis.terms)
    labels, independent = whole, sample.effective_rows / teacher.held_out.design_effect
    if (skill := further_skill(teacher.held_out, whole, terms)) > _LEAST_SKILL:
        prices = _prices(sample, teacher, skill, search, independent)
        matrix, predicted = trained.lesson
        synthetic = matrix.shape[1] - len(sample)
        weights = np.concatenate([sample.weights * len(sample), np.ones(synthetic)])
        problems = replace(problems, matrix=matrix, targets=predicted, weights=weights)
        searched = problems.on(budget.search_rows)
        # The teacher finds the terms. The labels set their sizes, unless labels are few and noisy.
        teacher_share = teacher.unexplained**2 * synthetic / (synthetic + len(sample))
        on_real, on_synthetic = np.hsplit(problems.targets, [len(sample)])
        on_real = held_out_predictions(teacher.held_out, labels, on_real)
        targets = np.hstack([(1 - teacher_share) * sample.targets + teacher_share * on_real, on_synthetic])
        weights = np.concatenate([sample.weights * len(sample), np.full(synthetic, _SYNTHETIC_WEIGHT)])
        whole = replace(problems, targets=targets, weights=weights).on()
        search = Stepwise(searched, max_terms, prices, importance, budget.breadth)
        price = null_gain * least_earned(independent, teacher.unexplained) ** 2
        terms = earned_terms(search.run(), whole, labels, on_real, price)
    sizes = [size for size in reversed(_PATH_SIZES) if size < len(terms)] if with_path else []
    shorter = [search.shrink(size) for size in sizes]
    widen_ranges(whole, terms, sample.targets)
    formulas = [finish(searched, each, sample.scale) for each in reversed(shorter)]
    final, taught = finish(whole, terms, sample.scale), [term for term in terms if term not in confirmed]
    for rule in final.rules.values():
        labels.rows.set_rule(rule)
    prices = Prices.on_labels(null_gain, max(independent, 8), len(seen))
    formulas.append(with_support(final, labels, prices, null_gain, confirmed, taught))
    by_size = {formula.size: formula for formula in formulas}
    return tuple(by_size[size] for size in sorted(by_size) if size <= formulas[-1].size)


def searched_columns(sample: TrainingSample, teacher: Teacher) -> tuple[dict[str, float], Ints]:
    """Each column's importance to the teacher, and the positions of the columns that a search may use."""
    importance = dict(zip((column.name for column in sample.columns), teacher.importance, strict=True))
    # A column that the teacher ignores must not stand in for one that it reads.
    leading = sorted(filter(importance.get, importance), key=lambda name: -importance[name])[:MAX_COLUMNS]
    names = {*leading, *sample.constraints.require}
    return importance, np.flatnonzero([name in names for name in importance])


@dataclass(frozen=True, eq=False)
class Problems:
    """The sample's rows, then any synthetic ones, with the targets that terms are to match."""

    sample: TrainingSample
    columns: Ints
    matrix: Floats
    targets: Floats
    weights: Floats
    ridge: float
    bands: BandSizes | None = None

    def on(self, limit: int | None = None) -> Problem:
        """The problem on all the rows, or on `limit` of them that no seed chooses."""
        sample, rows = self.sample, evenly_spread(len(self.weights), limit)
        synthetic = rows[rows >= len(sample)]
        real, inflation = sample.thinned(len(rows) - len(synthetic))
        rows = np.concatenate([real, synthetic])
        weights = np.concatenate([self.weights[real] * inflation, self.weights[synthetic]])
        columns = [sample.columns[position] for position in self.columns]
        table = SearchRows(columns, self.matrix[np.ix_(self.columns, rows)], len(real))
        targets, weights = self.targets[:, rows], weights / weights.sum()
        return Problem(
            table, targets, weights, sample.family, self.ridge, _NOVELTY, sample.constraints, self.bands
        )


def _ridge(sample: TrainingSample, teacher: Blend) -> float:
    """A ridge penalty just large enough to keep coefficients finite where terms separate the classes."""
    family, left = sample.family, max(teacher.unexplained, 0.01)
    return _RIDGE * sample.null_curvature * left * (1.0 if family.quadratic else left) / sample.effective_rows


def _null_gain(sample: TrainingSample, teacher: Blend) -> float:
    """The fall in deviance that one coefficient earns on noise."""
    return teacher.dispersion(teacher.noise, len(sample.targets)) / sample.effective_rows


def _prices(sample: TrainingSample, teacher: Blend, skill: float, confirmed: Stepwise, rows: float) -> Prices:
    """The prices of the teacher's terms, which fall the clearer it is that it knows more than the labels.

    At the least skill they must earn what a parameter does by chance on the labels, and far less once the
    teacher is trusted, or once there are `rows` enough to judge its terms afterwards. A floor keeps out
    terms too small to matter.
    """
    null_gain = _null_gain(sample, teacher)
    doubt = (_LEAST_SKILL / skill) ** 4
    # A few large counts or amounts can carry a chance term past that judgement.
    if not sample.family.link.is_positive:
        doubt *= 1 - strictness(rows)
    unit = max(doubt, _LEAST_PRICE) * null_gain + _PRICE_FLOOR * teacher.noise
    if sample.constraints.form != "free":
        # What the form cannot say would otherwise be chased with terms that fit it by chance.
        unit += _OUT_OF_FORM_PRICE * max(confirmed.basis.loss() - teacher.noise, 0) / sample.effective_rows
    head_start = _HEAD_START * null_gain if teacher.unexplained > _SHARP else 0.0
    return Prices(unit, unit, 2 * unit, tuple(confirmed.basis.terms), head_start)


def _describe(teacher: Blend, sample: TrainingSample, available: int) -> str:
    """A sentence on the teacher, and on any sampling of rows or columns."""
    text = str(teacher)
    if len(sample) < available:
        text += f"; terms were chosen on a sample of {len(sample):,} of the {available:,} rows"
        text += ", and their coefficients were fitted on all"
    if len(sample.columns) > MAX_COLUMNS:
        text += (
            f"; it saw the {MAX_COLUMNS} of {len(sample.columns):,} columns that predict best one at a time"
        )
    return text
