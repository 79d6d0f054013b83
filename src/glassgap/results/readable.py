"""The readable formula in a result: what it holds, how stable it is, and what it buys."""

from typing import Literal

from glassgap.core.section import Figure, Section

FittedOn = Literal["all_rows", "development_rows", "development_and_test_rows"]


class FormulaColumn(Section):
    name: str
    importance: float
    terms: int
    # The share of folds that used it. None where there is one split.
    recurrence: float | None


class Recurrence(Section):
    columns: list[str]
    folds: int
    of: int
    share: float
    in_final: bool


class Effect(Section):
    """`label` names the class, where each has a score of its own."""

    label: str | None
    y: list[float]
    missing: float | None


class ColumnShape(Section):
    column: str
    kind: str
    unit: str
    x: list[float] | list[str]
    series: list[Effect]
    interacts_with: list[str]
    # A number has the first, and labels have the second.
    deciles: list[Figure] | None = None
    shares: list[float] | None = None


class SizePoint(Section):
    terms: int
    score: float


class Closed(Section):
    """The share of the gap from the plain side to the black box that the formula closes."""

    share: float
    low: Figure
    high: Figure


class Advice(Section):
    """`of` is 0 where there is one split."""

    text: str
    folds: int
    of: int


class FormulaSummary(Section):
    formula: str
    terms: int
    columns: list[FormulaColumn]
    recurrence: list[Recurrence]
    shapes: list[ColumnShape]


class FormulaFindings(FormulaSummary):
    teacher: str | None
    size_curve: list[SizePoint]
    closed: Closed | None
    # The first release always fitted on all rows, and did not say so.
    fitted_on: FittedOn = "all_rows"


class Readable(FormulaFindings):
    advice: list[Advice]
    closed_note: str | None
