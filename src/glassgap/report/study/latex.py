"""Tables as LaTeX, in which users' text stays text."""

from collections.abc import Sequence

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


def latex_table(caption: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A `booktabs` table, or a `longtable` where a page is too short. A heading led by ">" is set right."""
    columns = "".join("r" if heading.startswith(">") else "l" for heading in headings)
    head = [r"\toprule", _row([heading.removeprefix(">") for heading in headings]), r"\midrule"]
    body = [*map(_row, rows), r"\bottomrule"]
    title = rf"\caption{{{escape(caption)}}}"
    if len(rows) > _ROWS_ON_A_PAGE:
        opening = [
            rf"\begin{{longtable}}{{{columns}}}",
            title + r" \\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
        ]
        closing = [r"\end{longtable}"]
    else:
        opening = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            title,
            rf"\begin{{tabular}}{{{columns}}}",
            *head,
        ]
        closing = [r"\end{tabular}", r"\end{table}"]
    return "\n".join([*opening, *body, *closing]) + "\n"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
