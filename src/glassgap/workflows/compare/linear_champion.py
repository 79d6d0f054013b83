"""A linear champion as a model file, so that the user can take it away as they can the formula."""

from collections import Counter
from functools import partial

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.core.types import Json
from glassgap.engines.linear_formula import fit_linear_formula
from glassgap.execution.runner import Runner
from glassgap.formula.cards import in_form
from glassgap.formula.formula import Formula
from glassgap.formula.refit import balanced
from glassgap.protocol.competitors import Competitor
from glassgap.protocol.identity import content_key
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Step, call
from glassgap.results.saved import LinearChampion
from glassgap.results.standings import Verdict
from glassgap.workflows.compare.saved_formula import saved_model


def linear_champion(
    plan: Plan, comparison: Comparison, verdict: Verdict | None, runner: Runner
) -> tuple[LinearChampion | None, Json | None]:
    """The linear champion's section and model file, if a linear model leads.

    Under a test column it is the very fit that was scored.
    """
    side, champion = _champion(comparison, verdict)
    if champion is None or champion.pair is None:
        return None, None
    wins = Counter(content_key(fold.params) for fold in champion.folds)
    params = max((fold.params for fold in champion.folds), key=lambda params: wins[content_key(params)])
    dataset = plan.dataset
    arguments = {
        "rows": plan.saved_rows,
        "name": plan.saved_fit_name,
        "model": champion.pair.model,
        "params": params,
        "settings": plan.settings,
    }
    work = call(dataset, "the linear champion", fit_linear_formula, arguments, revision="2")
    runner.run([dataset], [Step([work])])
    record, section = (
        runner.store[work.key],
        partial(LinearChampion, side=side, model=champion.name, params=params),
    )
    if not record.values.get("formula"):
        return section(formula=None, failure=record.reason), None
    formula = Formula.from_json(record.values["formula"])
    if dataset.task.predicts_mean and dataset.task.family.link.is_positive and not plan.saved_split:
        formula = balanced(formula, dataset.features, *dataset.training_targets(plan.saved_rows))
    formula = in_form(formula, plan.options.form) if champion.has_form else formula
    return section(formula=str(formula)), saved_model(plan, formula, comparison, champion.folds)


def _champion(comparison: Comparison, verdict: Verdict | None) -> tuple[str, Competitor | None]:
    """The linear model to save, and the side that it is champion of.

    The recommended model comes first, and has no side unless it is a champion too.
    """
    advised = verdict.recommendation.use if verdict and verdict.recommendation else None
    choices = [(side, comparison.usual(side)) for side in ("glass", "plain")]
    choices.append(("", comparison.by_name.get(advised or "")))
    linear = [(side, choice) for side, choice in choices if choice and choice.is_linear]
    return min(linear, key=lambda found: found[1].name != advised) if linear else ("", None)
