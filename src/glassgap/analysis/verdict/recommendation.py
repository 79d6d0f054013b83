"""Which model to use, what that is expected to give up, and the most that it could."""

import math
from collections.abc import Mapping

import numpy as np

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.analysis.verdict.outcomes import (
    Objection,
    any_beats_guessing,
    data_objection,
    outcome_of,
    weak_side_objection,
)
from glassgap.protocol.competitors import Competitor, Fold
from glassgap.results.standings import Gap, Nearest, Recommendation, Worth

# A formula of at most this many terms is simpler than a linear model with more coefficients.
_SHORT_FORMULA = 10
# A shortfall of up to this share of the margin is too small to pay for a less simple model.
_NEGLIGIBLE = 0.25


def recommend(comparison: Comparison, verdict: Gap) -> tuple[Recommendation, Objection | None]:
    """The (recommendation without its sentence, reason why it has no bound if it has none)."""
    if not any_beats_guessing(comparison):
        return Recommendation(use=None, side=None, basis="unchecked"), Objection("guessing")
    glass, black = comparison.usual("glass"), comparison.usual("black")
    if not glass or not black:
        only = glass or black
        assert only
        found = Recommendation(use=only.name, side="glass" if glass else "black", basis="unchecked")
        return found, Objection("absent", "black" if glass else "glass")
    assert verdict.margin is not None
    if verdict.outcome != "black_box_better" and (ordinary := _ordinary_if_enough(comparison, glass)):
        return ordinary, None
    champion, glass = glass, _simplest_as_good(comparison, glass)
    lead = comparison.lead("black", glass.folds)
    low, high = comparison.evidence.gap_interval(lead)
    # The outer scores chose the simpler model, so it may not claim a tighter bound than the champion has.
    high = float(
        np.maximum(high, comparison.evidence.gap_interval(comparison.lead("black", champion.folds))[1])
    )
    leans_black = lead.value > verdict.margin
    wins = leans_black if verdict.outcome == "inconclusive" else verdict.outcome == "black_box_better"
    if wins:
        worth = _worth(comparison, glass)
        found = Recommendation(use=black.name, side="black", basis="lean", against=glass.name, worth=worth)
        gives_up, at_most = -lead.value, -low
    else:
        found = Recommendation(use=glass.name, side="glass", basis="lean", against="black")
        gives_up, at_most = lead.value, high
    found = found.replace(gives_up=None if math.isnan(gives_up) else gives_up)
    objection = data_objection(comparison) or weak_side_objection(comparison, "glass" if wins else "black")
    if objection or math.isnan(at_most):
        return found.replace(basis="unchecked"), objection or Objection("unmeasured")
    shown = outcome_of(low, high, verdict.margin) == ("black_box_better" if wins else "glass_box_enough")
    return found.replace(at_most=max(at_most, 0.0), basis="shown" if shown else "lean"), None


def nearest_saved(comparison: Comparison, found: Recommendation, files: Mapping[str, str]) -> Nearest | None:
    """The best of the models in `files`, and what it gives up against the one recommended."""
    saved = [comparison.by_name[name] for name in files if comparison.by_name[name].folds]
    if not saved or not found.use:
        return None
    best = max(saved, key=lambda other: (other.has_form, comparison.merit(comparison.mean(other.folds))))
    advised = comparison.contenders["black"] if found.side == "black" else comparison.by_name[found.use].folds
    lead = comparison.lead(advised, best.folds)
    high = math.nan if data_objection(comparison) else comparison.evidence.gap_interval(lead)[1]
    return Nearest(
        use=best.name, file=files[best.name], gives_up=lead.value, at_most=float(np.maximum(high, 0))
    )


def _simplest_as_good(comparison: Comparison, champion: Competitor) -> Competitor:
    """The best linear model, or else the formula, if it is as good as the champion. Both are saved."""
    if champion.is_linear:
        return champion
    terms = champion.size.count if champion.judged_alone and champion.size else math.inf
    others = [other for other in comparison.members("glass") if other.folds]
    linear = [
        other
        for other in others
        if other.is_linear
        and (terms > _SHORT_FORMULA or (other.size and other.size.count <= terms))
        and _is_as_good(comparison, other, champion)
    ]
    formulas = (other for other in others if other.judged_alone and not other.is_linear)
    simpler = linear or [other for other in formulas if _is_as_good(comparison, other, champion)]
    return max(simpler, key=lambda other: comparison.merit(comparison.mean(other.folds)), default=champion)


def _is_as_good(comparison: Comparison, other: Competitor, champion: Competitor) -> bool:
    """Whether it scored as well, or fell short by so little that it may be chance and changes no answer."""
    lead, margin = comparison.lead(other.folds, champion.folds), comparison.margin
    assert margin is not None
    if lead.value >= 0:
        return True
    if not (lead.value >= -_NEGLIGIBLE * margin and comparison.evidence.interval(lead)[1] > 0):
        return False
    own, champions = (comparison.measured_lead("black", each.folds) for each in (other, champion))
    return all(
        (getattr(own, end) > margin) == (getattr(champions, end) > margin) for end in ("low", "gap", "high")
    )


def _ordinary_if_enough(comparison: Comparison, glass: Competitor) -> Recommendation | None:
    """Ordinary regression, where it is shown to be within the margin of both sides' champions."""
    ordinary = comparison.ordinary
    if (
        not ordinary
        or not ordinary.has_form
        or data_objection(comparison)
        or weak_side_objection(comparison, "black")
    ):
        return None
    leads = {"black": comparison.lead("black", ordinary.folds)}
    if glass is not ordinary:
        leads[glass.name] = comparison.lead(glass.folds, ordinary.folds)
    highs = {name: comparison.evidence.gap_interval(lead)[1] for name, lead in leads.items()}
    assert comparison.margin is not None
    if not all(high < comparison.margin for high in highs.values()):
        return None
    against = max(highs, key=highs.__getitem__)
    return Recommendation(
        use=ordinary.name,
        side="glass",
        basis="shown",
        against=against,
        gives_up=leads[against].value,
        at_most=max(highs[against], 0.0),
    )


def _worth(comparison: Comparison, glass: Competitor) -> Worth | None:
    """Both sides' mean scores on the task's everyday measure, where it has one."""
    contest = comparison.contest
    dataset, measure = contest.dataset, contest.dataset.task.everyday_measure
    if not measure or not contest.keeps_predictions:
        return None

    def mean(folds: list[Fold]) -> float:
        scores = [
            np.nan
            if fold.prediction is None
            else measure.score(dataset.target[split.test], fold.prediction, dataset.weights(split.test))
            for split, fold in zip(contest.splits, folds, strict=True)
        ]
        return comparison.evidence.mean(scores)

    return Worth(measure=measure.name, black=mean(comparison.contenders["black"]), glass=mean(glass.folds))
