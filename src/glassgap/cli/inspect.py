"""`glassgap inspect`: how a table is understood, before anything is fitted."""

from typing import Annotated

from typer import Option, echo

from glassgap.cli import read_options as read

_ROLES = "Columns that are never features"
_Role = Annotated[str | None, Option(metavar="COL", help="As for compare.", rich_help_panel=_ROLES)]


def inspect(
    table: read.Source,
    target: read.Target = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    task: read.Task = None,
    positive: read.Positive = None,
    drop: read.Drop = None,
    keep: read.Keep = None,
    categorical: read.Categorical = None,
    missing: read.Missing = None,
    sheet: read.Sheet = None,
    sep: read.Sep = None,
    decimal: read.Decimal = None,
    encoding: read.Encoding = None,
    no_header: read.NoHeader = False,
    date_order: read.DateOrder = None,
    group: _Role = None,
    time: _Role = None,
    test_column: _Role = None,
    weight: _Role = None,
    incumbent: _Role = None,
) -> None:
    """Show how a table is read, why each column is used or not, and what could mislead."""
    from rich.console import Console

    from glassgap.files import json_text
    from glassgap.report.inspection import print_reading
    from glassgap.tables.dataset import Roles
    from glassgap.tables.loading import inspect_table
    from glassgap.tables.options import ReadOptions

    options = ReadOptions.from_keywords(
        task=task,
        positive=positive,
        drop=drop,
        keep=keep,
        categorical=categorical,
        missing=missing,
        sheet=sheet,
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        no_header=no_header,
        date_order=date_order,
    )
    reading = inspect_table(table, target, options, Roles(group, time, test_column, weight, incumbent))
    if as_json:
        echo(json_text(reading).encode(), nl=False)  # JSON is UTF-8 whatever the locale.
    else:
        print_reading(reading, Console())
