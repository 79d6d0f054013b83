"""`glassgap dependence`: two untuned models on one table, their curves and their cross-validated scores."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from glassgap.analysis.dependence.summary import Budget, disagreement
from glassgap.analysis.study.scores import SCORE_COLUMNS
from glassgap.arrays import Floats, Json
from glassgap.catalog.black import BLEND
from glassgap.catalog.metrics import all_scores
from glassgap.catalog.registry import model_named
from glassgap.errors import GlassgapError, InputError
from glassgap.execution.running import RunOptions
from glassgap.files import jsonable, write_csv, write_json, write_text
from glassgap.options import split_keywords
from glassgap.protocol.candidates import Pair
from glassgap.protocol.identity import rng_for
from glassgap.protocol.options import Options
from glassgap.protocol.other_options import DependenceOptions
from glassgap.protocol.plan import Plan, plan_table
from glassgap.protocol.presets import PRESETS
from glassgap.protocol.settings import FitSettings
from glassgap.protocol.splits import Design
from glassgap.protocol.work import Call, Step, call
from glassgap.report.dependence.page import dependence_html
from glassgap.results.table import Table
from glassgap.store.folder import first_release_tables, open_store
from glassgap.store.versions import versions
from glassgap.tables.builtin import SCENARIOS
from glassgap.tables.dataset import Dataset
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions
from glassgap.workflows.dependence.calls import (
    Permuting,
    Setup,
    fold_predictions,
    held_out_importance,
    trace,
)
from glassgap.workflows.manifest import given
from glassgap.workflows.result import FORMAT
from glassgap.workflows.resume import mixed_versions, plan_as_stored
from glassgap.workflows.runner import Runner

_FOREST = "random_forest"
_FOREST_BUDGET = Budget(rows=2000, predictions=2_000_000)
_STUDY_BUDGET = Budget(rows=500, predictions=200_000)
# Other black boxes have no shortcut for their curves.
_OTHER_BUDGET = Budget(rows=2000, predictions=500_000)


def untuned(choices: DependenceOptions) -> dict[str, Setup]:
    """Each model at the paper's settings, or else at the catalogue's first ones."""
    if BLEND in (choices.glass, choices.black):
        raise InputError("The blend exists only inside `compare`. Name one black box, such as xgboost.")
    settings = FitSettings(choices.seed, fit_rows={"kernel_svm": PRESETS["standard"].fit_rows["kernel_svm"]})
    models = {"black": model_named(choices.black), "glass": model_named(choices.glass)}
    starts = PRESETS["couronne"].starts
    return {role: Setup(m, starts.get(m.name, m.starts)[0], settings) for role, m in models.items()}


def table_case(dataset: Dataset, seed: int, whole_numbers: bool) -> Json:
    """The default pair's `delta` on one table, in the form that `report.dependence.case_view` draws."""
    choices = DependenceOptions(seed=seed)
    sample = dataset.take(Design.of(dataset, False).sample(choices.max_rows, rng_for(seed, "sample")))
    found = trace(sample, untuned(choices), None, _STUDY_BUDGET, {}, whole_numbers)
    return found | {"notes": _sample_note(len(sample), len(dataset)) + found["notes"]}


def run_dependence(table: str, target: str | None, out: Path, keywords: Json, command: str | None) -> Json:
    """Write the output folder, and return the content of its `result.json`."""
    reading, chosen, how = split_keywords(keywords, ReadOptions, DependenceOptions, RunOptions)
    read_options, choices, running = (
        ReadOptions.from_keywords(**reading),
        DependenceOptions(**chosen),
        RunOptions(**how),
    )
    setups = untuned(choices)
    load, make_plan = partial(load_dataset, table, target), partial(_plan, choices=choices, setups=setups)
    plan = plan_as_stored(load(read_options), make_plan, first_release_tables(out), read_options, load)
    dataset = plan.dataset
    identity = {name: plan.identity[name] for name in ("folds", "seed", "rows", "table")}
    with open_store(out, "dependence", {"examined": identity}) as store, Runner(store, running) as runner:
        folds, dependence = _compute(plan, setups, _scenario(table, dataset), runner)
        scores = {role: _fold_scores(plan, folds[role]) for role in setups}
        data = {
            "format": FORMAT,
            "kind": "dependence",
            "table": Table.of(dataset, plan.rows_available).to_json(),
            "reading": {name: dataset.reading[name] for name in ("columns", "notes")},
            "checks": dataset.reading["checks"],
            "dependence": dependence | {"disagreement": _disagreement(plan, folds)},
            "models": [_model(role, setups[role], folds[role], scores[role], dependence) for role in setups],
            "statements": _statements(plan, setups),
            "warnings": plan.outer.warnings + _warnings(setups, folds) + mixed_versions(store),
            "jobs": runner.jobs,
            "manifest": {
                "data_hash": dataset.fingerprint,
                "seed": choices.seed,
                "versions": versions(),
                "command": command,
                "options": {"target": dataset.target_name} | given(read_options, choices),
            },
        }
        result: Json = jsonable(data)
        write_csv(out / "scores.csv", _score_rows(dataset, setups, scores))
        write_json(out / "result.json", result)
        write_text(out / "report.html", dependence_html(result))
    return result


def _plan(dataset: Dataset, choices: DependenceOptions, setups: dict[str, Setup]) -> Plan:
    """The plan lends its sample, splits and checks. Nothing is tuned."""
    options = Options(models=(choices.glass, choices.black), extractors=(), draws=1, repeats=1)
    options = replace(options, folds=choices.folds, max_rows=choices.max_rows, seed=choices.seed)
    plan = plan_table(dataset, options)
    for role, setup in setups.items():
        if reason := plan.skipped.get(Pair(setup.model)):
            raise InputError(f"--{role} {setup.model.name} cannot run here: {reason}. Choose another model.")
    return plan


def _scenario(table: str, dataset: Dataset) -> str | None:
    """The simulation behind a built-in table, unless options have changed what is predicted or from what."""
    name = table.removeprefix("builtin:")
    intact = dataset.task == "binary" and dataset.features.dtypes.to_dict() == {"x1": float, "x2": float}
    return name if name != table and name in SCENARIOS and intact else None


def _compute(
    plan: Plan, setups: dict[str, Setup], scenario: str | None, runner: Runner
) -> tuple[dict[str, list[Json]], Json]:
    """What each model did in each fold, and the curves."""
    dataset, splits = plan.dataset, plan.outer.splits
    out_of_bag = setups["black"].model.name == _FOREST
    budget = _FOREST_BUDGET if out_of_bag else _OTHER_BUDGET
    permuting = (
        None if out_of_bag else Permuting.within(budget.predictions, dataset.features.shape[1], splits)
    )
    seconds = {role: setup.seconds(plan.shape(len(dataset))) for role, setup in setups.items()}
    fits = {
        role: [
            call(
                dataset,
                setup.model.name,
                fold_predictions,
                {"setup": setup, "split": split, "permuting": permuting if role == "black" else None},
                seconds=seconds[role],
            )
            for split in splits
        ]
        for role, setup in setups.items()
    }

    def finished(work: Call) -> Json:
        record = runner.store[work.key]
        if record.status != "done":
            raise GlassgapError(
                f"Fitting {work.label} did not finish: {record.reason}. Try a smaller --max-rows, a longer "
                "--fit-timeout or another model."
            )
        return record.values

    def curves() -> Call:
        held_out = None if out_of_bag else list(map(finished, fits["black"]))
        importance = held_out_importance(dataset, held_out, len(splits)) if held_out else None
        arguments = {"setups": setups, "importance": importance, "budget": budget, "formulas": {}}
        arguments |= {"whole_numbers": True, "scenario": scenario}
        return call(dataset, "the curves", trace, arguments, seconds=2 * sum(seconds.values()))

    # The forest's own out-of-bag rows give its importances, so its curves need not wait for the folds.
    steps = [Step([*fits["black"], *fits["glass"]], None if out_of_bag else lambda _: [Step([curves()])])]
    runner.run([dataset], steps + ([Step([curves()])] if out_of_bag else []))
    return {role: list(map(finished, calls)) for role, calls in fits.items()}, finished(curves())


def _fold_scores(plan: Plan, folds: list[Json]) -> pd.DataFrame:
    dataset = plan.dataset
    return pd.DataFrame(
        all_scores(dataset.task, dataset.target[split.test], np.array(fold["predictions"]), None)
        for split, fold in zip(plan.outer.splits, folds, strict=True)
    )


def _disagreement(plan: Plan, folds: dict[str, list[Json]]) -> float:
    def joined(role: str) -> Floats:
        return np.concatenate([fold["predictions"] for fold in folds[role]])

    return disagreement(plan.dataset.task, plan.dataset.target, joined("black"), joined("glass"), None)


def _model(role: str, setup: Setup, folds: list[Json], scores: pd.DataFrame, dependence: Json) -> Json:
    return {
        "role": role,
        "model": setup.model.name,
        "side": setup.model.side,
        "params": setup.params,
        "metrics": scores.mean().to_dict(),
        "converged": dependence["converged"][role],
        "unconverged_folds": sum(not fold["converged"] for fold in folds),
    }


def _score_rows(dataset: Dataset, setups: dict[str, Setup], scores: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [
        (dataset.name, dataset.task, setup.model.name, "none", setup.model.side, metric, fold, score)
        for role, setup in setups.items()
        for (fold, metric), score in scores[role].stack().dropna().items()
    ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS).drop_duplicates()


def _sample_note(rows: int, available: int) -> list[str]:
    note = f"Everything here rests on a random sample of {rows:,} of the table's {available:,} rows."
    return [note] if rows < available else []


def _statements(plan: Plan, setups: dict[str, Setup]) -> list[str]:
    sampled = _sample_note(len(plan.dataset), plan.rows_available)
    statements = [f"{note} --max-rows sets its size." for note in sampled]
    statements.append(
        f"Scores are means over {plan.outer.folds} folds. Neither model is tuned, so for a verdict run "
        "`glassgap compare`."
    )
    for setup in setups.values():
        if settings := ", ".join(f"{name} = {value}" for name, value in setup.params.items()):
            statements.append(f"{setup.model.name} has {settings}.")
    return statements


def _warnings(setups: dict[str, Setup], folds: dict[str, list[Json]]) -> list[str]:
    warnings = []
    for role, setup in setups.items():
        if (setup.model.side == "black") != (role == "black"):
            warnings.append(f"--{role} names {setup.model.name}, which is not a {role} box.")
        if unconverged := sum(not fold["converged"] for fold in folds[role]):
            warnings.append(
                f"{setup.model.name} did not converge in {unconverged} of {len(folds[role])} folds."
            )
    return warnings
