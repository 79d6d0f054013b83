"""The model already in use: an outsider whose predictions are a column of the table."""

from dataclasses import replace

import numpy as np

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.core.errors import InputError
from glassgap.core.types import Floats
from glassgap.protocol.competitors import Competitor, Fold
from glassgap.protocol.contest import Contest, Round
from glassgap.protocol.splits import Split
from glassgap.results.standings import Incumbent, Lead
from glassgap.tasks.metrics import Metric
from glassgap.tasks.task import Task


def check_incumbent(contest: Contest) -> None:
    dataset = contest.dataset
    if dataset.task.family.per_class:
        raise InputError(
            f"--incumbent gives one score a row, and {dataset.target_name!r} has "
            f"{len(dataset.classes)} classes. Leave it out, or use a target with two classes."
        )
    if not _scored_splits(contest):
        raise InputError(
            f"--incumbent {dataset.roles.incumbent!r} is blank in nearly all the rows that are tested, so it "
            "cannot be scored. Fill it in, or leave the option out."
        )


def incumbent_of(contest: Contest) -> Competitor:
    """Where a prediction is one class's probability, the training rows say which way the column runs."""
    dataset = contest.dataset
    values = dataset.by_row["incumbent"] / dataset.task.exposures(dataset.target)
    ranking, known = _ranking(contest), np.isfinite(values)
    ranks_only = bool(ranking and ((values < 0) | (values > 1)).any())
    folds = []
    for split in contest.splits:
        # A column that begins after the training rows has only its own rows to show which way it runs.
        rows = next(
            (side[known[side]] for side in (split.train, split.test) if known[side].any()), split.test
        )
        y, weights, own = dataset.target[rows], dataset.weights(rows), values[split.test]
        rises = not ranking or _rises(dataset.task, ranking, y, values[rows], weights, ranks_only)
        prediction = own if rises else -own if ranks_only else 1 - own
        peeked = bool(ranking and known[split.test].any() and not known[split.train].any())
        scores = contest.all_scores(split, prediction) if known[split.test].all() else {}
        folds.append(Fold("incumbent", scores, prediction, params={"rises": rises, "peeked": peeked}))
    return Competitor("incumbent", None, folds, ranks_only=ranks_only)


def _rises(
    task: Task, ranking: Metric, y: np.ndarray, values: Floats, weights: Floats | None, ranks_only: bool
) -> bool:
    """A probability that ranks no better than chance is turned round only if it then misses less."""
    lean = ranking.score(y, values, weights)
    chance = 2 * np.sqrt(sum(1 / max(rows.sum(), 1) for rows in task.deciding_rows(y)) / 3)
    if ranks_only or abs(lean) > chance:
        return not lean < 0
    return bool(np.average(task.losses(y, values) - task.losses(y, 1 - values), weights=weights) <= 0)


def _scored_splits(contest: Contest) -> list[Split]:
    """The first repeat's splits, cut down to the test rows that the incumbent has."""
    known = np.isfinite(contest.dataset.by_row["incumbent"])
    cut = [replace(split, test=split.test[known[split.test]]) for split in contest.first_repeat]
    return [
        split for split in cut if len(split.test) > 1 and contest.design.usable((split.train, split.test))
    ]


def _on_its_rows(
    comparison: Comparison, entrants: dict[str, list[Fold]]
) -> tuple[Comparison, dict[str, list[Fold]]]:
    """Everyone scored again on the incumbent's rows. Only the first repeat keeps its predictions."""
    splits = _scored_splits(comparison.contest)
    contest, scored = replace(comparison.contest, rounds=[Round([], splits)]), {}
    for name, folds in entrants.items():
        parts = [comparison.held_out(folds)[split.test] for split in splits]
        scored[name] = [
            Fold(name, contest.all_scores(s, part), part) for s, part in zip(splits, parts, strict=True)
        ]
    return Comparison(contest, []), scored


def _ranking(contest: Contest) -> Metric | None:
    """The task's first metric that looks only at the order of the predictions, and is 0 for a random one."""
    return next((metric for metric in contest.dataset.task.metrics if metric.ranks_only), None)


def incumbent_section(comparison: Comparison, incumbent: Competitor) -> Incumbent:
    """As yet without its notes. A score that is no probability can be judged only by how it ranks."""
    contest, metric = comparison.contest, comparison.contest.metric
    if incumbent.ranks_only and not metric.ranks_only:
        metric = _ranking(contest) or metric
    sides = [side for side in ("black", "glass") if side in comparison.contenders]
    entrants = {side: comparison.contenders[side] for side in sides} | {"incumbent": incumbent.folds}
    if not all(fold.metrics for fold in incumbent.folds):
        comparison, entrants = _on_its_rows(comparison, entrants)
    tested, rows = (sum(len(s.test) for s in each.first_repeat) for each in (contest, comparison.contest))
    leads = {}
    for side in sides:
        lead = comparison.lead(entrants[side], entrants["incumbent"], metric)
        low, high = comparison.evidence.gap_interval(lead)
        leads[side] = Lead(gap=lead.value, low=low, high=high)
    return Incumbent(
        column=str(contest.dataset.roles.incumbent),
        direction="higher" if np.mean([fold.params["rises"] for fold in incumbent.folds]) >= 0.5 else "lower",
        is_probability=contest.dataset.task.predicts_probability and not incumbent.ranks_only,
        metric=metric.name,
        score=comparison.mean(entrants["incumbent"], metric.name),
        rows=rows,
        rows_left_out=tested - rows,
        **dict(next(iter(leads.values()), Lead(gap=None, low=None, high=None))),
        against_black=leads.get("black"),
        against_glass=leads.get("glass"),
    )
