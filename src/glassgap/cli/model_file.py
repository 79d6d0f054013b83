"""`glassgap predict` and `glassgap export`: use a saved formula."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from glassgap.cli.flags import Source, takes
from glassgap.core.errors import InputError
from glassgap.tables.options import FOR_TRAINING, ReadOptions


class Language(StrEnum):
    sql = "sql"
    python = "python"


Model = Annotated[
    Path,
    Argument(metavar="MODEL.json", help="A saved formula, or the folder that holds it.", show_default=False),
]
Copy = Annotated[
    list[str] | None,
    Option(metavar="COL", help="A column to copy to the output, such as an id. Repeat for more."),
]


@takes(ReadOptions, without=FOR_TRAINING)
def predict(
    model: Model,
    table: Source,
    out: Annotated[Path, Option(metavar="FILE.csv", help="Where to write.", show_default=False)],
    copy: Copy = None,
    **keywords: Any,
) -> None:
    """Score a table with a saved formula: one row of output for each row of input."""
    from glassgap.core.files import write_csv
    from glassgap.core.wording import counted
    from glassgap.deploy.model_file import load_model
    from glassgap.deploy.scoring import score_table

    _check_output(out, model, model / "model.json", Path(table))
    options = ReadOptions.from_keywords(**keywords)
    loaded = load_model(model).file
    scored = score_table(loaded, table, options, copy or ())
    for note in scored.notes:
        print(note, file=sys.stderr)
    write_csv(out, scored.predictions)
    positive = loaded.task.positive(loaded.classes)
    meaning = "" if positive is None else f" (the probability of {positive!r})"
    print(f"Wrote {counted(len(scored.predictions), 'prediction')}{meaning} to {out}.")


def export(
    model: Model,
    to: Annotated[Language, Option(help="The language.", case_sensitive=False, show_default=False)],
    table: Annotated[
        str | None, Option(metavar="NAME", help="The table that the SQL reads (default: data).")
    ] = None,
    copy: Copy = None,
    clean_input: Annotated[
        bool, Option("--clean-input", help="Leave out the cleaning rules, for short SQL that is standard.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write (default: standard output).")
    ] = None,
) -> None:
    """Print a saved formula as one SQL query, or as Python that needs no packages."""
    from glassgap.deploy.model_file import load_model
    from glassgap.deploy.python.module import to_python
    from glassgap.deploy.sql.query import to_sql

    if to is Language.python and (table is not None or copy or clean_input):
        raise InputError(
            "--table, --copy and --clean-input apply only to SQL. Leave them out, or use --to sql."
        )
    _check_output(out, model, model / "model.json")
    loaded = load_model(model).file
    if to is Language.python:
        _write(to_python(loaded), out)
    else:
        _write(to_sql(loaded, "data" if table is None else table, copy or (), clean_input), out)


def _check_output(out: Path | None, *inputs: Path) -> None:
    if out is None:
        return
    if out.is_dir():
        raise InputError(f"--out {out} is a folder. Give the name of a file.")
    if not out.parent.is_dir():
        raise InputError(f"--out {out} lies in a folder that does not exist. Create {out.parent} first.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {out} would overwrite an input. Give another name.")


def _write(text: str, out: Path | None) -> None:
    from glassgap.core.files import replacing

    # As bytes, so that neither the locale nor the platform's line ends can change a name or a level.
    if out is None:
        sys.stdout.buffer.write(text.encode())
    else:
        with replacing(out) as scratch:
            scratch.write_bytes(text.encode())
