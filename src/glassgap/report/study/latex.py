"""Tables as LaTeX, in which users' text stays text."""

import pandas as pd

from glassgap.report.grid import Grid

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | dict.fromkeys(map(chr, range(32)), " ")
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, the line break before would take these for its own options.
        "[": "{[}",
        "*": "{*}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "–": "--",
        "≥": r"$\geq$",
    }
)
_ROWS_ON_A_PAGE = 40


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def latex_table(grid: Grid, *remarks: str) -> str:
    """A `booktabs` table, or a `longtable` where a page is too short. Its notes go in its caption."""
    headings = [escape(heading.removeprefix(">")) for heading in grid.headings]
    table = pd.DataFrame(grid.rows, columns=headings).map(escape).style.hide()
    placed = {"environment": "longtable"}
    if len(grid.rows) <= _ROWS_ON_A_PAGE:
        table.set_table_styles([{"selector": "small", "props": ": "}])
        placed = {"position": "htbp", "position_float": "centering"}
    columns = "".join("r" if heading.startswith(">") else "l" for heading in grid.headings)
    caption = escape(" ".join([f"{grid.title}.", *grid.notes, *remarks]))
    return str(table.to_latex(column_format=columns, caption=caption, hrules=True, **placed))
