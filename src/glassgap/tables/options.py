"""What a user can say about how a table is to be read."""

from dataclasses import dataclass
from typing import Any

from glassgap.core.options import OptionSet, option, texts


def _columns(help: str) -> Any:
    return option((), help, "COLS", parse=texts, repeatable=True)


def _codes(given: Any) -> tuple[str, ...]:
    """From Python, also ``{column: value or values}``."""
    if isinstance(given, dict):
        return tuple(f"{column}={code}" for column, codes in given.items() for code in texts(codes))
    return texts(given)


def _task(name: object) -> str:
    from glassgap.tasks.registry import task_named

    return task_named(str(name)).name


@dataclass(frozen=True)
class ReadOptions(OptionSet):
    panel = "Reading the table"

    task: str | None = option(None, "binary, multiclass or regression (default: inferred).", parse=_task)
    positive: str | None = option(
        None, "The positive class (default: 1, true or yes; else the rarer).", "LABEL", parse=str
    )
    drop: tuple[str, ...] = _columns("Columns to leave out, as a,b.")
    keep: tuple[str, ...] = _columns("Columns to use though they look like ids or text.")
    categorical: tuple[str, ...] = _columns("Columns whose values are labels, as a,b.")
    missing: tuple[str, ...] = option(
        (),
        "A value that means missing, everywhere or in one column. Repeat for more.",
        "[COL=]VALUE",
        parse=_codes,
        repeatable=True,
    )
    sheet: str | None = option(None, "A workbook's sheet, by name or number, or a file in a zip.", parse=str)
    sep: str | None = option(None, "The separator: a character, `tab` or `space`.", parse=str)
    decimal: str | None = option(None, "The decimal mark: '.' or ','.", choices=(".", ","))
    encoding: str | None = option(None, "The text encoding, such as cp1250.", parse=str)
    no_header: bool = option(False, "The first row is data, not names.", parse=bool)
    date_order: str | None = option(
        None, "dmy, mdy or ymd, for dates such as 01/02/2024.", choices=("dmy", "mdy", "ymd")
    )


# They say what to learn, which a saved model has settled.
FOR_TRAINING = ("task", "positive", "drop", "keep", "categorical")


@dataclass(frozen=True)
class Roles(OptionSet):
    """Names of the columns that are never features."""

    panel = "Your design and your model"

    group: str | None = option(None, "Keep rows with the same value on one side of each split.", "COL")
    time: str | None = option(None, "Train on earlier rows and test on later ones.", "COL")
    test_column: str | None = option(None, "Marks your own development and test samples.", "COL")
    weight: str | None = option(None, "How much each row counts, in fits and in scores.", "COL")
    incumbent: str | None = option(None, "Scores or probabilities of the model in use.", "COL")
