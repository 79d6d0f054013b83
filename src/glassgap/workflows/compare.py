"""From one table to a verdict: plan, run what is not yet stored, analyse and write."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.text import Text

from glassgap.analysis.cautions import find_cautions
from glassgap.analysis.comparison import Comparison, compare_models
from glassgap.analysis.diagnostics import diagnose
from glassgap.analysis.incumbent import Incumbent, incumbent_section
from glassgap.analysis.readable_section import fitted_on, readable_section
from glassgap.analysis.study.scores import SCORE_COLUMNS
from glassgap.arrays import Floats, Json
from glassgap.catalog.shaped import READABLE
from glassgap.deploy.model_file import model_document
from glassgap.engines.final_formula import refit_calls
from glassgap.execution.running import RunOptions
from glassgap.files import jsonable
from glassgap.formula.formula import Formula
from glassgap.options import split_keywords
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import Plan, plan_table
from glassgap.protocol.work import Record, Step
from glassgap.report.cautions import caution_text
from glassgap.report.terminal import print_checks
from glassgap.report.wording import printable
from glassgap.store.folder import first_release_tables, open_store
from glassgap.store.versions import mixed_versions
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions, Roles
from glassgap.workflows.explain import explain
from glassgap.workflows.manifest import given, manifest
from glassgap.workflows.result import FORMAT, Result
from glassgap.workflows.resume import margin_notice, plan_as_stored
from glassgap.workflows.runner import Runner

_SHOWN = ("glass", "black", "plain", READABLE)


def compare(
    table: Any, target: Any = None, *, out: str | os.PathLike[str] | None = None, **options: Any
) -> Result:
    """Find out whether a black box predicts `target` better than a model that a person can read.

    Parameters
    ----------
    table : path, "builtin:NAME", "openml:ID", data frame or array
        It is never changed.
    target : str or array-like
        The column to predict, or its values. Built-in and OpenML tables have a default.
    out : path, optional
        A folder for the report and the run store. Calling again with the same folder resumes the run.
    **options
        The command's options, with underscores for hyphens: ``preset="quick"``, ``max_rows=5000``,
        ``group="customer"``, ``monotone={"income": "-"}``. Two more are for Python alone: ``custom``, a list
        of `CustomModel`, and a `distributed.Client` as ``scheduler``.

    Returns
    -------
    Result

    Examples
    --------
    >>> import glassgap
    >>> result = glassgap.compare("builtin:loans", "default", models=["ridge", "xgboost"], preset="quick")
    >>> result.verdict.outcome
    'black_box_better'
    """
    return run_comparison(table, target, None if out is None else Path(out), options, command=None)


def run_comparison(table: Any, target: Any, out: Path | None, keywords: Json, command: str | None) -> Result:
    reading, named, protocol, how = split_keywords(keywords, ReadOptions, Roles, Options, RunOptions)
    read_options, roles = ReadOptions.from_keywords(**reading), Roles(**named)
    options, running = Options.from_keywords(**protocol), RunOptions(**how)
    load, make_plan = partial(load_dataset, table, target, roles=roles), partial(plan_table, options=options)
    plan = plan_as_stored(load(read_options), make_plan, first_release_tables(out), read_options, load)
    dataset = plan.dataset
    incumbent = Incumbent(dataset) if roles.incumbent else None
    with open_store(out, "compare", {"compared": plan.identity}) as store, Runner(store, running) as runner:
        print_checks(dataset.reading, Console(stderr=True))
        final = refit_calls(plan)
        runner.run([dataset], [*steps_of(plan), Step(list(final))])
        comparison = compare_models(plan, store)
        data = _header(plan) | comparison.sections()
        formula = _add_readable(data, comparison, store[final[0].key] if final else None)
        held_out = {name: comparison.held_out(folds) for name, folds in comparison.contenders.items()}
        data["incumbent"] = incumbent_section(comparison, incumbent) if incumbent else None
        data["diagnostics"] = _diagnostics(plan, held_out, incumbent)
        data |= explain(comparison, formula, runner)
        data["jobs"] = runner.jobs
        cautions = find_cautions(comparison, _incumbent_held_out(plan, incumbent) if incumbent else None)
        data["warnings"] += [
            *map(caution_text, cautions),
            *mixed_versions(store),
            *margin_notice(comparison, options),
        ]
        for warning in data["warnings"]:
            Console(stderr=True).print(Text(printable(f"Warning: {warning}")))
        chosen = {"target": dataset.target_name} | given(read_options, roles, options)
        data["manifest"] = manifest(plan, chosen, running.engine, command)
        result = Result(
            jsonable(data),
            pd.DataFrame(comparison.score_rows(), columns=SCORE_COLUMNS),
            _predictions(plan, held_out),
            jsonable(model_document(formula, dataset, fitted_on(plan))) if formula else None,
            store.path,
        )
        return result.finish(out)


def _header(plan: Plan) -> Json:
    dataset, metric = plan.dataset, plan.metric
    return {
        "format": FORMAT,
        "kind": "compare",
        "metric": metric.name,
        "metric_label": metric.label,
        "higher_is_better": metric.higher_is_better,
        "table": dataset.summary() | {"rows_available": plan.rows_available},
        "reading": {name: dataset.reading[name] for name in ("columns", "notes")},
        "checks": dataset.reading["checks"],
        **dict.fromkeys(("verdict", "readable", "dependence", "slices")),
    }


def _add_readable(data: Json, comparison: Comparison, refit: Record | None) -> Formula | None:
    """The formula to take away: the refit if there is one, or else the one that the test rows scored."""
    scored = comparison.contenders.get(READABLE)
    if refit and refit.status != "done":
        data["warnings"].append(
            f"There is no model.json, since the fit on all rows did not finish: {refit.reason}."
        )
        return None
    if not (values := refit.values if refit else scored and scored[0].details):
        return None
    formula = Formula.from_json(values["formula"])
    if scored:
        data["readable"] = readable_section(comparison, formula, values.get("teacher"))
    return formula


def _incumbent_held_out(plan: Plan, incumbent: Incumbent) -> Floats:
    values = np.full(len(plan.dataset), np.nan)
    for split in plan.outer.splits[: plan.outer.folds]:
        values[split.test] = incumbent.prediction(split.train, split.test)
    return values


def _diagnostics(plan: Plan, held_out: dict[str, Floats], incumbent: Incumbent | None) -> Json | None:
    dataset, shown = plan.dataset, {name: held_out[name] for name in _SHOWN if name in held_out}
    if not shown:
        return None
    if incumbent:
        shown["incumbent"] = _incumbent_held_out(plan, incumbent)
    ranks = ["incumbent"] if incumbent and dataset.classes and not incumbent.is_probability else []
    return diagnose(dataset.task, dataset.classes, dataset.target, shown, dataset.by_row.get("weight"), ranks)


def _predictions(plan: Plan, held_out: dict[str, Floats]) -> pd.DataFrame:
    """One line for each row that the first repeat tested."""
    dataset, fold = plan.dataset, np.full(len(plan.dataset), -1)
    for number, split in enumerate(plan.outer.splits[: plan.outer.folds]):
        fold[split.test] = number
    actual = pd.Categorical.from_codes(dataset.target, dataset.classes) if dataset.classes else dataset.target
    columns = {"row": dataset.row_numbers, "fold": fold, "actual": actual}
    for name, values in held_out.items():
        if values.ndim == 1:
            columns[name] = values
        else:
            columns |= {f"{name}: {label}": values[:, k] for k, label in enumerate(dataset.classes)}
    return pd.DataFrame(columns)[fold >= 0].reset_index(drop=True)
