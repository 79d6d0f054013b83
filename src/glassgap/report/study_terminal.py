"""A study's result as terminal text. Everything goes through `Text`, so that names are never markup."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from glassgap.arrays import Json
from glassgap.report import study_grids as grids
from glassgap.report.study_findings import cautions, findings, is_contested
from glassgap.report.wording import printable

_MOST_ROWS = 12


def print_study(result: Json, console: Console) -> None:
    for title, text in cautions(result):
        console.print(Text.assemble((title, "bold"), " ", printable(text)))
    for sentence in findings(result):
        console.print(Text(printable(sentence)))
    shown = [
        grids.gap_grid(result),
        *(grids.medal_grid(result, task, "overall") for task in result["tasks"] if is_contested(task)),
        grids.focus_grid(result),
    ]
    for grid in filter(None, shown):
        _print_grid(grid, console)


def print_left_out(table: Json, console: Console) -> None:
    console.print(Text(printable(f"Warning: {table['name']} is left out. {table['reason']}")), soft_wrap=True)


def print_study_warnings(result: Json, console: Console) -> None:
    for warning in result["warnings"]:
        console.print(Text(f"Warning: {printable(warning)}"), soft_wrap=True)


def _print_grid(grid: grids.Grid, console: Console) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in grid.headings:
        numeric = heading.startswith(">")
        table.add_column(
            Text(heading.removeprefix(">")),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in grid.rows[:_MOST_ROWS]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(Text(f"\n{printable(grid.title)}", style="bold"), table)
    more = len(grid.rows) - _MOST_ROWS
    for note in [*([f"The report has {more:,} more."] if more > 0 else []), *grid.notes]:
        console.print(Text(printable(note), style="dim"))
