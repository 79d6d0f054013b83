"""One table of a study: its plan, and its entry in `result.json` once its work has run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from glassgap.analysis.comparison import Comparison
from glassgap.analysis.readable_section import closed_share
from glassgap.analysis.study.scores import TABLE_COLUMNS, entrant_label
from glassgap.arrays import Json
from glassgap.catalog.shaped import READABLE
from glassgap.protocol.identity import content_key
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Record
from glassgap.report.method import account, interval_method
from glassgap.tables.wording import counted, listed
from glassgap.workflows.standings import standings_of

_MODEL_KEYS = ("model", "extractor", "side", "status", "reason", "score", "convergence_warnings", "params")
_UNSCORED = {"skipped": "Skipped", "failed": "Failed", "timed_out": "Timed out"}


def left_out(name: str, status: str, reason: str, task: str | None = None) -> Json:
    return {"name": name, "task": task, "status": status, "reason": reason} | dict.fromkeys(TABLE_COLUMNS[1:])


def table_entry(plan: Plan, comparison: Comparison, case: Record) -> Json:
    """`case` is the record of the table's delta. Only a nested preset gives sides and a verdict."""
    dataset, sections = plan.dataset, standings_of(plan, comparison).to_json()
    models = sections["models"]
    scored = [row for row in models if row["score"] is not None]
    if not scored:
        reason = " ".join(["No model could be scored.", *_unscored(models)])
        return left_out(dataset.name, "failed", reason, dataset.task)
    entry = {
        "name": dataset.name,
        "task": dataset.task,
        "status": "done",
        "reason": None,
        "n": len(dataset),
        "p": dataset.features.shape[1],
        "majority": np.bincount(dataset.target.astype(int)).max() / len(dataset) if dataset.classes else None,
        "delta": case.values["delta"] if case.status == "done" else None,
        "rows_available": plan.rows_available,
        "target": dataset.target_name,
        "metric": plan.metric.name,
        "data_hash": dataset.fingerprint,
        "splits_hash": content_key([split.hash for split in plan.outer.splits]),
        "entrants": len(scored),
        "models": [{key: row[key] for key in _MODEL_KEYS} for row in models],
        "checks": dataset.reading["checks"],
        "account": account(plan),
        "remarks": [
            *_reading(dataset.reading),
            *sections["warnings"],
            *_unscored(models),
            *_fits(models, case),
        ],
    }
    if not plan.preset.nested:
        return entry
    entry["account"].append([f"The interval of a table's gap: {interval_method(comparison.evidence)}."])
    sides = {side: found["score"] for side, found in sections["sides"].items()}
    if READABLE in comparison.contenders:
        sides[READABLE] = comparison.mean(comparison.contenders[READABLE])
        entry["closed"] = (closed := closed_share(comparison)) and closed.to_json()
    return entry | {"verdict": sections["verdict"], "gaps": sections["gaps"], "sides": sides}


def _reading(reading: Json) -> Iterator[str]:
    yield from (check["message"] for check in reading["checks"])
    yield from reading["notes"]
    unused = [column for column in reading["columns"] if not column["used"]]
    if named := [f"{c['name']} ({c['reason']})" for c in unused if c["name"] != reading["target"]]:
        yield f"Not features: {listed(named)}."


def _unscored(models: list[Json]) -> list[str]:
    names = defaultdict(list)
    for row in models:
        if row["status"] != "done":
            names[row["status"], row["reason"]].append(entrant_label(row["model"], row["extractor"]))
    return [f"{_UNSCORED[status]}: {listed(own, 4)} ({reason})." for (status, reason), own in names.items()]


def _fits(models: list[Json], case: Record) -> Iterator[str]:
    if slow := [
        entrant_label(row["model"], row["extractor"]) for row in models if row["convergence_warnings"]
    ]:
        yield f"Some fits did not converge: {listed(slow, 4)}."
    if case.status != "done":
        yield f"There is no delta: {case.reason}."


def share_statements(entries: list[Json]) -> list[str]:
    """Take each table's account of its method, and say once whatever holds for several tables."""
    accounts = {entry["name"]: entry.pop("account") for entry in entries}
    own = {name: list(chain(*topics)) for name, topics in accounts.items()}
    by_topic = zip(*accounts.values(), strict=True)
    tables = Counter(statement for topic in by_topic for statement in chain(*topic))
    shared = []
    for statement, count in tables.items():
        names = [name for name, statements in own.items() if statement in statements]
        if count == len(entries):
            shared.append(statement)
        elif count > 1:
            shared.append(f"{statement} This holds for {counted(count, 'table')}: {listed(names, 4)}.")
    for entry in entries:
        entry["remarks"] += [
            statement for statement in own[entry["name"]] if tables[statement] == 1 < len(entries)
        ]
    return shared
