"""A study's parts for use in a paper: tables as CSV at full precision and as LaTeX, and figures as SVG."""

import pandas as pd

from glassgap.report.figures.base import standalone
from glassgap.report.study import grids, sides
from glassgap.report.study.findings import is_optimistic
from glassgap.report.study.latex import latex_table
from glassgap.report.study.page import study_charts, study_page
from glassgap.results.study import StudiedTable, Study

_LISTS = ("medals", "normalized", "pairs", "sides", "contrasts")


def study_files(result: Study) -> dict[str, pd.DataFrame | str]:
    """The page and all its parts, by file name."""
    charts = study_charts(result)
    return {
        **{f"{name}.csv": frame for name, frame in csv_tables(result).items()},
        **{f"{name}.tex": text for name, text in latex_tables(result).items()},
        **{f"figures/{c.name}.svg": standalone(c.svg) for group in charts.values() for c in group},
        "report.html": study_page(result, charts),
    }


def csv_tables(result: Study) -> dict[str, pd.DataFrame]:
    rows = {name: list(map(dict, getattr(result, name))) for name in _LISTS}
    rows["ranks"] = [
        {"task": task.task, "metric": task.metric, **dict(row), "datasets": task.ranks.datasets}
        for task in result.tasks
        for row in task.ranks.entrants
    ]
    rows["gaps"] = [_gap_row(table, sides.is_provisional(result)) for table in result.tables if table.sides]
    if focus := result.focus:
        pair = {"black": focus.black, "glass": focus.glass}
        rows["correlations"] = [pair | dict(row) for row in focus.correlations]
        rows["subgroups"] = [
            pair | row.model_dump(exclude={"box"}) | {"median": row.box.median} for row in focus.subgroups
        ]
    return {name: pd.DataFrame(found) for name, found in rows.items() if found}


def _gap_row(table: StudiedTable, provisional: bool) -> dict[str, object]:
    advice = table.verdict and table.verdict.recommendation
    return {
        "dataset": table.name,
        "task": table.task,
        "metric": table.metric,
        **{key: getattr(table.verdict, key, None) for key in ("gap", "low", "high", "margin", "outcome")},
        **table.sides,
        "closed_by_readable": table.closed.share if table.closed else None,
        "provisional": provisional,
        **{key: getattr(advice, key, None) for key in ("use", "basis", "at_most")},
    }


def latex_tables(result: Study) -> dict[str, str]:
    tasks = result.tasks
    tables = {
        "medals": [
            grids.medal_grid(result, task, ranking)
            for task in tasks
            for ranking in grids.rankings_shown(result, task)
        ],
        "normalized": [grids.normalized_grid(result, task) for task in tasks],
        "ranks": [grids.rank_grid(result, task) for task in tasks],
        "pairs": [grids.pair_grid(result, result.pairs)],
        "subgroups": [grids.subgroup_grid(result, name) for name in grids.subgroup_metrics(result)],
        "correlations": [grids.correlation_grid(result)],
        "sides": [sides.side_grid(result)],
        "contrasts": [sides.contrast_grid(result)],
        "gaps": [sides.gap_grid(result), sides.table_side_grid(result)],
    }
    # A table is pasted into a paper alone, so the warning travels in its caption.
    label = ["Optimistic: tuning saw the scoring rows."] if is_optimistic(result) else []
    texts = {name: [latex_table(grid, *label) for grid in found if grid] for name, found in tables.items()}
    return {
        name: "\n".join([r"% Needs \usepackage{booktabs,longtable}", *own])
        for name, own in texts.items()
        if own
    }
