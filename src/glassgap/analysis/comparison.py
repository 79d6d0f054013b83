"""A finished plan's models, sides and verdict."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glassgap.analysis.blend import blend
from glassgap.analysis.entrants import Entrant, Fold, entrant
from glassgap.analysis.evidence import Evidence, Series
from glassgap.analysis.guessing import guessed
from glassgap.analysis.statements import model_notes, protocol_section
from glassgap.analysis.verdict import judge
from glassgap.arrays import Floats, Json
from glassgap.catalog.black import BLEND
from glassgap.catalog.model import GLASS_SIDES
from glassgap.catalog.shaped import READABLE
from glassgap.files import jsonable
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Records

_MEMBERS = {
    "plain": ("plain",),
    "extracted": ("extracted",),
    "shaped": ("shaped",),
    "glass": GLASS_SIDES,
    "black": ("black",),
}
_RIVALS = {
    "plain": "the plain side",
    "extracted": "the extracted side",
    "shaped": "the shaped side",
    READABLE: "the readable formula",
}
_FEWEST_ROWS = 30
_FEWEST_UNITS = 3


def compare_models(plan: Plan, records: Records) -> "Comparison":
    entrants = [entrant(plan, pair, records) for pair in plan.pairs if pair.name != BLEND]
    entrants += [blend(plan, pair, entrants) for pair in plan.pairs if pair.name == BLEND]
    return Comparison(plan, entrants)


@dataclass(frozen=True, eq=False)
class Comparison:
    plan: Plan
    entrants: list[Entrant]
    _series: dict[tuple[Fold, ...], Series] = field(default_factory=dict)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.plan)

    @cached_property
    def eligible(self) -> list[Entrant]:
        return [other for other in self.entrants if self.plan.may_lead(other.pair)]

    @cached_property
    def margin(self) -> float | None:
        """The user's. Otherwise the metric's, or a tenth of the better side's skill where that is less."""
        plan = self.plan
        skills = [
            self._skill(self.contenders[side]) for side in ("glass", "black") if side in self.contenders
        ]
        if plan.options.margin is not None or plan.margin is None or np.isnan(skills).all():
            return plan.margin
        return min(plan.margin, float(f"{max(np.nanmax(skills), 0) / 10:.2g}"))

    def _skill(self, folds: list[Fold]) -> float:
        """The lead over guessing on the inner rows. A side that had nothing to choose has only outer ones."""
        plan, inner = self.plan, [fold.inner_score for fold in folds]
        if None in inner:
            return plan.metric.sign * (self.series(folds).value - self._guessing.value)
        scores = guessed(plan.dataset, plan.metric, [s for round_ in plan.rounds for s in round_.tuning])[0]
        return plan.metric.sign * float(np.mean(np.array(inner)) - np.ma.masked_invalid(scores).mean())

    @cached_property
    def _guessing(self) -> Series:
        return self.evidence.series(*guessed(self.plan.dataset, self.plan.metric, self.plan.outer.splits))

    @cached_property
    def contenders(self) -> dict[str, list[Fold]]:
        """Each side's champion in each outer fold, and the readable model. Only what finished is here."""
        done = [other for other in self.eligible if other.status == "done"]
        contenders = {}
        for side, kinds in _MEMBERS.items():
            if members := [other for other in done if other.pair.side in kinds]:
                contenders[side] = self._champions(members)
        return contenders | {other.pair.name: other.folds for other in done if other.pair.name == READABLE}

    def _champions(self, members: list[Entrant]) -> list[Fold]:
        if not self.plan.preset.nested:
            return max(members, key=lambda member: self._merit(self.mean(member.folds))).folds
        by_split = zip(*(member.folds for member in members), strict=True)
        return [max(folds, key=self._claim) for folds in by_split]

    def _claim(self, fold: Fold) -> float:
        """A rival is the best of several settings on few inner rows, so it must beat the formula clearly."""
        start = (self.plan.metric.margin or 0) / 2 if fold.pair.name == READABLE else 0
        return self._merit(fold.inner_score) + start

    def _merit(self, score: float | None) -> float:
        return -np.inf if score is None else self.plan.metric.sign * score

    def best(self, side: str) -> Entrant | None:
        """The single fitted model of a side that tuning preferred, over all folds."""
        members = [e for e in self.eligible if e.pair.side == side and e.folds and e.pair.name != BLEND]
        merits = [np.mean([self._merit(fold.inner_score) for fold in member.folds]) for member in members]
        return members[int(np.argmax(merits))] if members else None

    def mean(self, folds: list[Fold], metric: str | None = None) -> float | None:
        if not folds:
            return None
        mean = self.evidence.mean([fold.metrics[metric or self.plan.metric.name] for fold in folds])
        return None if math.isnan(mean) else mean

    def series(self, folds: list[Fold]) -> Series:
        if (key := tuple(folds)) not in self._series:
            scores = [fold.metrics[self.plan.metric.name] for fold in folds]
            self._series[key] = self.evidence.series(scores, [fold.prediction for fold in folds])
        return self._series[key]

    def lead(self, first: str, second: str) -> Series:
        """Positive where the first contender is the better one."""
        difference = self.series(self.contenders[first]) - self.series(self.contenders[second])
        return difference.times(self.plan.metric.sign)

    def held_out(self, folds: list[Fold]) -> Floats:
        """A prediction for each row from the first repeat, and NaN for a row that was never tested."""
        dataset = self.plan.dataset
        values = np.full(
            (len(dataset), len(dataset.classes)) if dataset.task == "multiclass" else len(dataset), np.nan
        )
        for split, fold in zip(self.plan.outer.splits, folds, strict=True):
            if split.repeat == 0:
                values[split.test] = fold.prediction
        return values

    def sections(self) -> Json:
        """The entries of `result.json` that a study's tables have too."""
        rivals = [name for name in _RIVALS if {name, "black"} <= self.contenders.keys()]
        asked = {other.pair.side for other in self.entrants if other.status != "skipped"}
        verdict = self._verdict()
        doubts = (
            [self._weakness("black"), self._weakness("glass"), self._emptiness, verdict["withheld"]]
            if verdict
            else []
        )
        sections = {
            "verdict": verdict,
            "gaps": {name: self._gap(name, _RIVALS[name]) for name in rivals},
            "sides": {side: self._side(side) for side, kinds in _MEMBERS.items() if asked & set(kinds)},
            "models": sorted(map(self._model, self.entrants), key=lambda row: -self._merit(row["score"])),
            "protocol": protocol_section(self.plan, self.evidence, self.margin),
            "warnings": [*dict.fromkeys(filter(None, doubts)), *self.plan.outer.warnings],
        }
        return dict(jsonable(sections))

    def score_rows(self) -> Iterator[tuple[str, str, str, str, str, str, int, float]]:
        """dataset, task, model, extractor, side, metric, fold, score. Undefined scores are left out."""
        dataset = self.plan.dataset
        for other in self.entrants:
            names = (
                dataset.name,
                dataset.task,
                other.pair.model.name,
                other.pair.extractor_name,
                other.pair.side,
            )
            for number, fold in enumerate(other.folds):
                for metric, score in fold.metrics.items():
                    if score is not None:
                        yield (*names, metric, number, score)

    def _gap(self, rival: str, words: str) -> Json:
        plan = self.plan
        assert self.margin is not None
        gap = self.evidence.estimate(self.lead("black", rival), "gap")
        losers = {"black_box_better": rival, "glass_box_enough": "black", "inconclusive": ""}
        objections = {outcome: self._weakness(loser) or self._emptiness for outcome, loser in losers.items()}
        return judge(
            gap, self.margin, len(plan.dataset), words, plan.metric.label, objections, plan.preset.provisional
        )

    def _weakness(self, side: str) -> str | None:
        """Why a side's loss would prove nothing. Where it has no anchor, any member might be its best."""
        members = [other for other in self.eligible if other.pair.side in _MEMBERS.get(side, ())]
        strong = [other for other in members if other.pair.anchors_side]
        strong = strong or [other for other in members if other.status != "skipped"]
        lost = [other for other in strong if other.status != "done"]
        if not lost or side not in self.contenders:
            return None
        names = " and ".join(other.pair.name for other in lost[:2])
        return f"The {side} side may be too weak to lose fairly: {names} did not finish ({lost[0].reason})."

    @cached_property
    def _emptiness(self) -> str | None:
        """Why these rows can bear no outcome at all."""
        evidence, roles = self.evidence, self.plan.dataset.roles
        if (rows := round(evidence.effective_rows)) < _FEWEST_ROWS:
            how = f"By the weights in {roles.weight!r}, the" if roles.weight else "The"
            return f"{how} rows that train or score count as only {rows}, and a verdict needs {_FEWEST_ROWS}."
        if (units := evidence.effective_units) < (
            fewest := _FEWEST_UNITS if roles.group else _FEWEST_ROWS
        ) - 0.5:
            what = f"groups of {roles.group!r}" if roles.group else "distinct rows"
            if roles.group and "repeats" in self.plan.dataset.by_row:
                what += ", joined where they share a duplicate row,"
            return (
                f"By their sizes, the tested {what} count as only {units:.1f}, and a verdict needs {fewest}."
            )
        sides = [self.series(self.contenders[side]) for side in ("glass", "black") if side in self.contenders]
        lows = [evidence.interval((side - self._guessing).times(self.plan.metric.sign))[0] for side in sides]
        if len(lows) == 2 and all(low <= 0 for low in lows):
            held = " that holds the stated directions" if self.plan.options.monotone else ""
            return f"No model{held} clearly beats guessing, on either side."
        return None

    def _verdict(self) -> Json | None:
        asked = {other.pair.side for other in self.entrants}
        if "black" not in asked or not asked & set(GLASS_SIDES):
            return None
        names = {side: self._usual_champion(side) for side in ("glass", "black")}
        about = {f"{side}_champion": name for side, name in names.items()}
        preset = self.plan.preset
        about_run = {
            "method": self.evidence.method,
            "optimistic": not preset.nested,
            "provisional": preset.provisional,
        }
        if absent := [side for side, name in names.items() if name is None]:
            held = " that holds the stated directions" if self.plan.options.monotone else ""
            reason = f"No {absent[0]} box{held} finished; the leaderboard gives the reasons."
            unknown = dict.fromkeys(("gap", "low", "high", "rows_needed"))
            told = {"outcome": "inconclusive", "sentence": f"No verdict. {reason}", "withheld": reason}
            return told | unknown | {"margin": self.margin} | about | about_run
        verdict = self._gap("glass", "the glass box")
        verdict["sentence"] += f" Champions: {self._named('black')} against {self._named('glass')}."
        return verdict | about | about_run

    def _wins(self, side: str) -> Counter[str]:
        return Counter(fold.pair.name for fold in self.contenders.get(side, ()))

    def _usual_champion(self, side: str) -> str | None:
        return next((name for name, _ in self._wins(side).most_common(1)), None)

    def _named(self, side: str) -> str:
        (name, wins), folds = self._wins(side).most_common(1)[0], len(self.contenders[side])
        return name if wins == folds else f"{name} (in {wins} of {folds} folds)"

    def _metrics(self, folds: list[Fold]) -> Json:
        return {name: self.mean(folds, name) for name in (folds[0].metrics if folds else ())}

    def _side(self, side: str) -> Json:
        folds = self.contenders.get(side, [])
        estimate = self.evidence.estimate(self.series(folds), "score") if folds else {}
        bounded = {name: self.plan.metric.within_range(value) for name, value in estimate.items()}
        return (
            dict.fromkeys(("score", "low", "high"))
            | bounded
            | {
                "champions": dict(self._wins(side).most_common()),
                "fold_champions": [fold.pair.name for fold in folds],
                "fold_scores": [fold.metrics[self.plan.metric.name] for fold in folds],
                "metrics": self._metrics(folds),
                "breaks_directions": not any(other.pair.side in _MEMBERS[side] for other in self.eligible),
            }
        )

    def _model(self, other: Entrant) -> Json:
        pair, records = other.pair, other.records
        scores = [s for fold in other.folds if (s := fold.metrics[self.plan.metric.name]) is not None]
        return {
            "model": pair.model.name,
            "extractor": pair.extractor_name,
            "side": pair.side,
            "status": other.status,
            "reason": other.reason,
            "score": self.mean(other.folds),
            "sd": np.std(scores, ddof=1) if len(scores) > 1 else None,
            "metrics": self._metrics(other.folds),
            "champion_folds": self._wins(pair.side)[pair.name],
            "convergence_warnings": sum(record.values.get("convergence_warnings", 0) for record in records),
            "seconds": sum(record.seconds for record in records),
            "params": [fold.params for fold in other.folds][: len(self.plan.rounds)],
            "breaks_directions": not self.plan.may_lead(pair),
            "notes": model_notes(self.plan, other),
        }
