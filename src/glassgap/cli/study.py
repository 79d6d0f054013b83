"""The commands for many tables: `study` and `summarize`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glassgap.cli import protocol_options as shared
from glassgap.errors import InputError

if TYPE_CHECKING:
    from glassgap.workflows.study.result import StudyResult

Pair = Annotated[
    str | None,
    Option(
        metavar="BLACK,GLASS", help="The two models to examine by subgroup (usually random_forest,linear)."
    ),
]


def study(
    index: Annotated[
        str,
        Argument(metavar="INDEX", help="A CSV file with the columns name,file,target, or openml-suite:ID."),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="Where the results go. The same folder resumes a study.")
    ] = Path("glassgap-study"),
    preset: shared.Preset = "standard",
    models: shared.Models = None,
    extractors: shared.Extractors = None,
    draws: shared.Draws = None,
    folds: shared.Folds = None,
    repeats: shared.Repeats = None,
    max_rows: shared.MaxRows = None,
    max_terms: shared.MaxTerms = 30,
    metric: Annotated[
        str | None, Option(help="The metric that tunes and judges; a,b gives each task the first that fits.")
    ] = None,
    margin: shared.Margin = None,
    seed: shared.Seed = 0,
    pair: Pair = None,
    jobs: shared.Jobs = None,
    engine: shared.Engine = "shared",
    fit_timeout: shared.FitTimeout = 600,
    scheduler: shared.Scheduler = None,
    quiet: shared.Quiet = False,
) -> None:
    """Run one preset over many tables, and compare the models across them."""
    keywords = {name: value for name, value in locals().items() if name not in ("index", "out")}
    from glassgap.workflows.study.run import run_study

    _show(run_study(index, out, keywords, shlex.join(["glassgap", *sys.argv[1:]])), out)


def summarize(
    scores: Annotated[
        Path,
        Argument(metavar="SCORES.csv", help="Columns: dataset,task,model,extractor,side,metric,fold,score."),
    ],
    tables: Annotated[
        Path | None, Option(metavar="FILE", help="Columns: dataset,n,p,majority,delta. Adds subgroups.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("glassgap-summary"),
    metric: Annotated[
        str | None, Option(help="Award medals on this metric; a,b gives each task the first that it has.")
    ] = None,
    direction: Annotated[
        str | None,
        Option(metavar="NAME:+,NAME:-", help="Whether higher or lower is better, for metrics of your own."),
    ] = None,
    pair: Pair = None,
    seed: shared.Seed = 0,
) -> None:
    """Give medals, normalised scores, differences and ranks for scores made anywhere."""
    from glassgap.protocol.other_options import SummaryOptions
    from glassgap.workflows.study.summarize import summarize as run

    choices = SummaryOptions.from_text(metric, pair, seed, _directions(direction))
    _show(run(scores, tables, out, choices), out)


def _directions(text: str | None) -> dict[str, bool]:
    directions = {}
    for part in text.split(",") if text else ():
        name, _, sign = part.strip().rpartition(":")
        if not name or sign not in ("+", "-"):
            raise InputError(
                f"--direction has {part!r}. Write NAME:+ if higher is better, or NAME:- if lower is."
            )
        directions[name] = sign == "+"
    return directions


def _show(result: "StudyResult", out: Path) -> None:
    from rich.console import Console

    from glassgap.report.study.terminal import print_study, print_study_warnings

    print_study_warnings(result.data, Console(stderr=True))
    print_study(result.data, Console())
    print(f"\nReport: {out / 'report.html'}")
