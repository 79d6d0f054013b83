"""A gap and its interval, set against the margin and put into a sentence."""

import math
from typing import Literal

from glassgap.arrays import Json

Outcome = Literal["black_box_better", "glass_box_enough", "inconclusive"]


def outcome_of(low: float, high: float, margin: float) -> Outcome:
    if low > margin:
        return "black_box_better"
    return "glass_box_enough" if high < margin else "inconclusive"


def judge(
    gap: Json, margin: float, rows: int, rival: str, metric: str, objections: Json, provisional: bool = False
) -> Json:
    """`gap` has gap, low and high. `objections` says, for an outcome that cannot be given, why."""
    value, low, high = gap["gap"], gap["low"], gap["high"]
    outcome, needed = outcome_of(low, high, margin), None
    measured, mark = _measured(gap, margin, rival, metric), " (provisional)" if provisional else ""
    withheld = objections.get(outcome)
    if math.isnan(low) and not withheld:
        withheld = "The test rows are too few, or too alike, to measure the gap's uncertainty."
    if withheld:
        outcome, sentence = "inconclusive", f"No verdict. {withheld} As measured, {measured}."
    elif outcome == "black_box_better":
        sentence = f"The black box is better{mark}: {measured}, more than the margin of {margin:g}."
    elif outcome == "glass_box_enough":
        sentence = (
            f"{rival.capitalize()} is enough{mark}: {measured}, "
            f"so any lead is below the margin of {margin:g}."
        )
    else:
        needed, advice = _rows_needed(abs(value - margin), (high - low) / 2, margin, rows)
        sentence = f"The data cannot tell{mark}: {measured}, which spans the margin of {margin:g}. {advice}"
    judged = {"outcome": outcome, "margin": margin, "sentence": sentence}
    return judged | gap | {"rows_needed": needed, "withheld": withheld, "provisional": provisional}


def _rows_needed(distance: float, reach: float, margin: float, rows: int) -> tuple[int | None, str]:
    """The rows at which the interval would just clear the margin, if the gap stayed where it is."""
    # A gap that happens to fall on the margin would otherwise ask for rows without end.
    finest = min(margin / 2, reach / 2) or reach / 4
    if not reach:
        return None, "More rows are unlikely to settle it."
    exact = rows * (reach / max(distance, finest)) ** 2
    step = 10 ** max(0, math.floor(math.log10(exact)) - 1)
    needed = int(step * (math.floor(exact / step) + 1))
    if distance < finest:
        return needed, f"A gap this near the margin would take more than {needed:,} rows to settle."
    return needed, f"About {needed:,} rows would settle it, if the gap stayed the same."


def _measured(gap: Json, margin: float, rival: str, metric: str) -> str:
    digits = min(8, max(0, 1 - math.floor(math.log10(margin)))) if margin else 3

    def text(value: float) -> str:
        return format(value, f"{'+' if round(value, digits) else ''}z,.{digits}f").replace("-", "−")

    lead = f"the black box's lead over {rival} is {text(gap['gap'])} in {metric}"
    return (
        lead if math.isnan(gap["low"]) else f"{lead} (95% interval {text(gap['low'])} to {text(gap['high'])})"
    )
