"""Where the models of a comparison differ: their curves, and the rows behind the gap.

All of it is stored work on the workers, so a resumed run fits nothing and a failure costs only its section.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassgap.analysis.dependence.fits import IMPORTANCE_ROWS, ChosenModel, Permuting, fold_importance
from glassgap.analysis.dependence.summary import Budget, disagreement
from glassgap.analysis.slices.confirm import scored_rows
from glassgap.analysis.verdict.comparison import Comparison
from glassgap.catalog.baseline import BASELINE
from glassgap.catalog.extractors import NO_EXTRACTOR
from glassgap.catalog.model import ROUNDS
from glassgap.catalog.shaped import READABLE
from glassgap.catalog.teacher import TEACHER
from glassgap.execution.runner import Runner
from glassgap.formula.formula import Formula
from glassgap.protocol.competitors import Competitor, Fold
from glassgap.protocol.identity import content_key
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Call, Record, Records, Step, call
from glassgap.report.dependence import notes
from glassgap.results.dependence import Dependence, Differences
from glassgap.workflows.dependence.calls import held_out_importance, held_out_slices, trace

# By a preset's effort: the most rows in a refit, and the predictions spent on curves and on importances.
_FIT_ROWS = {"quick": 20_000, "full": 50_000}
_BUDGETS = {"quick": Budget(rows=150, predictions=30_000), "full": Budget(rows=500, predictions=100_000)}
# A blend is refitted whole if that is estimated to take no longer than this. Else its first member is.
_BLEND_SECONDS = 5
# Its lightest members are left out while the others hold this share of its weight, and slight ones always.
_TRACED_WEIGHT, _LEAST_WEIGHT = 0.8, 0.05


def explain(
    plan: Plan,
    comparison: Comparison,
    formula: Formula | None,
    runner: Runner,
    meanwhile: Callable[[], object],
) -> Differences:
    """The partial dependence curves of the two sides, and the slices of rows behind their gap."""
    # A published study has a pair of its own: its best black box and its regression.
    published = plan.preset.replicates
    black = comparison.best("black") if published else _champion(comparison, "black")
    glass = (None if published else _champion(comparison, "glass")) or _simplest_glass(comparison)
    if not black or not glass:
        return Differences()
    blend = {} if published else _blend_weights(comparison)
    black = next(iter(blend), black)
    if len(blend) < 2 or sum(_seconds(plan, member) for member in blend) > _BLEND_SECONDS:
        blend = {}
    predicted = comparison.held_out(comparison.contenders["black"])
    beside = {BASELINE: _baseline(comparison), "linear": None if published else comparison.ordinary}
    curves = _Curves(plan, black, glass, formula, beside, blend)
    slices = [slices_call(plan, comparison, "glass")] if "glass" in comparison.contenders else []
    folds = curves.fold_calls()

    def then(records: Records) -> list[Step]:
        return [Step([*curves.trace_calls([records[fold.key] for fold in folds]), *slices])]

    runner.run([plan.dataset], [Step(list(folds), then, curves.seconds)], meanwhile)
    found = slices_from(runner.store[slices[0].key]) if slices else Differences()
    records = [runner.store[fold.key] for fold in folds]
    records += [runner.store[traced.key] for traced in curves.trace_calls(records)]
    if reasons := [record.reason for record in records if record.status != "done"]:
        return found.replace(dependence_note=notes.no_curves(reasons[0]))
    traced, rows = (
        Dependence.model_validate(records[-1].values),
        np.flatnonzero(scored_rows(predicted)),
    )
    by_side = not published and "glass" in comparison.contenders
    rival = comparison.held_out(comparison.contenders["glass"] if by_side else glass.folds)
    apart = disagreement(plan.dataset.take(rows), predicted[rows], rival[rows])
    usual = None if published else comparison.usual("black")
    said = [
        notes.champions(traced.models, black.name, bool(usual and usual.blends), bool(plan.saved_split)),
        notes.disagreement(None if by_side else glass.name),
        *traced.notes,
    ]
    return found.replace(dependence=traced.replace(disagreement=apart, notes=said))


def _champion(comparison: Comparison, side: str) -> Competitor | None:
    """The side's champion in most folds, or its best model if that is a blend or has an extractor."""
    usual = comparison.usual(side)
    return usual if usual and not usual.blends and usual.label[1] == NO_EXTRACTOR else comparison.best(side)


def _blend_weights(comparison: Comparison) -> dict[Competitor, float]:
    """The members of a blend that is the black champion, by falling weight. Slight ones are left out.

    The first also serves where the whole would take too long, so the teacher, which is slow, comes last.
    """
    if not (usual := comparison.usual("black")) or not usual.blends:
        return {}
    means = {
        comparison.by_name[name]: float(np.mean([fold.params[name] for fold in usual.folds]))
        for name in usual.folds[0].params
    }
    kept = dict(sorted(means.items(), key=lambda item: -item[1]))
    while len(kept) > 2 and sum(list(kept.values())[:-1]) >= _TRACED_WEIGHT:
        kept.popitem()
    kept = {member: weight for member, weight in kept.items() if weight >= _LEAST_WEIGHT}
    if any(member.label[1] != NO_EXTRACTOR for member in kept):
        return {}
    ranked = sorted(kept, key=lambda own: (own.name == TEACHER.name, -kept[own]))
    return {own: kept[own] / sum(kept.values()) for own in ranked}


def _chosen(plan: Plan, competitor: Competitor, fold: Fold | None = None) -> ChosenModel:
    """The competitor's model, with the settings of this fold or else those that won most often."""
    assert competitor.pair
    params = (fold or _usual(competitor.folds)).params
    return ChosenModel(competitor.pair.model, params, plan.settings, _FIT_ROWS[plan.preset.effort])


def _seconds(plan: Plan, competitor: Competitor) -> float:
    """The estimated time of one refit."""
    return _chosen(plan, competitor).seconds(plan.shape(len(plan.dataset)))


def _simplest_glass(comparison: Comparison) -> Competitor | None:
    """A linear model, or failing that the formula, any glass box, or the user's own model."""
    linear = [other for other in comparison.members("plain") if other.is_linear]
    formulas = [other for other in comparison.members("shaped") if other.judged_alone]
    choices = (comparison.ordinary, *linear, *formulas, comparison.best("shaped"), comparison.best("plain"))
    return next((choice for choice in choices if choice and choice.folds), _baseline(comparison))


def _baseline(comparison: Comparison) -> Competitor | None:
    return next((c for c in comparison.competitors if c.name == BASELINE and not c.side and c.folds), None)


def slices_call(plan: Plan, comparison: Comparison, rival: str) -> Call:
    """The call that searches for slices of rows in which the black box beats `rival`."""
    black, glass = (comparison.held_out(comparison.contenders[name]) for name in ("black", rival))
    arguments = {"black": black, "glass": glass, "seed": plan.options.seed}
    return call(plan.dataset, "slices", held_out_slices, arguments)


def slices_from(record: Record) -> Differences:
    """The slices in a record of `slices_call`, or a note on why there are none."""
    if record.status != "done":
        return Differences(slice_search=notes.no_slices(record.reason))
    return Differences.model_validate(record.values)


@dataclass(frozen=True)
class _Curves:
    """Makes the calls behind a comparison's partial dependence curves."""

    plan: Plan
    black: Competitor
    glass: Competitor
    formula: Formula | None
    # By role, the models that are only drawn.
    beside: dict[str, Competitor | None]
    # The weight of each member, where the black box is a blend. `black` is then the first.
    blend: dict[Competitor, float]

    @property
    def seconds(self) -> float:
        return 0.5 + _seconds(self.plan, self.black)

    def fold_calls(self) -> list[Call]:
        """The calls that measure the black box's permutation importances.

        They use the last folds of the first repeat, since in splits by time those have seen the most.
        """
        dataset, outer = self.plan.dataset, self.plan.outer
        splits = outer.splits[: outer.folds][::-1]
        needed = np.searchsorted(np.cumsum([len(split.test) for split in splits]), IMPORTANCE_ROWS) + 1
        # A second fold steadies the importances, and would otherwise leave a second core idle.
        splits = splits[: max(2, int(needed))]
        predictions = _BUDGETS[self.plan.preset.effort].predictions
        permuting = Permuting.within(predictions, dataset.features.shape[1], splits)
        arguments = [
            {"setup": _chosen(self.plan, self.black, fold), "split": split, "permuting": permuting}
            for split, fold in zip(splits, self.black.folds[: outer.folds][::-1], strict=False)
        ]
        return [call(dataset, "importances", fold_importance, own, seconds=self.seconds) for own in arguments]

    def trace_calls(self, folds: list[Record]) -> list[Call]:
        """The call that draws the curves, or none if an importance is lacking."""
        if any(fold.status != "done" for fold in folds):
            return []
        plan, drawn = self.plan, {"black": self.black, "glass": self.glass}
        drawn |= {role: own for role, own in self.beside.items() if own and own is not self.glass}
        roles = {own: "black" if own is self.black else f"black {own.name}" for own in self.blend}
        drawn |= {role: own for own, role in roles.items()}
        setups = {role: _chosen(plan, own) for role, own in drawn.items()}
        formulas = {READABLE: self.formula.to_json()} if self.formula else {}
        if formulas and self.glass.name == READABLE:
            formulas = {"glass": formulas[READABLE]}
            del setups["glass"]
        arguments = {
            "setups": setups,
            "importance": held_out_importance(
                plan.dataset, [f.values for f in folds], len(plan.outer.splits)
            ),
            "budget": _BUDGETS[plan.preset.effort],
            "formulas": formulas,
            "whole_numbers": not plan.preset.replicates,
        } | ({"split": plan.saved_split} if plan.saved_split else {})
        arguments |= {"blend": {roles[own]: weight for own, weight in self.blend.items()}} if roles else {}
        return [call(plan.dataset, "partial dependence", trace, arguments, seconds=self.seconds)]


def _usual(folds: list[Fold]) -> Fold:
    """The last fold with the settings that won most often. Boosting rounds differ in every fold."""
    keys = [content_key(fold.params | {ROUNDS: None}) for fold in folds]
    wins = Counter(keys)
    return folds[max(range(len(keys)), key=lambda place: (wins[keys[place]], place))]
