"""What a comparison found, in the words and rows that the page, the notebook and the terminal share."""

import math
from collections import defaultdict
from dataclasses import dataclass

from glassgap.catalog.black import BLACK
from glassgap.catalog.shaped import READABLE
from glassgap.core.wording import counted
from glassgap.report import defects
from glassgap.report.compare import sentences
from glassgap.report.compare.readable import form_cost, origin
from glassgap.report.wording import number, percent, some_names, standing, standing_interval
from glassgap.results.baseline import ScoredFit
from glassgap.results.compare import CompareResult
from glassgap.results.standings import Gap, Lead, ModelRow, SideScore
from glassgap.tables.options import NO_GROUP
from glassgap.tables.reading import COMPETING_EVENT, FOUND_GROUPS, LOOSE_UNIT, OUTCOME_PART
from glassgap.tasks.registry import all_metrics, task_named

LABELS = {
    "baseline": "Your model",
    "extended": "Yours, extended",
    "linear": "Linear model",
    "plain": "Plain",
    "extracted": "Extracted",
    "shaped": "Shaped",
    "readable": "Readable formula",
    "glass": "Glass box",
    "black": "Black box",
    "incumbent": "Incumbent",
}
_LESSER_SIDES = {"plain": "Plain models", "extracted": "Extracted features", "shaped": "Shaped models"}
_MOST_WARNINGS = 5
_PROVISIONAL = "This preset's black boxes are weaker. Run the standard preset for a verdict to rely on."
_OPTIMISTIC = (
    "This preset tunes the models on the rows that also score them, to follow a published study. "
    "Use the standard preset for a verdict to rely on."
)
_LEAK = (
    "The target is nearly given away by {}. "
    "If that is known only after the outcome, drop it: every score here is too good."
)
_OUTCOMES = {
    "black_box_better": "black box better",
    "glass_box_enough": "enough",
    "inconclusive": "cannot tell",
}
_ORDINARY = {
    "black_box_better": "falls short",
    "glass_box_enough": "is enough",
    "inconclusive": "may or may not be enough",
}
_DECISIONS = {
    FOUND_GROUPS: "Repeated units.",
    LOOSE_UNIT: "Repeated units.",
    OUTCOME_PART: "Part of the outcome.",
    COMPETING_EVENT: "Competing event.",
}
_ROLES = {
    "time": "tested on later “{}”",
    "group": "grouped by “{}”",
    "test_column": "split by “{}”",
    "weight": "weighted by “{}”",
}


@dataclass(frozen=True)
class EstimateRow:
    """A score or a gap, as one row of a chart or table."""

    key: str
    value: float | None
    low: float | None
    high: float | None
    remark: str = ""
    size: str = ""
    title: str = ""

    @property
    def label(self) -> str:
        return self.title or LABELS.get(self.key, self.key.capitalize())


@dataclass(frozen=True)
class ComparisonSummary:
    result: CompareResult

    @property
    def title(self) -> str:
        table = self.result.table
        return f"Predicting “{table.target}” in {table.name}"

    @property
    def facts(self) -> list[str]:
        table, options = self.result.table, self.result.manifest.options
        rows = counted(table.rows, "row")
        if table.rows_available > table.rows:
            rows += f" sampled from {table.rows_available:,}"
        task = f"{len(table.classes)} classes" if table.classes else task_named(table.task).description
        task = table.meaning or task
        if table.positive is not None:
            task = f"positive class “{table.positive}” ({counted(table.class_counts[1], 'row')})"
        named = options | {"group": self._group}
        roles = [words.format(named[role]) for role, words in _ROLES.items() if named.get(role)]
        return [
            rows,
            counted(table.features, "feature"),
            task,
            *([table.endings] if table.endings else []),
            *roles,
            f"{self.result.protocol.preset} preset",
        ]

    @property
    def _group(self) -> str | None:
        """The column that rows were split by, whether it was named or found."""
        found = [check["column"] for check in self.result.checks if check["kind"] == FOUND_GROUPS]
        named = self.result.manifest.options.get("group")
        is_column = any(column["name"] == named for column in self.result.reading.columns)
        return found[0] if found else named if is_column or str(named).lower() != NO_GROUP else None

    @property
    def metric(self) -> str:
        return (
            f"{self.result.metric_label}, {'higher' if self.result.higher_is_better else 'lower'} is better"
        )

    @property
    def one_split(self) -> bool:
        return self.result.protocol.folds == self.result.protocol.repeats == 1

    @property
    def absent_families(self) -> list[str]:
        """The catalogue's families of black box of which no model has a score."""
        done = {row.model for row in self.result.models if row.status == "done"}
        ran = {model.family for model in BLACK if model.name in done}
        return list(dict.fromkeys(m.family for m in BLACK if m.family and m.family not in ran))

    @property
    def digits(self) -> int:
        """Decimals for scores and gaps: a loss may be in dollars or in millionths."""
        digits, verdict = 3, self.result.verdict
        losses = [model.score for model in self.finished if model.score]
        if losses and not self.result.higher_is_better:
            size = math.floor(math.log10(abs(min(losses))))
            digits = 3 - size if size >= 0 else 2 - size
        if verdict and verdict.margin:
            digits = max(digits, 1 - math.floor(math.log10(verdict.margin)))
        return min(max(digits, 0), 8)

    @property
    def headline(self) -> str:
        verdict = self.result.verdict
        return sentences.headline(verdict, sentences.glass_of(verdict.form)) if verdict else "No verdict"

    @property
    def explanation(self) -> str:
        """What the verdict rests on, or why there is none."""
        if verdict := self.result.verdict:
            text = sentences.explanation(verdict, sentences.glass_of(verdict.form), self.result.metric_label)
            return text[:1].upper() + text[1:]
        reasons = [
            f"no {side} box {'finished' if side in self.result.sides else 'was in this run'}"
            for side in ("glass", "black")
            if self.score(side) is None
        ]
        return f"A verdict compares a glass box with a black box, and {' and '.join(reasons)}."

    @property
    def recommendation(self) -> str:
        """The sentence that recommends a model, or "" where the result has none."""
        verdict = self.result.verdict
        if not verdict or not (advice := verdict.recommendation):
            return ""
        return f"{advice.sentence} Take {advice.file}." if advice.file else advice.sentence

    @property
    def file_to_take(self) -> str | None:
        """The recommended model's file, or the nearest that is saved."""
        for judged in (self.result.baseline, self.result.verdict):
            if judged and (advice := judged.recommendation):
                return advice.file or (advice.nearest.file if advice.nearest else None)
        return None

    @property
    def besides_baseline(self) -> str:
        """The verdict in brief, for a first screen that opens with the user's own model."""
        baseline, verdict = self.result.baseline, self.result.verdict
        if not baseline or not verdict:
            return ""
        text = f"Leaving your model aside, {self.headline[0].lower()}{self.headline[1:]}. {self.explanation}"
        # One screen gives one recommendation.
        return text if baseline.recommendation else f"{text} {self.recommendation}"

    @property
    def ordinary_finding(self) -> str:
        """The sentence on whether the task's ordinary linear model is enough."""
        if not (gap := self.result.gaps.get("linear")) or gap.gap is None or gap.withheld:
            return ""
        lead = f"{standing(gap.gap, self.digits)} it{standing_interval(gap.low, gap.high, self.digits)}"
        finding = _ORDINARY[gap.outcome] + sentences.mark(gap)
        return f"{self._title('linear')} {finding}: the black box scored {lead}."

    @property
    def champions(self) -> str:
        return sentences.champions(self.result.sides)

    @property
    def cautions(self) -> list[tuple[str, str]]:
        """What nobody should read the verdict without, as (title, text)."""
        verdict, cautions = self.result.verdict, []
        if self.result.defects:
            cautions.append((defects.TITLE, defects.defect_text(self.result.defects)))
        if verdict and verdict.provisional and not verdict.withheld:
            cautions.append(("Provisional.", _PROVISIONAL))
        if self.result.protocol.optimistic:
            cautions.append(("Optimistic scores.", _OPTIMISTIC))
        cautions += [
            (_DECISIONS[check["kind"]], check["message"])
            for check in self.result.checks
            if check["kind"] in _DECISIONS
        ][:_MOST_WARNINGS]
        if leaks := [f"“{check['column']}”" for check in self.result.checks if check["kind"] == "leak"]:
            cautions.append(("Possible leak.", _LEAK.format(some_names(leaks))))
        return cautions + [("Warning.", warning) for warning in self._warnings[:_MOST_WARNINGS]]

    @property
    def more_warnings(self) -> list[str]:
        return self._warnings[_MOST_WARNINGS:]

    @property
    def _warnings(self) -> list[str]:
        """The warnings, less the one that the verdict itself gives."""
        given = self.result.verdict and self.result.verdict.withheld
        return [warning for warning in self.result.warnings if warning != given]

    @property
    def check_topics(self) -> str:
        kinds = dict.fromkeys(check["kind"] for check in self.result.checks)
        plainer = {"natural_repeats": "duplicates by chance"}
        return some_names([plainer.get(kind, kind.replace("_", " ")) for kind in kinds], 5)

    @property
    def readable_score(self) -> float | None:
        return next((model.score for model in self.finished if model.name == READABLE), None)

    @property
    def readable_finding(self) -> str:
        readable, score = self.result.readable, self.readable_score
        assert readable
        text = f"The readable formula has {counted(readable.terms, 'term')}"
        text += f" on {counted(len(readable.columns), 'column')}"
        text += "." if score is None else f" and scores {number(score, self.digits)}."
        if closed := readable.closed:
            if closed.share > 1.005:
                return f"{text} It closes the whole gap between the plain models and the black box."
            if closed.share < 0:
                return f"{text} It closes none of the gap between the plain models and the black box."
            text += (
                f" It closes {percent(closed.share)} of the gap between the plain models and the black box"
            )
            if closed.low is not None:
                text += f" (95% interval {percent(closed.low)} to {percent(closed.high)})"
            text += "."
        return text

    @property
    def readable_origin(self) -> str:
        return origin(self.result.readable) if self.result.readable else ""

    @property
    def form_cost(self) -> str:
        return form_cost(self.result.readable, self.digits) if self.result.readable else ""

    def score(self, side: str) -> float | None:
        return self.result.sides[side].score if side in self.result.sides else None

    def beats(self, score: float | None, side: str) -> bool:
        """Whether a score is better than a side's, by enough to show in the digits given."""
        if score is None or (other := self.score(side)) is None:
            return False
        lead = round(score, self.digits) - round(other, self.digits)
        return lead > 0 if self.result.higher_is_better else lead < 0

    @property
    def ladder(self) -> list[EstimateRow]:
        """The scores from the simplest model to the black box, then the incumbent's if it is comparable."""
        alone, incumbent = self.result.alone, self.result.incumbent
        sides = self.result.sides | alone
        if READABLE in alone:
            # The formula and the glass box, on either side of it, say all that this rung would.
            sides.pop("shaped", None)
        rungs = [
            EstimateRow(
                key,
                side.score,
                side.low,
                side.high,
                "" if key in alone else _champion_names(side),
                self._size(side),
                self._title(key),
            )
            for key in LABELS
            if (side := sides.get(key)) and not side.breaks_directions
        ]
        rungs[:0] = self._own_rungs
        if incumbent and incumbent.metric == self.result.metric and not incumbent.rows_left_out:
            rungs.append(EstimateRow("incumbent", incumbent.score, None, None, incumbent.column))
        return rungs

    @property
    def _own_rungs(self) -> list[EstimateRow]:
        """The baseline and, where it has additions, its extension."""
        own = self.result.baseline
        found = {"baseline": own, "extended": own.extended if own and own.additions else None}
        return [
            EstimateRow(key, it.score, it.score_low, it.score_high, size=_coefficient_count(it))
            for key, it in found.items()
            if it and it.score is not None
        ]

    def _title(self, key: str) -> str:
        """The task's own name for the linear model, fuller names for the lesser sides, and else ""."""
        name = self.result.table.settled_task.ordinary_model
        return name[0].upper() + name[1:] if key == "linear" else _LESSER_SIDES.get(key, "")

    def _size(self, side: SideScore) -> str:
        """The size in words of a side's most frequent champion, or of the saved formula."""
        name = max(side.champions, key=side.champions.__getitem__, default=None)
        if name == READABLE and self.result.readable:
            return counted(self.result.readable.terms, "term")
        if not (size := next((model.size for model in self.result.models if model.name == name), None)):
            return ""
        return "≤ " * size.at_most + counted(size.count, size.unit, "leaves" if size.unit == "leaf" else None)

    @property
    def gaps(self) -> list[EstimateRow]:
        """The black box's lead over the glass box, which is the verdict, and over each other contender."""
        found = self.result.gaps
        gaps = {"glass": self.result.verdict} | {key: found[key] for key in LABELS if key in found} | found
        return [
            EstimateRow(key, gap.gap, gap.low, gap.high, _outcome(gap), title=self._title(key))
            for key, gap in gaps.items()
            if gap and gap.gap is not None and (key != "extended" or len(self._own_rungs) == 2)
        ]

    @property
    def incumbent_finding(self) -> str:
        """The sentence on how each side stands to the incumbent, or "" where there is none."""
        found, digits = self.result.incumbent, self.digits
        leads = [
            f"the {lead.label.lower()} scored {standing(lead.value, digits)} the incumbent"
            + standing_interval(lead.low, lead.high, digits)
            for lead in self.incumbent_gaps
            if lead.value is not None
        ]
        if not found or not leads:
            return ""
        rows = f", on the {counted(found.rows or 0, 'row')} that the incumbent has" * bool(
            found.rows_left_out
        )
        return f"In {metric_label(found.metric)}{rows}, {', and '.join(leads)}."

    @property
    def incumbent_gaps(self) -> list[EstimateRow]:
        """The lead of each side over the incumbent."""
        found = self.result.incumbent
        leads = {"glass": found.against_glass, "black": found.against_black} if found else {}
        return [
            EstimateRow(key, lead.gap, lead.low, lead.high, _standing(lead))
            for key, lead in leads.items()
            if lead
        ]

    @property
    def finished(self) -> list[ModelRow]:
        return [model for model in self.result.models if model.status == "done"]

    @property
    def unfinished(self) -> list[tuple[str, str, list[str]]]:
        """(status, reason, model names), failures first. One reason often covers every pair of a model."""
        names = defaultdict(list)
        for model in sorted(self.result.models, key=lambda model: model.status == "skipped"):
            if model.status != "done":
                names[model.status.replace("_", " "), model.reason or ""].append(model.name)
        return [(status, reason, group) for (status, reason), group in names.items()]

    @staticmethod
    def champion_in(model: ModelRow) -> str:
        """A leaderboard cell: in how many folds a model was champion, or why it could not be."""
        if model.breaks_directions:
            return "barred: not monotone"
        if model.breaks_form:
            return "barred: another form"
        return counted(model.champion_folds, "fold") if model.champion_folds else ""


def metric_label(name: str) -> str:
    return metric.label if (metric := all_metrics().get(name)) else name


def _coefficient_count(found: ScoredFit) -> str:
    count = sum(row.problem != "collinear" for row in found.coefficients)
    return counted(count, "coefficient") if count else ""


def _champion_names(side: SideScore) -> str:
    names = sorted(side.champions, key=lambda name: -side.champions[name])
    if side.score is None:
        return "no model finished"
    return some_names(names, len(names) if len(", ".join(names)) <= 24 else 1)


def _outcome(gap: Gap) -> str:
    return "withheld" if gap.withheld else _OUTCOMES[gap.outcome] + sentences.mark(gap)


def _standing(lead: Lead) -> str:
    if lead.low is not None and lead.low > 0:
        return "ahead"
    return "behind" if lead.high is not None and lead.high < 0 else "cannot tell"
