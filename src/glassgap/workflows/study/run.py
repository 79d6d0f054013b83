"""From an index of tables to a study: plan each, run them on one pool, analyse and write."""

import os
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from glassgap.analysis.comparison import Comparison, compare_models
from glassgap.analysis.study.scores import SCORE_COLUMNS
from glassgap.analysis.study.summary import summarize_scores
from glassgap.arrays import Json
from glassgap.catalog.metrics import metric_named
from glassgap.catalog.registry import MODELS
from glassgap.errors import GlassgapError, InputError
from glassgap.execution.running import RunOptions
from glassgap.options import split_keywords
from glassgap.protocol.candidates import pairs_of
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.other_options import SummaryOptions
from glassgap.protocol.plan import Plan, plan_table
from glassgap.protocol.presets import PRESETS
from glassgap.protocol.work import Call, Records, Step, call
from glassgap.report.study.terminal import print_left_out
from glassgap.store.folder import first_release_tables, open_store, stored_result
from glassgap.tables.wording import listed
from glassgap.workflows.dependence.run import table_case
from glassgap.workflows.manifest import given, manifest
from glassgap.workflows.resume import mixed_versions, plan_as_stored
from glassgap.workflows.runner import Runner
from glassgap.workflows.study.index import Listing, read_index
from glassgap.workflows.study.result import (
    StudyResult,
    new_result,
    scores_hash,
    traits_of,
    write_study,
)
from glassgap.workflows.study.tables import left_out, share_statements, table_entry

# What must agree for two commands to share a folder. The tables and the models may differ.
_PROTOCOL = ("preset", "folds", "repeats", "draws", "max_rows", "max_terms", "seed")
_MANIFEST = ("seed", "command", "options", "engine", "versions", "created")


def study(
    index: str | os.PathLike[str], *, out: str | os.PathLike[str] | None = None, **options: Any
) -> StudyResult:
    """Run one preset over many tables, and compare the models across them.

    Parameters
    ----------
    index : path or "openml-suite:ID"
        A CSV file with the columns name, file and target. A table that cannot be read is reported in
        the result, and the rest go on.
    out : path, optional
        A folder for the report and the run store. Calling again with the same folder computes only
        what is new.
    **options
        The command's options, with underscores for hyphens: ``preset="couronne"``, ``max_rows=5000``.
        As in `compare`, ``custom`` takes a list of `CustomModel`.

    Returns
    -------
    StudyResult
    """
    if not isinstance(index, str | os.PathLike):
        raise InputError(
            f"The index is a {type(index).__name__}. Give the path of a CSV file that lists the tables."
        )
    return run_study(os.fspath(index), None if out is None else Path(out), options, command=None)


def run_study(index: str, out: Path | None, keywords: Json, command: str | None) -> StudyResult:
    options, running, choices = _settle(keywords)
    console, stored = Console(stderr=True), first_release_tables(out)
    with console.status("Reading the tables") if console.is_terminal and not running.quiet else nullcontext():
        plans, absent = _plan_tables(read_index(index), options, choices.metrics, console, stored)
    _require_one(plans, absent)
    identity = {name: getattr(options, name) for name in _PROTOCOL} | {
        "metric": ",".join(choices.metrics) or None
    }
    with open_store(out, "study", {"protocol": identity}) as store, Runner(store, running) as runner:
        # A table that is listed twice is fitted once.
        distinct = {plan.dataset.fingerprint: plan for plan in plans}.values()
        steps = (step for plan in distinct for step in (*steps_of(plan), Step([_case(plan)])))
        runner.run([plan.dataset for plan in distinct], steps)

        entries, scores, nested_sides = _collect(plans, store)
        done = [entry for entry in entries if entry["status"] == "done"]
        _require_one(done, entries + absent)
        recorded = tuple(name for name in choices.metrics if name in set(scores["metric"]))
        summary = summarize_scores(scores, traits_of(done), replace(choices, metrics=recorded), nested_sides)
        chosen = given(options) | {"metric": identity["metric"]}
        result = new_result(
            "study",
            Path(index).name,
            summary,
            scores,
            protocol=_protocol(options, done),
            tables=entries + absent,
            case_views=_case_views(summary["focus"], plans, store),
            warnings=_repeated(done)
            + _changed(done, out)
            + _unused(choices, recorded)
            + summary["warnings"]
            + mixed_versions(store),
            jobs=runner.jobs,
            manifest=_manifest(plans, chosen, running, command) | {"scores_hash": scores_hash(scores)},
        )
        if out is not None:
            write_study(result, out)
        return result


def _settle(keywords: Json) -> tuple[Options, RunOptions, SummaryOptions]:
    """Check every option now, rather than after hours of fitting."""
    rest = dict(keywords)
    metrics, pair = (_as_text(rest.pop(name, None)) for name in ("metric", "pair"))
    protocol, how = split_keywords(rest, Options, RunOptions)
    options = Options.from_keywords(**protocol)
    choices = SummaryOptions.from_text(metrics, pair, options.seed)
    choices = replace(choices, metrics=tuple(metric_named(name).name for name in choices.metrics))
    raw = [pair for pair in pairs_of(options) if not pair.extractor]
    black, glass = ([p.name for p in raw if (p.side == "black") == wanted] for wanted in (True, False))
    if choices.pair and choices.pair not in list(product(black, glass)):
        raise InputError(
            f"--pair {pair} is not a black box and a glass box of this study. "
            f"Give BLACK,GLASS from ({listed(black, 20)}) and ({listed(glass, 20)})."
        )
    return options, RunOptions(**how), choices


def _as_text(names: Any) -> str | None:
    return ",".join(map(str, names)) if isinstance(names, list | tuple) else names and str(names)


def _plan_tables(
    listings: list[Listing],
    options: Options,
    metrics: tuple[str, ...],
    console: Console,
    stored: set[str] | None,
) -> tuple[list[Plan], list[Json]]:
    """The plans, and an entry for each table that has none."""
    plans: list[Plan] = []
    absent = []
    for listing in listings:
        name = listing.name or str(listing.source)
        try:
            dataset = listing.load()
            # Several of OpenML's datasets can have one name.
            if any(plan.dataset.name == dataset.name for plan in plans):
                dataset = replace(dataset, name=f"{dataset.name} ({name})")
            if options.preset != "couronne" or dataset.task == "binary":
                metric = next((metric for metric in metrics if dataset.task.metric(metric)), None)
                # Only a verdict needs the held-out predictions.
                nested = PRESETS[options.preset].nested
                make_plan = partial(
                    plan_table, options=replace(options, metric=metric), keeps_predictions=nested
                )
                plans.append(plan_as_stored(dataset, make_plan, stored, listing.reading, listing.load))
                continue
            reason = f"Preset couronne takes binary tables only, and this one is {dataset.task}."
            absent.append(left_out(dataset.name, "skipped", reason, dataset.task))
        except GlassgapError as error:
            absent.append(left_out(name, "failed", str(error)))
        print_left_out(absent[-1], console)
    return plans, absent


def _require_one(usable: list[Any], entries: list[Json]) -> None:
    if not usable:
        raise InputError(
            f"No table of the study could be scored. {entries[0]['name']}: {entries[0]['reason']}"
        )


def _case(plan: Plan) -> Call:
    seconds = 5 * MODELS["random_forest"].seconds(plan.shape(min(len(plan.dataset), 10_000)))
    arguments = {"seed": plan.options.seed, "whole_numbers": not plan.preset.replicates}
    return call(plan.dataset, "delta", table_case, arguments, seconds=seconds)


def _collect(plans: list[Plan], records: Records) -> tuple[list[Json], pd.DataFrame, dict[str, Json]]:
    """Each table's entry, all the scores, and each table's nested sides. One table is in memory at a time."""
    entries, frames, nested_sides = [], [], {}
    for plan in plans:
        comparison = compare_models(plan.contest, competitors_of(plan, records))
        entries.append(table_entry(plan, comparison, records[_case(plan).key]))
        if entries[-1]["status"] == "done":
            frames.append(pd.DataFrame(comparison.score_rows(), columns=SCORE_COLUMNS))
        if plan.preset.nested:
            nested_sides[plan.dataset.name] = _side_scores(comparison)
    return entries, pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(), nested_sides


def _side_scores(comparison: Comparison) -> Json:
    metric = comparison.contest.metric.name
    return {side: {metric: comparison.mean(folds)} for side, folds in comparison.contenders.items()}


def _protocol(options: Options, done: list[Json]) -> Json:
    nested = PRESETS[options.preset].nested
    about = {"preset": options.preset, "nested": nested, "optimistic": not nested}
    return about | {"statements": share_statements(done)}


def _case_views(focus: Json | None, plans: list[Plan], records: Records) -> Json:
    shown = {case["dataset"] for case in focus["cases"]} if focus else set()
    return {
        plan.dataset.name: records[_case(plan).key].values for plan in plans if plan.dataset.name in shown
    }


def _manifest(plans: list[Plan], options: Json, running: RunOptions, command: str | None) -> Json:
    each = [manifest(plan, options, running.engine, command).to_json() for plan in plans]
    spaces = {name: space for own in each for name, space in own["search_spaces"].items()}
    return {key: each[0][key] for key in _MANIFEST} | {"search_spaces": spaces}


def _repeated(done: list[Json]) -> list[str]:
    names = defaultdict(list)
    for entry in done:
        names[entry["data_hash"]].append(entry["name"])
    return [
        f"These are one table, which counts {len(same)} times in every figure: {listed(same)}."
        for same in names.values()
        if len(same) > 1
    ]


def _changed(done: list[Json], out: Path | None) -> list[str]:
    before = (
        {entry["name"]: entry.get("data_hash") for entry in stored_result(out).get("tables", [])}
        if out
        else {}
    )
    changed = [entry["name"] for entry in done if before.get(entry["name"]) not in (None, entry["data_hash"])]
    return [f"Changed since the last run, and so scored afresh: {listed(changed)}."] if changed else []


def _unused(choices: SummaryOptions, recorded: tuple[str, ...]) -> list[str]:
    if recorded or not choices.metrics:
        return []
    return [f"--metric {','.join(choices.metrics)} fits none of the tables, so each task kept its default."]
