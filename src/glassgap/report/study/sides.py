"""A study's tables of sides: their scores, their gains over each other, and each table's gap."""

from dataclasses import replace

from glassgap.analysis.study.sides import SIDES
from glassgap.arrays import Json
from glassgap.report.study.grids import Grid, estimate, metric_label, where, won
from glassgap.report.wording import count, interval, number, percent, signed
from glassgap.tables.wording import listed

OUTCOMES = {
    "black_box_better": "black box better",
    "glass_box_enough": "glass box enough",
    "inconclusive": "inconclusive",
}
_SELECTIONS = {"nested": "nested", "hindsight": "in hindsight"}


def _metric_note(result: Json) -> tuple[str]:
    metrics = [f"{metric_label(result, task['metric'])} for {task['task']}" for task in result["tasks"]]
    return (f"Scores are {listed(metrics)}.",)


def side_grid(result: Json) -> Grid:
    sides = [side for side in SIDES if where(result["sides"], side=side)]
    rows = []
    for task in result["tasks"]:
        for selection, words in _SELECTIONS.items():
            if found := where(result["sides"], task=task["task"], selection=selection):
                means = {row["side"]: row["mean"] for row in found}
                cells = [number(means.get(side)) for side in sides]
                rows.append([task["task"], words, *cells, count(found[0]["datasets"])])
    headings = [
        "Task",
        "Champions",
        *(f">{side.capitalize()}" for side in sides),
        ">Tables",
    ]
    return Grid("Mean score of each side", headings, rows, _metric_note(result) if rows else ())


def contrast_grid(result: Json, **wanted: str) -> Grid:
    rows = [
        [
            row["task"],
            f"{row['side']} over {row['over']}",
            _SELECTIONS[row["selection"]],
            *estimate(row),
            won(row),
        ]
        for row in where(result["contrasts"], **wanted)
    ]
    headings = ["Task", "Gain of", "Champions", ">Mean", ">95% (BCa)", ">Gains on"]
    return Grid("Gain of one side over another", headings, rows, _metric_note(result) if rows else ())


def judged_tables(result: Json) -> list[Json]:
    """The tables that have a verdict, with the largest gap first."""
    tables = [
        table for table in result["tables"] if table.get("verdict") and table["verdict"]["gap"] is not None
    ]
    return sorted(tables, key=lambda table: (table["task"], -table["verdict"]["gap"]))


def is_provisional(result: Json) -> bool:
    """The first release's verdicts have no such key, though its `quick` was no firmer."""
    return any(
        table["verdict"].get("provisional", result["protocol"]["preset"] == "quick")
        for table in judged_tables(result)
    )


def gap_grid(result: Json) -> Grid:
    rows = [
        [
            table["name"],
            metric_label(result, table["metric"]),
            signed(table["verdict"]["gap"]),
            interval(table["verdict"]["low"], table["verdict"]["high"]),
            OUTCOMES[table["verdict"]["outcome"]],
        ]
        for table in judged_tables(result)
    ]
    verdict = "Provisional verdict" if is_provisional(result) else "Verdict"
    return Grid("Gap on each table", ["Table", "Metric", ">Gap", ">95% interval", verdict], rows)


def table_side_grid(result: Json) -> Grid:
    tables = [table for table in result["tables"] if table.get("sides")]
    sides = [side for side in SIDES if any(side in table["sides"] for table in tables)]
    rows = [
        [
            table["name"],
            metric_label(result, table["metric"]),
            *(number(table["sides"].get(side)) for side in sides),
            percent((table.get("closed") or {}).get("share")),
        ]
        for table in tables
    ]
    headings = ["Table", "Metric", *(f">{side.capitalize()}" for side in sides), ">Closed"]
    grid = Grid("Nested score of each side on each table", headings, rows)
    note = "Closed is the readable formula's share of the gap from plain to black, where that gap is clear."
    return replace(grid, notes=(note,)) if "readable" in sides else grid.without(">Closed")
