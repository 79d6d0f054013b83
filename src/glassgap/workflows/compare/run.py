"""From one table to a verdict: plan, run what is not yet stored, analyse and write."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.text import Text

from glassgap.analysis.card import printed_rates, printed_scorecard
from glassgap.analysis.cohort import describe_cohort
from glassgap.analysis.diagnostics import diagnose
from glassgap.analysis.study.scores import SCORE_COLUMNS
from glassgap.analysis.validation.grades import check_grades
from glassgap.analysis.validation.held_out import break_down
from glassgap.analysis.verdict.cautions import find_cautions
from glassgap.analysis.verdict.comparison import Comparison, compare_models
from glassgap.analysis.verdict.incumbent import check_incumbent, incumbent_of, incumbent_section
from glassgap.analysis.verdict.standings import prediction_table
from glassgap.catalog.shaped import READABLE
from glassgap.core.options import split_keywords
from glassgap.core.types import Json
from glassgap.core.wording import printable
from glassgap.deploy.model_file import load_model
from glassgap.engines.defects import Defects
from glassgap.engines.final_formula import refit_calls
from glassgap.execution.folder import open_store
from glassgap.execution.options import RunOptions
from glassgap.execution.runner import Runner
from glassgap.execution.versions import version_warnings
from glassgap.formula.glm import one_thread
from glassgap.protocol.breakdowns import BreakdownOptions
from glassgap.protocol.competitors import Competitor, competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.protocol.presets import PRESETS
from glassgap.protocol.work import Record, Step
from glassgap.report.compare.cautions import caution_text
from glassgap.report.compare.sentences import incumbent_notes
from glassgap.report.compare.terminal import print_checks
from glassgap.report.figures.readable import product_figures, shape_figures
from glassgap.report.sample_size import with_sample_size
from glassgap.results.breakdowns import Breakdowns
from glassgap.results.compare import BASELINE_FILE, EXTENDED_FILE, LINEAR_FILE, MODEL_FILE, CompareResult
from glassgap.results.dependence import Differences
from glassgap.results.diagnostics import Diagnostics
from glassgap.results.manifest import Jobs
from glassgap.results.readable import Readable
from glassgap.results.standings import Incumbent
from glassgap.results.table import Table, TableReading
from glassgap.tables.for_fitting import FormulaInputs, load_for_formula
from glassgap.tables.incumbent import names_a_column, with_incumbent
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions, Roles
from glassgap.workflows.compare.baseline import baseline_section
from glassgap.workflows.compare.baseline_files import special_codes, with_baseline_read
from glassgap.workflows.compare.black_box import store_black_champion
from glassgap.workflows.compare.explain import explain
from glassgap.workflows.compare.linear_champion import linear_champion
from glassgap.workflows.compare.repeats import repeat_while_open
from glassgap.workflows.compare.result import FORMAT, Result
from glassgap.workflows.compare.saved_formula import FinalFormula
from glassgap.workflows.compare.scoresheet import store_scoresheet
from glassgap.workflows.compare.standings import standings_of, with_files
from glassgap.workflows.manifest import given, manifest
from glassgap.workflows.resume import is_same_command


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
        of `CustomModel`, and a `distributed.Client` as ``scheduler``. ``baseline`` may be a formula, its
        file, a saved model or a scikit-learn estimator. ``incumbent`` may be a column, a fitted model, or
        its score for each row of the table.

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
    """Do the work of `compare`. `command` is the command line to record, if there is one."""
    outside = None if names_a_column(keywords.get("incumbent")) else keywords.pop("incumbent")
    target, keywords, carried = with_baseline_read(target, keywords)
    kinds = (ReadOptions, Roles, Options, RunOptions, BreakdownOptions)
    reading, named, protocol, how, parts = split_keywords(keywords, *kinds)
    read_options, roles = ReadOptions.from_keywords(**reading), Roles(**named)
    options, running = Options.from_keywords(**protocol), RunOptions(**how)
    breakdowns = BreakdownOptions.from_keywords(**parts)
    special = special_codes(options)
    load = partial(
        partial(load_for_formula, inputs=FormulaInputs(None, carried, special))
        if carried
        else partial(load_dataset, special=special),
        table,
        target,
        read_options,
        subgroups=breakdowns.subgroup,
        may_group=not PRESETS[options.preset].replicates,
    )
    loaded = load(roles) if outside is None else with_incumbent(load, roles, outside, table, read_options)
    roles = replace(roles, incumbent=roles.incumbent or loaded.roles.incumbent)
    options = replace(options, special=special_codes(options, loaded))
    plan = plan_table(loaded, options)
    dataset = plan.dataset
    if roles.incumbent:
        check_incumbent(plan.contest)
    check_grades(breakdowns.grades, dataset.task)
    chosen = {"target": dataset.target_name} | given(read_options, roles, options, breakdowns)
    same = partial(is_same_command, dataset=dataset, options=chosen, command=command)
    with (
        open_store(out, "compare", {"compared": plan.identity}, same) as store,
        Runner(store, running) as runner,
    ):
        print_checks(dataset.reading["checks"], Console(stderr=True))
        final = refit_calls(plan)
        runner.run([dataset], [*steps_of(plan), Step(list(final))])
        [plan] = repeat_while_open([plan], runner)
        outsiders = [incumbent_of(plan.contest)] if roles.incumbent else []
        comparison = compare_models(plan.contest, competitors_of(plan, store) + outsiders)
        refit = store[final[0].key] if final else None
        saved = FinalFormula(plan, comparison, refit)
        attempt = partial(runner.defects.attempt, dataset.name)
        described = cache(partial(_described, saved, runner.defects))
        meanwhile = partial(_draw_ahead, described) if out else described
        differences = attempt(
            "the curves and slices",
            lambda: explain(plan, comparison, saved.formula, runner, meanwhile=meanwhile),
            Differences(),
        )
        readable, model, diagnostics = described()
        file = load_model(model).file if model else None
        terms = readable.terms if readable else None
        standings = standings_of(plan, comparison, terms)
        linear, linear_model = attempt(
            "the linear champion",
            lambda: linear_champion(plan, comparison, standings.verdict, runner),
            (None, None),
        )
        files = {READABLE: MODEL_FILE} if model else {}
        files |= {linear.model: LINEAR_FILE} if linear and linear_model else {}
        standings = with_files(standings, comparison, files, terms)
        baseline, troubles, own_models = attempt(
            "the baseline's section",
            lambda: baseline_section(plan, comparison, standings, runner, saved.formula),
            (None, [], {}),
        )
        warnings = [
            *standings.warnings,
            *troubles,
            *attempt("the warnings", lambda: list(_warnings(comparison, refit)), []),
            *version_warnings(store),
        ]
        for warning in warnings:
            Console(stderr=True).print(Text(printable(f"Warning: {warning}")))
        found = CompareResult(
            **dict(standings.model_copy(update={"warnings": warnings})),
            **dict(differences),
            **dict(
                attempt(
                    "the subgroups and grades",
                    lambda: break_down(comparison, breakdowns.grades),
                    Breakdowns(),
                )
            ),
            format=FORMAT,
            kind="compare",
            metric=plan.metric.name,
            metric_label=plan.metric.label,
            higher_is_better=plan.metric.higher_is_better,
            table=Table.of(dataset, plan.rows_available),
            reading=TableReading.of(dataset),
            checks=with_sample_size(dataset.reading["checks"], baseline.sample_size if baseline else None),
            readable=readable,
            scorecard=attempt("the scorecard's points", lambda: printed_scorecard(file), None),
            rates=attempt("the rate table", lambda: printed_rates(file), None),
            linear_champion=linear,
            baseline=baseline,
            cohort=attempt("the description of the rows", lambda: describe_cohort(dataset), None),
            incumbent=attempt("the incumbent", lambda: _incumbent(comparison, outsiders[0]), None)
            if outsiders
            else None,
            diagnostics=diagnostics,
            defects=runner.defects.found,
            jobs=Jobs(**runner.jobs),
            manifest=manifest(plan, chosen, running.engine, command),
        )
        store_scoresheet(comparison, store)
        attempt("the black champion", lambda: store_black_champion(plan, comparison, store), None)
        result = Result(
            found.to_json(),
            pd.DataFrame(comparison.score_rows(), columns=SCORE_COLUMNS),
            prediction_table(comparison, options.all_predictions),
            {MODEL_FILE: model, LINEAR_FILE: linear_model, BASELINE_FILE: None, EXTENDED_FILE: None}
            | own_models,
            store.path,
            plan,
        )
        return result.finish(out)


def _described(
    saved: FinalFormula, defects: Defects
) -> tuple[Readable | None, Json | None, Diagnostics | None]:
    """The formula's section, its model file and the diagnostics, each None if a defect struck it."""
    table = saved.plan.dataset.name
    # A worker is still busy, and threads that wait for its core make each small product slow.
    with one_thread():
        return (
            defects.attempt(table, "the formula's section", lambda: saved.section, None),
            defects.attempt(table, "model.json", lambda: saved.model, None),
            defects.attempt(table, "the diagnostics", lambda: _diagnostics(saved.comparison), None),
        )


def _draw_ahead(described: Callable[[], tuple[Readable | None, object, object]]) -> None:
    """Draw the formula's figures for the report while a core is idle."""
    readable = described()[0]
    if readable and readable.shapes:
        shape_figures(readable.shapes)
        product_figures(readable.products)


def _warnings(comparison: Comparison, refit: Record | None) -> Iterator[str]:
    if refit and refit.status != "done":
        yield f"There is no model.json, since the fit on all rows did not finish: {refit.reason}."
    yield from map(caution_text, find_cautions(comparison))


def _incumbent(comparison: Comparison, incumbent: Competitor) -> Incumbent:
    section = incumbent_section(comparison, incumbent)
    return section.model_copy(update={"notes": incumbent_notes(section, incumbent, comparison.contest)})


def _diagnostics(comparison: Comparison) -> Diagnostics | None:
    dataset, shown = comparison.contest.dataset, comparison.shown
    ranks = [other.name for other in comparison.competitors if other.ranks_only]
    weights, groups = dataset.by_row.get("weight"), dataset.sampling(np.arange(len(dataset))).clusters
    return diagnose(
        dataset.task, dataset.classes, dataset.target, shown, weights, ranks, dataset.features, groups
    )
