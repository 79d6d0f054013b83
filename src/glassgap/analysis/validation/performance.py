"""Scores on a later table against those in development, and against the model in use."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassgap.analysis.validation.cases import Cases, Estimate
from glassgap.analysis.validation.levels import Judged, Rival, measured
from glassgap.core.errors import InputError
from glassgap.core.types import Floats
from glassgap.deploy.schema import ModelFile, Score
from glassgap.protocol.splits import effective_count
from glassgap.results.validation import IncumbentLead, MetricChange, Performance
from glassgap.tasks.metrics import Metric
from glassgap.tasks.task import Task

_NORMAL_REACH = 1.96


def metric_for(model: ModelFile, asked: str | None) -> Metric:
    """The ranking, where the task has one, since calibration is checked apart. Else that of the run."""
    task = model.task
    if asked and not task.metric(asked):
        names = ", ".join(metric.name for metric in task.metrics)
        raise InputError(f"{asked} is not a metric for {task.description}. Choose from {names}.")
    usual = task.default_metric(shifted=True)
    own = task.metric(asked or (model.development and model.development.metric) or usual.name)
    return own if own and (asked or own.ranks_only or not usual.ranks_only) else usual


@dataclass(frozen=True)
class Past:
    """What the model file says of development. An edit voids its scores."""

    model: ModelFile

    def score(self, metric: Metric) -> Score | None:
        development = self.model.development
        return development.scores.get(metric.name) if development and not self.model.edited else None

    def ratio(self, cases: Cases) -> float:
        """These effective rows over those that the model was fitted on. 0 where that is not known.

        A policy-year says as much about a rate as twelve policy-months do.
        """
        if not (then := self.model.development):
            return 0
        exposure = float(np.average(cases.task.exposures(cases.y), weights=cases.weights))
        return (
            effective_count(cases.weights)
            / (then.effective_rows or then.rows)
            * exposure
            / then.mean_exposure
        )

    def fall(self, metric: Metric, cases: Cases, now: Estimate) -> Estimate:
        if (then := self.score(metric)) is None:
            return Estimate(math.nan, math.nan)
        error = now.error * math.sqrt(self.ratio(cases))
        if then.low is not None and then.high is not None:
            error = max(then.high - then.score, then.score - then.low) / _NORMAL_REACH
        return Estimate(metric.sign * (then.score - now.value), now.error, now.freedom).with_error(error)


def performance(judged: Judged, past: Past, margin: float | None) -> Performance:
    def change(metric: Metric, now: Estimate) -> MetricChange:
        score, fall, then = measured(now, metric), measured(past.fall(metric, cases, now)), past.score(metric)
        return MetricChange(
            metric=metric.name,
            label=metric.label,
            score=score.value,
            low=score.low,
            high=score.high,
            development=then.score if then else None,
            development_low=then.low if then else None,
            development_high=then.high if then else None,
            fall=fall.value,
            fall_low=fall.low,
            fall_high=fall.high,
        )

    cases, task = judged.cases, judged.cases.task
    shown = (
        task.default_metric(),
        *task.further_metrics,
        *filter(None, map(task.metric, task.headline_metrics)),
    )
    others = {metric.name: metric for metric in shown if metric.name != judged.metric.name}
    return Performance(
        **dict(change(judged.metric, judged.score)),
        rows=len(cases),
        margin=margin,
        others=[change(metric, cases.score(metric, judged.prediction)) for metric in others.values()],
    )


def incumbent_as_rival(
    task: Task, metric: Metric, values: Floats, prediction: Floats
) -> tuple[Rival, bool, bool]:
    """And whether it rises with the formula's prediction, so that no outcome decides; and only ranks."""
    if task.family.per_class:
        raise InputError("--incumbent gives one score a row, and there is one for each class. Leave it out.")
    ranking = next((each for each in task.metrics if each.ranks_only), None)
    known = np.isfinite(values)
    own, other = (pd.Series(each[known]).rank(pct=True).to_numpy() for each in (values, prediction))
    # Spearman's correlation in standard errors. A probability is turned round only on clear evidence.
    lean = 12 * (own - 0.5) @ (other - 0.5) / math.sqrt(max(len(own), 1))
    ranks_only = bool(ranking and ((values < 0) | (values > 1)).any())
    rises = not ranking or bool(lean >= (0 if ranks_only else -3))
    metric = ranking if ranking and ranks_only and not metric.ranks_only else metric
    return (
        Rival("incumbent", values if rises else -values if ranks_only else 1 - values, metric),
        rises,
        ranks_only,
    )


def incumbent_lead(judged: Judged, column: str, rises: bool) -> IncumbentLead | None:
    if not (rival := judged.rival) or not len(rival.rows):
        return None
    cases, metric, gap = judged.cases.take(rival.rows), rival.metric, judged.gap
    return IncumbentLead(
        column=column,
        rows=len(cases),
        direction="higher" if rises else "lower",
        metric=metric.name,
        label=metric.label,
        score=measured(cases.score(metric, rival.prediction[rival.rows]), metric),
        formula_score=measured(cases.score(metric, judged.prediction[rival.rows]), metric),
        lead=measured(Estimate(-gap.value, gap.error, gap.freedom)),
    )
