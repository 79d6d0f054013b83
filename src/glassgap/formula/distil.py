"""Learn a short formula from a black box: label real and made-up rows with it, and fit terms to those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from glassgap.core.types import Floats, Ints
from glassgap.formula.assemble import assemble, widen_ranges
from glassgap.formula.columns import Rows
from glassgap.formula.formula import Formula
from glassgap.formula.glm import one_thread
from glassgap.formula.monotone import check_monotone
from glassgap.formula.sample import Sample, take_sample
from glassgap.formula.search.basis import Problem
from glassgap.formula.search.stepwise import Breadth, Search
from glassgap.formula.teacher.blend import MAX_COLUMNS, Split, Teacher, train_teacher
from glassgap.formula.teacher.synthetic import synthetic_rows
from glassgap.tasks.task import Task

Effort = Literal["quick", "full"]


@dataclass(frozen=True)
class _Budget:
    sample_rows: int
    search_rows: int
    made_up_rows: int
    few_rows: int
    breadth: Breadth


_BUDGETS = {
    "quick": _Budget(16_000, 5_000, 2_500, 0, Breadth(rounds=1, partners=12, rescans=20)),
    "full": _Budget(50_000, 12_000, 7_000, 1_500, Breadth(rounds=3, partners=24, rescans=50)),
}
_PATH_SIZES = (1, 3, 5, 10, 20, 30, 50, 100)
_FEWEST_ROWS = 6
_PRICE = 0.06
_PRICE_FLOOR = 5e-5
_RIDGE = 0.3
_NOVELTY = 0.005


@dataclass(frozen=True)
class Distilled:
    """The formula, a sentence on its teacher, and formulas of growing size that end with it."""

    formula: Formula
    teacher: str
    path: tuple[Formula, ...]


def distil(
    features: pd.DataFrame,
    y: Floats | Ints,
    task: Task,
    classes: tuple[str, ...],
    *,
    max_terms: int = 30,
    monotone: Mapping[str, int] | None = None,
    weights: Floats | None = None,
    splits: Sequence[Split] | None = None,
    seed: int = 0,
    effort: Effort = "full",
    with_path: bool = True,
) -> Distilled:
    """Fit the readable model to a frame of floats and categoricals. For classes, `y` holds positions.

    `splits` are (train, valid) positions for the teacher's own validation; by default they are random.
    """
    monotone = {name: sign for name, sign in (monotone or {}).items() if sign}
    check_monotone(monotone, features, task)
    budget, rng = _BUDGETS[effort], np.random.default_rng(seed)
    sample = take_sample(features, y, task, classes, weights, budget.sample_rows, rng)
    if len(sample) < _FEWEST_ROWS or not sample.columns or not np.ptp(sample.targets, axis=1).any():
        rows = Rows([], sample.matrix[:0], len(sample))
        constant = assemble(
            Problem(rows, sample.targets, sample.weights, task.family, 0.0, 0.0), [], sample.scale
        )
        return Distilled(constant, "none: there was nothing to learn from", (constant,))
    with one_thread():
        parts = _validation_splits(sample, splits, len(features), budget, rng)
        teacher = train_teacher(sample, parts, monotone, int(rng.integers(2**30)), effort == "quick")
        path = _learn(sample, teacher, monotone, max_terms, budget, with_path, rng)
    return Distilled(path[-1], _describe(teacher, sample, len(features)), path)


def _learn(
    sample: Sample,
    teacher: Teacher,
    monotone: Mapping[str, int],
    max_terms: int,
    budget: _Budget,
    with_path: bool,
    rng: np.random.Generator,
) -> tuple[Formula, ...]:
    # Only columns that the teacher saw can matter to its labels.
    seen = np.flatnonzero(teacher.importance)
    seen = np.sort(seen[np.argsort(-teacher.importance[seen], kind="stable")[:MAX_COLUMNS]])
    columns, real = [sample.columns[position] for position in seen], len(sample)
    made_up = min(budget.made_up_rows, 30 * real)
    matrix = np.hstack([sample.matrix, synthetic_rows(sample, teacher.importance, made_up, rng)])
    targets = teacher.predict(matrix)
    weights = np.concatenate([sample.weights * real, np.ones(made_up)])
    curvature = 1.0 if sample.family.quadratic else float(sample.family.curvature(targets).mean()) + 1e-3
    ridge = _RIDGE * curvature * max(teacher.unexplained, 0.01) / sample.effective_rows

    def problem_on(rows: Ints) -> Problem:
        table = Rows(columns, matrix[np.ix_(seen, rows)], int((rows < real).sum()))
        shares = weights[rows] / weights[rows].sum()
        return Problem(table, targets[:, rows], shares, sample.family, ridge, _NOVELTY, monotone)

    whole = searched = problem_on(np.arange(real + made_up))
    if real + made_up > budget.search_rows:
        searched = problem_on(np.sort(rng.choice(real + made_up, budget.search_rows, replace=False)))
    importance = {column.name: share for column, share in zip(columns, teacher.importance[seen], strict=True)}
    search = Search(searched, max_terms, _price(sample, teacher), importance, budget.breadth)
    chosen = [search.run()]
    sizes = [size for size in reversed(_PATH_SIZES) if size < len(chosen[0])] if with_path else []
    chosen += [search.shrink(size) for size in sizes]
    widen_ranges(whole, chosen[0], sample.targets)
    formulas = [assemble(searched, terms, sample.scale) for terms in reversed(chosen[1:])]
    formulas.append(assemble(whole, chosen[0], sample.scale))
    by_size = {len(formula.terms): formula for formula in formulas}
    return tuple(by_size[size] for size in sorted(by_size) if size <= len(formulas[-1].terms))


def _price(sample: Sample, teacher: Teacher) -> float:
    """The fall in deviance that one free parameter must earn.

    A parameter fitted to pure noise earns the dispersion over the rows. The teacher has averaged most
    noise away, so a part of that is asked. On large tables a floor keeps out terms too small to matter.
    """
    by_chance = sample.family.dispersion(teacher.noise, len(sample.targets)) / sample.effective_rows
    return _PRICE * by_chance + _PRICE_FLOOR * teacher.noise


def _validation_splits(
    sample: Sample, given: Sequence[Split] | None, available: int, budget: _Budget, rng: np.random.Generator
) -> list[Split]:
    """The given splits as positions in the sample, or folds that are even in the target."""
    place = np.full(available, -1)
    place[sample.positions] = np.arange(len(sample))
    mapped = [(place[train], place[valid]) for train, valid in given or ()]
    splits = [(train[train >= 0], valid[valid >= 0]) for train, valid in mapped]
    if usable := [(train, valid) for train, valid in splits if len(train) >= 2 and len(valid)]:
        return usable
    strata = sample.targets.argmax(axis=0) if sample.family.per_class else sample.targets[0]
    # Where rows are few, each fit gets more of them.
    count = 5 if len(sample) <= budget.few_rows else 3
    folds = np.empty(len(sample), dtype=int)
    folds[np.lexsort((rng.random(len(sample)), strata))] = np.arange(len(sample)) % count
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]


def _describe(teacher: Teacher, sample: Sample, available: int) -> str:
    text = str(teacher)
    if len(sample) < available:
        text += f"; teacher and terms were fitted on a sample of {len(sample):,} of the {available:,} rows"
    if len(sample.columns) > MAX_COLUMNS:
        text += (
            f"; it saw the {MAX_COLUMNS} of {len(sample.columns):,} columns that predict best one at a time"
        )
    return text
