"""The model already in use: an outsider whose predictions are a column of the table."""

import numpy as np

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.core.errors import InputError
from glassgap.protocol.competitors import Competitor, Fold
from glassgap.protocol.contest import Contest
from glassgap.results.standings import Incumbent, Lead
from glassgap.tasks.metrics import Metric


def incumbent_of(contest: Contest) -> Competitor:
    """Where a prediction is one class's probability, the training rows say which way the column runs."""
    dataset, values = contest.dataset, contest.dataset.by_row["incumbent"]
    if dataset.task.family.per_class:
        raise InputError(
            f"--incumbent gives one score a row, and {dataset.target_name!r} has "
            f"{len(dataset.classes)} classes. Leave it out, or use a target with two classes."
        )
    ranking = _ranking(contest)
    ranks_only = bool(ranking and ((values < 0) | (values > 1)).any())
    folds = []
    for split in contest.splits:
        y, weights, own = dataset.target[split.train], dataset.weights(split.train), values[split.test]
        rises = not (ranking and ranking.score(y, values[split.train], weights) < 0)
        prediction = own if rises else -own if ranks_only else 1 - own
        folds.append(
            Fold("incumbent", contest.all_scores(split, prediction), prediction, params={"rises": rises})
        )
    return Competitor("incumbent", None, folds, ranks_only=ranks_only)


def _ranking(contest: Contest) -> Metric | None:
    """The task's first metric that looks only at the order of the predictions, and is 0 for a random one."""
    return next((metric for metric in contest.dataset.task.metrics if metric.ranks_only), None)


def incumbent_section(comparison: Comparison, incumbent: Competitor) -> Incumbent:
    """As yet without its notes. A score that is no probability can be judged only by how it ranks."""
    contest, metric = comparison.contest, comparison.contest.metric
    if incumbent.ranks_only and not metric.ranks_only:
        metric = _ranking(contest) or metric
    leads = {}
    for side in (side for side in ("black", "glass") if side in comparison.contenders):
        lead = comparison.lead(side, incumbent.folds, metric)
        low, high = comparison.evidence.interval(lead)
        leads[side] = Lead(gap=lead.value, low=low, high=high)
    return Incumbent(
        column=str(contest.dataset.roles.incumbent),
        direction="higher" if np.mean([fold.params["rises"] for fold in incumbent.folds]) >= 0.5 else "lower",
        is_probability=contest.dataset.task.has_classes and not incumbent.ranks_only,
        metric=metric.name,
        score=comparison.mean(incumbent.folds, metric.name),
        **dict(next(iter(leads.values()), Lead(gap=None, low=None, high=None))),
        against_black=leads.get("black"),
        against_glass=leads.get("glass"),
    )
