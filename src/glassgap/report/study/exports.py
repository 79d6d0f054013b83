"""A study's parts for use in a paper: tables as CSV at full precision and as LaTeX, and figures as SVG."""

import pandas as pd

from glassgap.arrays import Json
from glassgap.report.study import grids, sides
from glassgap.report.study.findings import is_optimistic
from glassgap.report.study.latex import latex_table


def standalone_svg(element: str) -> str:
    """A page's figure as a file, given what it inherited from the page."""
    inherited = 'xmlns="http://www.w3.org/2000/svg" font-family="Helvetica, Arial, sans-serif"'
    return (
        str(element)
        .replace("<svg ", f"<svg {inherited} ", 1)
        .replace('style="', 'style="background:#fff;', 1)
    )


def csv_tables(result: Json) -> dict[str, pd.DataFrame]:
    focus = result["focus"] or {"subgroups": [], "correlations": [], "black": None, "glass": None}
    pair = {"black": focus["black"], "glass": focus["glass"]}
    rows = {name: result[name] for name in ("medals", "normalized", "pairs", "sides", "contrasts")} | {
        "ranks": [
            {"task": task["task"], "metric": task["metric"], **row, "datasets": task["ranks"]["datasets"]}
            for task in result["tasks"]
            for row in task["ranks"]["entrants"]
        ],
        "subgroups": [
            pair | _without(row, "box") | {"median": row["box"]["median"]} for row in focus["subgroups"]
        ],
        "correlations": [pair | row for row in focus["correlations"]],
        "gaps": [
            _gap_row(table, sides.is_provisional(result)) for table in result["tables"] if table.get("sides")
        ],
    }
    return {name: pd.DataFrame(found) for name, found in rows.items() if found}


def _without(row: Json, key: str) -> Json:
    return {name: value for name, value in row.items() if name != key}


def _gap_row(table: Json, provisional: bool) -> Json:
    verdict = table["verdict"] or {}
    names = {"dataset": table["name"], "task": table["task"], "metric": table["metric"]}
    return (
        names
        | {key: verdict.get(key) for key in ("gap", "low", "high", "margin", "outcome")}
        | dict(table["sides"])
        | {"closed_by_readable": (table.get("closed") or {}).get("share"), "provisional": provisional}
    )


def latex_tables(result: Json) -> dict[str, str]:
    tasks = result["tasks"]
    tables = {
        "medals": [
            grids.medal_grid(result, task, ranking)
            for task in tasks
            for ranking in grids.rankings_shown(result, task)
        ],
        "normalized": [grids.normalized_grid(result, task) for task in tasks],
        "ranks": [grids.rank_grid(result, task) for task in tasks],
        "pairs": [grids.pair_grid(result, result["pairs"])],
        "subgroups": [grids.subgroup_grid(result, name) for name in grids.subgroup_metrics(result)],
        "correlations": [grids.correlation_grid(result)],
        "sides": [sides.side_grid(result)],
        "contrasts": [sides.contrast_grid(result)],
        "gaps": [sides.gap_grid(result), sides.table_side_grid(result)],
    }
    # A table is pasted into a paper alone, so the warning travels in its caption.
    label = ["Optimistic: tuning saw the scoring rows."] if is_optimistic(result) else []
    return {
        name: "% Needs \\usepackage{booktabs,longtable}\n"
        + "\n".join(
            latex_table(" ".join([f"{g.title}.", *g.notes, *label]), g.headings, g.rows) for g in found if g
        )
        for name, found in tables.items()
        if any(found)
    }
