"""The command that sets two models' partial dependence curves side by side."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from glassgap.cli import protocol_options as shared
from glassgap.cli import read_options as reading
from glassgap.cli.compare import Out


def dependence(
    table: reading.Source,
    target: reading.Target = None,
    out: Out = Path("glassgap-dependence"),
    glass: Annotated[str, Option(metavar="MODEL", help="The glass box. See `glassgap models`.")] = "linear",
    black: Annotated[str, Option(metavar="MODEL", help="The black box.")] = "random_forest",
    folds: shared.Folds = None,
    max_rows: shared.MaxRows = 10_000,
    seed: shared.Seed = 0,
    task: reading.Task = None,
    positive: reading.Positive = None,
    drop: reading.Drop = None,
    keep: reading.Keep = None,
    categorical: reading.Categorical = None,
    missing: reading.Missing = None,
    sheet: reading.Sheet = None,
    sep: reading.Sep = None,
    decimal: reading.Decimal = None,
    encoding: reading.Encoding = None,
    no_header: reading.NoHeader = False,
    date_order: reading.DateOrder = None,
    jobs: shared.Jobs = None,
    fit_timeout: shared.FitTimeout = 600,
    scheduler: shared.Scheduler = None,
    quiet: shared.Quiet = False,
) -> None:
    """Show how differently two models respond to each column."""
    keywords = {name: value for name, value in locals().items() if name not in ("table", "target", "out")}

    from rich.console import Console

    from glassgap.report.dependence.terminal import print_dependence
    from glassgap.workflows.dependence.run import run_dependence

    result = run_dependence(table, target, out, keywords, shlex.join(["glassgap", *sys.argv[1:]]))
    print_dependence(result, Console(), Console(stderr=True))
    print(f"\nReport: {out / 'report.html'}")
