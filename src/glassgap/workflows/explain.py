"""Where the models of a comparison differ: their curves, and the rows behind the gap.

All of it is stored work on the workers, so a resumed run fits nothing and a failure costs only its section.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from glassgap.analysis.comparison import Comparison
from glassgap.analysis.dependence.summary import Budget, disagreement
from glassgap.analysis.slices.confirm import find_slices, independent_units
from glassgap.arrays import Floats, Json
from glassgap.catalog.shaped import READABLE
from glassgap.formula.formula import Formula
from glassgap.protocol.competitors import Competitor, Fold
from glassgap.protocol.identity import content_key, seed_for
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Call, Record, Records, Step, call
from glassgap.tables.dataset import Dataset
from glassgap.workflows.dependence.calls import (
    IMPORTANCE_ROWS,
    Permuting,
    Setup,
    fold_importance,
    held_out_importance,
    trace,
)
from glassgap.workflows.runner import Runner

# By a preset's effort: the most rows in a refit, and the predictions spent on curves and on importances.
_FIT_ROWS = {"quick": 20_000, "full": 50_000}
_BUDGETS = {"quick": Budget(rows=150, predictions=30_000), "full": Budget(rows=500, predictions=100_000)}


def explain(plan: Plan, comparison: Comparison, formula: Formula | None, runner: Runner) -> Json:
    """The entries `dependence`, `dependence_note`, `slices` and `slice_search` of a result."""
    found: Json = dict.fromkeys(("dependence", "dependence_note", "slices", "slice_search"))
    black, glass = comparison.best("black"), comparison.best("plain") or comparison.best("shaped")
    if not black or not glass:
        return found
    curves, slices = _Curves(plan, comparison, black, glass, formula), _slices_call(plan, comparison)
    folds = curves.fold_calls()

    def then(records: Records) -> list[Step]:
        return [Step([*curves.trace_calls([records[fold.key] for fold in folds]), slices])]

    runner.run([plan.dataset], [Step(list(folds), then, curves.seconds(black))])
    records = [runner.store[fold.key] for fold in folds]
    records += [runner.store[traced.key] for traced in curves.trace_calls(records)]
    if reasons := [record.reason for record in records if record.status != "done"]:
        found["dependence_note"] = f"The partial dependence curves could not be computed: {reasons[0]}."
    else:
        found["dependence"] = _with_disagreement(records[-1].values, plan, comparison, str(glass.side))
    return found | _slice_entries(runner.store[slices.key])


@dataclass(frozen=True)
class _Curves:
    plan: Plan
    comparison: Comparison
    black: Competitor
    glass: Competitor
    formula: Formula | None

    def setup(self, fold: Fold) -> Setup:
        plan = self.plan
        pair = self.comparison.by_name[fold.name].pair
        assert pair
        return Setup(pair.model, fold.params, plan.settings, _FIT_ROWS[plan.preset.effort])

    def seconds(self, entrant: Competitor) -> float:
        plan = self.plan
        return 0.5 + self.setup(entrant.folds[0]).seconds(plan.shape(len(plan.dataset)))

    def fold_calls(self) -> list[Call]:
        """The last folds of the first repeat, since in splits by time those have seen the most."""
        plan = self.plan
        splits = plan.outer.splits[: plan.outer.folds][::-1]
        needed = np.searchsorted(np.cumsum([len(split.test) for split in splits]), IMPORTANCE_ROWS) + 1
        # A second fold steadies the importances, and would otherwise leave a second core idle.
        splits = splits[: max(2, int(needed))]
        predictions = _BUDGETS[plan.preset.effort].predictions
        permuting = Permuting.within(predictions, plan.dataset.features.shape[1], splits)
        folds = self.black.folds[: plan.outer.folds][::-1]
        return [
            call(
                plan.dataset,
                "importances",
                fold_importance,
                {"setup": self.setup(fold), "split": split, "permuting": permuting},
                seconds=self.seconds(self.black),
            )
            for split, fold in zip(splits, folds, strict=False)
        ]

    def trace_calls(self, folds: list[Record]) -> list[Call]:
        """The call that draws the curves, or none if an importance is lacking."""
        if any(fold.status != "done" for fold in folds):
            return []
        plan = self.plan
        setups = {"black": self.setup(_usual(self.black)), "glass": self.setup(_usual(self.glass))}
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
        } | ({"split": plan.kept_split} if plan.kept_split else {})
        return [call(plan.dataset, "partial dependence", trace, arguments, seconds=self.seconds(self.black))]


def _usual(entrant: Competitor) -> Fold:
    """The last fold with the settings that won most often. Boosting rounds differ in every fold."""
    keys = [content_key(fold.params | {"n_estimators": None}) for fold in entrant.folds]
    wins = Counter(keys)
    return entrant.folds[max(range(len(keys)), key=lambda place: (wins[keys[place]], place))]


def _with_disagreement(dependence: Json, plan: Plan, comparison: Comparison, side: str) -> Json:
    dataset = plan.dataset
    black, glass = (comparison.held_out(comparison.contenders[name]) for name in ("black", side))
    rows = np.flatnonzero(np.isfinite(black.reshape(len(black), -1)[:, 0]))
    alone = " on the development rows alone" if plan.kept_split else ""
    notes = [
        f"The curves are those of the single black box and the {side} model that tuning preferred, refitted "
        f"with their most often chosen settings{alone}. Disagreement is between the champions of each fold "
        "on those two sides."
    ]
    return dependence | {
        "disagreement": disagreement(
            dataset.task, dataset.target[rows], black[rows], glass[rows], dataset.weights(rows)
        ),
        "notes": notes + dependence["notes"],
    }


def _slices_call(plan: Plan, comparison: Comparison) -> Call:
    arguments = {side: comparison.held_out(comparison.contenders[side]) for side in ("black", "glass")}
    return call(plan.dataset, "slices", held_out_slices, {**arguments, "seed": plan.options.seed})


def held_out_slices(dataset: Dataset, black: Floats, glass: Floats, seed: int) -> Json:
    units, caveat = independent_units(dataset.by_row, np.isfinite(black.reshape(len(black), -1)[:, 0]))
    weights = dataset.by_row.get("weight")
    slices = find_slices(
        dataset.task, dataset.features, dataset.target, black, glass, weights, units, seed_for(seed, "slices")
    )
    if caveat and slices.search["searched"]:
        slices.search["note"] += f" {caveat}"
    return {"slices": slices.found, "slice_search": slices.search}


def _slice_entries(record: Record) -> Json:
    if record.status == "done":
        return record.values
    note = f"The search for slices did not finish: {record.reason}."
    return {"slices": None, "slice_search": {"searched": False, "tried": 0, "confirmed": 0, "note": note}}
