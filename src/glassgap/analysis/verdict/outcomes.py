"""A gap and its interval set against the margin, and the reasons for giving no outcome."""

import math
from dataclasses import dataclass
from typing import Literal

from glassgap.analysis.verdict.comparison import SIDES, Comparison
from glassgap.protocol.competitors import Competitor
from glassgap.results.standings import Gap, Outcome

_FEWEST_ROWS = 30
_FEWEST_GROUPS = 3


@dataclass(frozen=True)
class Objection:
    """Why an outcome would prove nothing. `count` is the effective number of which `needed` are wanted."""

    kind: Literal["absent", "weak", "few_rows", "few_units", "guessing", "unmeasured"]
    side: str = ""
    lost: tuple[Competitor, ...] = ()
    count: float = 0
    needed: int = 0


def rivals(comparison: Comparison) -> list[str]:
    """Those that get a gap: the glass box if both sides were asked for, then the other contenders."""
    asked = {other.side for other in comparison.competitors}
    glass = ["glass"] if "black" in asked and asked & set(SIDES["glass"]) else []
    others = comparison.contenders if "black" in comparison.contenders else {}
    return glass + [name for name in others if name not in ("glass", "black")]


def judge(comparison: Comparison, rival: str) -> tuple[Gap, Objection | None]:
    """The black box's lead over a contender, as yet without words, and why its outcome is withheld."""
    margin, contest = comparison.margin, comparison.contest
    gap = Gap(
        gap=None, low=None, high=None, outcome="inconclusive", margin=margin, provisional=contest.provisional
    )
    if absent := [name for name in (rival, "black") if name not in comparison.contenders]:
        return gap, Objection("absent", absent[0])
    assert margin is not None
    lead = comparison.lead("black", rival)
    low, high = comparison.evidence.gap_interval(lead)
    outcome = outcome_of(low, high, margin)
    loser = {"black_box_better": rival, "glass_box_enough": "black"}.get(outcome, "")
    objection = weakness(comparison, loser) or emptiness(comparison)
    objection = objection or (Objection("unmeasured") if math.isnan(low) else None)
    found: dict[str, object] = {"gap": lead.value, "low": low, "high": high}
    if not objection:
        found["outcome"] = outcome
    if not objection and outcome == "inconclusive":
        reach = reach_towards(margin, lead.value, low, high)
        found["rows_needed"] = rows_needed(lead.value, reach, margin, len(contest.dataset))
    return Gap.model_validate(dict(gap) | found), objection


def outcome_of(low: float, high: float, margin: float) -> Outcome:
    if low > margin:
        return "black_box_better"
    return "glass_box_enough" if high < margin else "inconclusive"


def reach_towards(margin: float, gap: float, low: float, high: float) -> float:
    return high - gap if gap < margin else gap - low


def rows_needed(gap: float, reach: float, margin: float, rows: int) -> int | None:
    """The rows at which the interval would just clear the margin, if the gap stayed where it is."""
    if not reach:
        return None
    exact = rows * (reach / max(abs(gap - margin), finest_distance(reach, margin))) ** 2
    step = 10 ** max(0, math.floor(math.log10(exact)) - 1)
    return int(step * (math.floor(exact / step) + 1))


def finest_distance(reach: float, margin: float) -> float:
    """A gap that happens to fall on the margin would otherwise ask for rows without end."""
    return min(margin / 2, reach / 2) or reach / 4


def weakness(comparison: Comparison, side: str) -> Objection | None:
    """A side that lost a strong member. Where it has no anchor, any member might have been its best."""
    members = comparison.members(side)
    strong = [other for other in members if other.anchors_side]
    strong = strong or [other for other in members if other.status != "skipped"]
    lost = tuple(other for other in strong if not other.folds)
    return Objection("weak", side, lost) if lost and side in comparison.contenders else None


def emptiness(comparison: Comparison) -> Objection | None:
    """Why these rows can bear no outcome at all."""
    evidence = comparison.evidence
    if (rows := round(evidence.effective_rows)) < _FEWEST_ROWS:
        return Objection("few_rows", count=rows, needed=_FEWEST_ROWS)
    needed = _FEWEST_GROUPS if comparison.contest.dataset.roles.group else _FEWEST_ROWS
    if evidence.effective_units < needed - 0.5:
        return Objection("few_units", count=evidence.effective_units, needed=needed)
    both = {"glass", "black"} <= comparison.contenders.keys()
    return Objection("guessing") if both and not any_beats_guessing(comparison) else None


def any_beats_guessing(comparison: Comparison) -> bool:
    """Clearly or, where there is no interval, at all."""
    sides = [side for side in ("glass", "black") if side in comparison.contenders]
    leads = [comparison.lead(side, comparison.guessing) for side in sides]
    return any(not (lead.value <= 0 or comparison.evidence.interval(lead)[0] <= 0) for lead in leads)
