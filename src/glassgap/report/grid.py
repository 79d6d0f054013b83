"""A table, worded once for the page, the terminal and LaTeX."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Grid:
    """Cells as text. A heading that starts with ">" marks a column of numbers."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rows)

    def without(self, heading: str) -> "Grid":
        """For a column whose one value is said nearby."""
        at = self.headings.index(heading)
        headings, *rows = (row[:at] + row[at + 1 :] for row in [self.headings, *self.rows])
        return replace(self, headings=headings, rows=rows)
