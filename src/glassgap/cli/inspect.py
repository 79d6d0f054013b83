"""`glassgap inspect`: how a table is understood, before anything is fitted."""

from typing import Annotated, Any

from typer import Option, echo

from glassgap.cli.flags import Source, Target, takes
from glassgap.core.options import split_keywords
from glassgap.tables.options import ReadOptions, Roles


@takes(ReadOptions)
@takes(Roles)
def inspect(
    table: Source,
    target: Target = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    **keywords: Any,
) -> None:
    """Show how a table is read, why each column is used or not, and what could mislead."""
    from rich.console import Console

    from glassgap.core.files import json_text
    from glassgap.report.inspection import print_reading
    from glassgap.tables.loading import inspect_table

    options, roles = split_keywords(keywords, ReadOptions, Roles)
    reading = inspect_table(table, target, ReadOptions.from_keywords(**options), Roles(**roles))
    if as_json:
        echo(json_text(reading).encode(), nl=False)  # JSON is UTF-8 whatever the locale.
    else:
        print_reading(reading, Console())
