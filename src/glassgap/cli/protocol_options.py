"""The options that `compare` and `study` share."""

from typing import Annotated

from typer import Option

_PROTOCOL = "Protocol"
_RUNNING = "How it runs"

Preset = Annotated[
    str, Option(help="quick, standard, thorough, dittgen or couronne.", rich_help_panel=_PROTOCOL)
]
Models = Annotated[
    str | None, Option(help="Models to run, as a,b. See `glassgap models`.", rich_help_panel=_PROTOCOL)
]
Extractors = Annotated[
    str | None,
    Option(
        help="Extractors for the plain models, as a,b; `none` is no extractor.", rich_help_panel=_PROTOCOL
    ),
]
Draws = Annotated[int | None, Option(help="Settings tried for each model.", rich_help_panel=_PROTOCOL)]
Folds = Annotated[int | None, Option(help="Outer folds.", rich_help_panel=_PROTOCOL)]
Repeats = Annotated[int | None, Option(help="Repeats of the outer folds.", rich_help_panel=_PROTOCOL)]
MaxRows = Annotated[int | None, Option(help="Sample the table down to this size.", rich_help_panel=_PROTOCOL)]
MaxTerms = Annotated[int, Option(help="Most terms in the readable model.", rich_help_panel=_PROTOCOL)]
Metric = Annotated[
    str | None,
    Option(help="The metric that tunes and judges. See `glassgap models`.", rich_help_panel=_PROTOCOL),
]
Margin = Annotated[
    float | None,
    Option(help="The smallest gap that would justify a black box (usually 0.02).", rich_help_panel=_PROTOCOL),
]
Seed = Annotated[int, Option(help="Same seed, same numbers.", rich_help_panel=_PROTOCOL)]

Jobs = Annotated[int | None, Option(help="Worker processes (default: all cores).", rich_help_panel=_RUNNING)]
Engine = Annotated[
    str, Option(help="shared, or reference for one pipeline per candidate.", rich_help_panel=_RUNNING)
]
FitTimeout = Annotated[
    float, Option(metavar="SECONDS", help="Kill a fit that takes longer.", rich_help_panel=_RUNNING)
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.", rich_help_panel=_RUNNING)
]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.", rich_help_panel=_RUNNING)]
