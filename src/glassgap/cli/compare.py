"""The commands for one table's verdict: `compare`, `demo`, `report` and `models`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from glassgap.cli import protocol_options as shared
from glassgap.cli import read_options as reading
from glassgap.errors import GlassgapError

_DESIGN = "Your design and your model"

Out = Annotated[Path, Option(metavar="DIR", help="Where the results go. The same folder resumes a run.")]


def _column(text: str) -> Any:
    return Option(metavar="COL", help=text, rich_help_panel=_DESIGN)


def compare(
    table: reading.Source,
    target: reading.Target = None,
    out: Out = Path("glassgap-run"),
    preset: shared.Preset = "standard",
    models: shared.Models = None,
    extractors: shared.Extractors = None,
    draws: shared.Draws = None,
    folds: shared.Folds = None,
    repeats: shared.Repeats = None,
    max_rows: shared.MaxRows = None,
    max_terms: shared.MaxTerms = 30,
    metric: shared.Metric = None,
    margin: shared.Margin = None,
    seed: shared.Seed = 0,
    incumbent: Annotated[str | None, _column("Scores or probabilities of the model in use.")] = None,
    group: Annotated[str | None, _column("Keep rows with the same value on one side of each split.")] = None,
    time: Annotated[str | None, _column("Train on earlier rows and test on later ones.")] = None,
    test_column: Annotated[str | None, _column("Marks your own development and test samples.")] = None,
    refit: Annotated[
        bool,
        Option(
            "--refit",
            help="With --test-column, save the formula refitted on all rows, not the one that was scored.",
            rich_help_panel=_DESIGN,
        ),
    ] = False,
    weight: Annotated[str | None, _column("How much each row counts, in fits and in scores.")] = None,
    monotone: Annotated[
        list[str] | None,
        Option(
            metavar="COL:+,COL:-",
            help="A column's direction. Only models that hold it can be champions.",
            rich_help_panel=_DESIGN,
        ),
    ] = None,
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
    engine: shared.Engine = "shared",
    fit_timeout: shared.FitTimeout = 600,
    scheduler: shared.Scheduler = None,
    quiet: shared.Quiet = False,
) -> None:
    """Find out whether a black box beats a readable model on your table."""
    keywords = {name: value for name, value in locals().items() if name not in ("table", "target", "out")}
    _run(table, target, out, keywords)


def demo(out: Out = Path("glassgap-demo"), jobs: shared.Jobs = None, quiet: shared.Quiet = False) -> None:
    """Run `compare` on a simulated loan book. It needs no network and takes about a minute."""
    print(
        "This loan book is simulated: one threshold and one interaction are planted in it.", file=sys.stderr
    )
    _run("builtin:loans", "default", out, {"jobs": jobs, "quiet": quiet})


def _run(table: str, target: str | None, out: Path, keywords: dict[str, Any]) -> None:
    from rich.console import Console

    from glassgap.report.terminal import print_comparison
    from glassgap.workflows.compare import run_comparison

    result = run_comparison(table, target, out, keywords, shlex.join(["glassgap", *sys.argv[1:]]))
    print_comparison(result.data, Console())
    print(f"\nReport: {out / 'report.html'}")
    if all(model["status"] != "done" for model in result.data["models"]):
        raise GlassgapError("No model finished. The reasons are above, under “Models with no score”.")


def report(folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a finished run.")]) -> None:
    """Draw a run's report again from its result.json, without fitting anything."""
    from glassgap.workflows.runs import redraw

    print(f"Report: {redraw(folder)}")


def models() -> None:
    """List the models, extractors, metrics and presets."""
    from rich.console import Console

    from glassgap.report.catalogue import print_catalogue

    print_catalogue(Console())
