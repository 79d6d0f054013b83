"""What a comparison found, in the words and rows that the page, the notebook and the terminal share."""

import math
from collections import defaultdict
from dataclasses import dataclass

from glassgap.arrays import Json
from glassgap.catalog.metrics import METRICS
from glassgap.catalog.shaped import READABLE
from glassgap.report.wording import model_name, number, percent, plural, some_names

HEADLINES = {
    "black_box_better": "The black box is better",
    "glass_box_enough": "The glass box is enough",
    "inconclusive": "The data cannot tell",
}
LABELS = {
    "plain": "Plain",
    "extracted": "Extracted",
    "shaped": "Shaped",
    "readable": "Readable formula",
    "glass": "Glass box",
    "black": "Black box",
    "incumbent": "Incumbent",
}
_MOST_WARNINGS = 5
_LADDER = ("plain", "extracted", "shaped", "glass", "black")
_OUTCOMES = {
    "black_box_better": "black box better",
    "glass_box_enough": "enough",
    "inconclusive": "cannot tell",
}
_TASKS = {"binary": "two classes", "multiclass": "{} classes", "regression": "regression"}
_ROLES = {
    "time": "tested on later “{}”",
    "group": "grouped by “{}”",
    "test_column": "split by “{}”",
    "weight": "weighted by “{}”",
}


@dataclass(frozen=True)
class Estimate:
    """A score or a gap, as one row of a chart or table."""

    key: str
    label: str
    value: float | None
    low: float | None
    high: float | None
    remark: str = ""


@dataclass(frozen=True)
class Summary:
    """A reading of `result.json` in which any section may be null or absent."""

    result: Json

    def section(self, name: str) -> Json:
        return self.result.get(name) or {}

    @property
    def title(self) -> str:
        table = self.result["table"]
        return f"Predicting “{table['target']}” in {table['name']}"

    @property
    def facts(self) -> list[str]:
        table, protocol = self.result["table"], self.section("protocol")
        rows = plural(table["rows"], "row")
        if (table.get("rows_available") or 0) > table["rows"]:
            rows += f" sampled from {table['rows_available']:,}"
        task = _TASKS[table["task"]].format(len(table["classes"]))
        if table["positive"] is not None:
            task = f"positive class “{table['positive']}” ({plural(table['class_counts'][1], 'row')})"
        preset = [f"{protocol['preset']} preset"] if protocol else []
        options = self.section("manifest").get("options") or {}
        roles = [words.format(options[role]) for role, words in _ROLES.items() if options.get(role)]
        return [rows, plural(table["features"], "feature"), task, *roles, *preset]

    @property
    def metric(self) -> str:
        direction = "higher" if self.result["higher_is_better"] else "lower"
        return f"{self.result['metric_label']}, {direction} is better"

    @property
    def one_split(self) -> bool:
        protocol = self.section("protocol")
        return protocol.get("folds") == protocol.get("repeats") == 1

    @property
    def digits(self) -> int:
        """Decimals for scores and gaps: a loss may be in dollars or in millionths."""
        digits = 3
        losses = [model["score"] for model in self.finished if model["score"]]
        if losses and not self.result["higher_is_better"]:
            size = math.floor(math.log10(abs(min(losses))))
            digits = 3 - size if size >= 0 else 2 - size
        if margin := self.section("verdict").get("margin"):
            digits = max(digits, 1 - math.floor(math.log10(abs(margin))))
        return min(max(digits, 0), 8)

    @property
    def headline(self) -> str:
        verdict = self.section("verdict")
        if not verdict or verdict.get("withheld"):
            return "No verdict"
        return HEADLINES[verdict["outcome"]] + (" (provisional)" if verdict.get("provisional") else "")

    @property
    def explanation(self) -> str:
        """The verdict's sentence without the words of the headline, or why there is no verdict."""
        if verdict := self.section("verdict"):
            sentence = str(verdict["sentence"])
            if sentence.startswith((f"{self.headline}:", f"{self.headline}.")):
                sentence = sentence[len(self.headline) + 1 :].lstrip()
                return sentence[:1].upper() + sentence[1:]
            return sentence
        sides = self.section("sides")
        unscored = [side for side in ("glass", "black") if (sides.get(side) or {}).get("score") is None]
        reasons = [f"no {side} box {'finished' if side in sides else 'was in this run'}" for side in unscored]
        reason = " and ".join(reasons) or "none was made"
        return f"A verdict compares a glass box with a black box, and {reason}."

    @property
    def cautions(self) -> list[tuple[str, str]]:
        """What nobody should read the verdict without, as (title, text)."""
        verdict, cautions = self.section("verdict"), []
        if verdict.get("withheld") and verdict["withheld"] not in verdict["sentence"]:
            cautions.append(("Verdict withheld.", verdict["withheld"]))
        if verdict.get("provisional") and not verdict.get("withheld"):
            text = "This preset's black boxes are weaker. Run the standard preset for a verdict to rely on."
            cautions.append(("Provisional.", text))
        if self.section("protocol").get("optimistic") or verdict.get("optimistic"):
            cautions.append(
                (
                    "Optimistic scores.",
                    "This preset tunes the models on the rows that also score them, to follow a published "
                    "study. Use the standard preset for a verdict to rely on.",
                )
            )
        if leaks := [f"“{check['column']}”" for check in self.checks if check["kind"] == "leak"]:
            text = "If that is known only after the outcome, drop it: every score here is too good."
            cautions.append(
                ("Possible leak.", f"The target is nearly given away by {some_names(leaks)}. {text}")
            )
        return cautions + [("Warning.", warning) for warning in self.warnings[:_MOST_WARNINGS]]

    @property
    def warnings(self) -> list[str]:
        """The gravest first, less the one that the verdict's sentence gives."""
        return [w for w in self.result.get("warnings") or [] if w != self.section("verdict").get("withheld")]

    @property
    def more_warnings(self) -> list[str]:
        return self.warnings[_MOST_WARNINGS:]

    @property
    def checks(self) -> list[Json]:
        return self.result.get("checks") or []

    @property
    def check_topics(self) -> str:
        return some_names(list(dict.fromkeys(check["kind"].replace("_", " ") for check in self.checks)), 5)

    @property
    def readable_score(self) -> float | None:
        return next((model["score"] for model in self.finished if model["name"] == READABLE), None)

    @property
    def readable_finding(self) -> str:
        readable = self.section("readable")
        text = f"The readable formula has {plural(readable['terms'], 'term')}"
        text += f" on {plural(len(readable['columns']), 'column')}"
        text += (
            "." if self.readable_score is None else f" and scores {number(self.readable_score, self.digits)}."
        )
        if closed := readable["closed"]:
            text += f" It closes {percent(closed['share'])} of the gap from plain to black"
            if closed["low"] is not None:
                text += f" (95% interval {percent(closed['low'])} to {percent(closed['high'])})"
            text += ", so it is ahead of the black box on these rows." if closed["share"] > 1.005 else "."
        return text

    def beats(self, score: float | None, side: str) -> bool:
        """Whether a score is better than a side's, by enough to show in the digits given."""
        other = (self.section("sides").get(side) or {}).get("score")
        if score is None or other is None:
            return False
        lead = round(score, self.digits) - round(other, self.digits)
        return bool(lead > 0 if self.result["higher_is_better"] else lead < 0)

    @property
    def ladder(self) -> list[Estimate]:
        """Each side's score from the simplest to the black box, then the incumbent's if it is comparable."""
        sides, incumbent = self.section("sides"), self.section("incumbent")
        rungs = [
            Estimate(key, LABELS[key], side["score"], side.get("low"), side.get("high"), _champions(side))
            for key in _LADDER
            if (side := sides.get(key)) and not side.get("breaks_directions")
        ]
        if incumbent and incumbent["metric"] == self.result["metric"]:
            score = incumbent["score"]
            rungs.append(Estimate("incumbent", LABELS["incumbent"], score, None, None, incumbent["column"]))
        return rungs

    @property
    def gaps(self) -> list[Estimate]:
        """The black box's lead over the glass box, which is the verdict, and over each part of the ladder."""
        gaps = {"glass": self.section("verdict"), **self.section("gaps")}
        return [
            Estimate(key, LABELS[key], gap["gap"], gap["low"], gap["high"], _outcome(gap))
            for key in ("glass", "plain", "extracted", "shaped", "readable")
            if (gap := gaps.get(key)) and gap["gap"] is not None
        ]

    @property
    def incumbent_gaps(self) -> list[Estimate]:
        """The lead of each side over the incumbent."""
        return [
            Estimate(key, LABELS[key], gap["gap"], gap["low"], gap["high"], _against_incumbent(gap))
            for key in ("glass", "black")
            if (gap := self.section("incumbent").get(f"against_{key}"))
        ]

    @property
    def models(self) -> list[Json]:
        return [
            {**model, "name": model_name(model["model"], model["extractor"]), "champion": _champion(model)}
            for model in self.result.get("models") or []
        ]

    @property
    def finished(self) -> list[Json]:
        return [model for model in self.models if model["status"] == "done"]

    @property
    def unfinished(self) -> list[tuple[str, str, list[str]]]:
        """(status, reason, model names), failures first. One reason often covers every pair of a model."""
        names = defaultdict(list)
        for model in sorted(self.models, key=lambda model: model["status"] == "skipped"):
            if model["status"] != "done":
                names[model["status"].replace("_", " "), model["reason"] or ""].append(model["name"])
        return [(status, reason, group) for (status, reason), group in names.items()]


def metric_label(name: str) -> str:
    return METRICS[name].label if name in METRICS else name


def _champion(model: Json) -> str:
    if model.get("breaks_directions"):
        return "barred: not monotone"
    return plural(model["champion_folds"], "fold") if model["champion_folds"] else ""


def _champions(side: Json) -> str:
    folds = side.get("champions") or {}
    names = sorted(folds, key=lambda name: -folds[name])
    if side["score"] is None:
        return "no model finished"
    return some_names(names, len(names) if len(", ".join(names)) <= 24 else 1)


def _outcome(gap: Json) -> str:
    if gap.get("withheld"):
        return "withheld"
    return _OUTCOMES[gap["outcome"]] + (" (provisional)" if gap.get("provisional") else "")


def _against_incumbent(gap: Json) -> str:
    if gap["low"] is not None and gap["low"] > 0:
        return "ahead"
    if gap["high"] is not None and gap["high"] < 0:
        return "behind"
    return "cannot tell"
