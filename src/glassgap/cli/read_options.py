"""The options of every command that reads a table. Pass them to `ReadOptions.from_keywords`."""

from typing import Annotated

from typer import Argument, Option

_READING = "Reading the table"

Source = Annotated[
    str, Argument(metavar="TABLE", help="A file, builtin:NAME or openml:ID.", show_default=False)
]
Target = Annotated[str | None, Option(metavar="COL", help="The column to predict.")]
Task = Annotated[
    str | None,
    Option(help="binary, multiclass or regression (default: inferred).", rich_help_panel=_READING),
]
Positive = Annotated[
    str | None,
    Option(
        metavar="LABEL",
        help="The positive class (default: 1, true or yes; else the rarer).",
        rich_help_panel=_READING,
    ),
]
Drop = Annotated[
    list[str] | None, Option(metavar="COLS", help="Columns to leave out, as a,b.", rich_help_panel=_READING)
]
Keep = Annotated[
    list[str] | None,
    Option(
        metavar="COLS", help="Columns to use though they look like ids or text.", rich_help_panel=_READING
    ),
]
Categorical = Annotated[
    list[str] | None,
    Option(metavar="COLS", help="Columns whose values are labels, as a,b.", rich_help_panel=_READING),
]
Missing = Annotated[
    list[str] | None,
    Option(
        metavar="[COL=]VALUE",
        help="A value that means missing, everywhere or in one column. Repeat for more.",
        rich_help_panel=_READING,
    ),
]
Sheet = Annotated[
    str | None,
    Option(help="A workbook's sheet, by name or number, or a file in a zip.", rich_help_panel=_READING),
]
Sep = Annotated[
    str | None, Option(help="The separator: a character, `tab` or `space`.", rich_help_panel=_READING)
]
Decimal = Annotated[str | None, Option(help="The decimal mark: '.' or ','.", rich_help_panel=_READING)]
Encoding = Annotated[str | None, Option(help="The text encoding, such as cp1250.", rich_help_panel=_READING)]
NoHeader = Annotated[
    bool, Option("--no-header", help="The first row is data, not names.", rich_help_panel=_READING)
]
DateOrder = Annotated[
    str | None, Option(help="dmy, mdy or ymd, for dates such as 01/02/2024.", rich_help_panel=_READING)
]
