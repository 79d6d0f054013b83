"""What a result shows of the model files beside it."""

from glassgap.core.section import Figure, Section
from glassgap.core.types import Json


class ScorecardLine(Section):
    column: str
    band: str
    rows: int
    event_rate: Figure
    points: int


class PrintedScorecard(Section):
    """The scale is that of `export --to scorecard` without options. `base` goes to every row."""

    points: float
    odds: float
    pdo: float
    base: int
    bands: list[ScorecardLine]


class LinearChampion(Section):
    """`formula` is None where the fit ended in `failure`, or else is no formula's equal."""

    side: str
    model: str
    params: Json
    formula: str | None
    failure: str | None = None
