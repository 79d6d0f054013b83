"""Assemble every analysis that a set of scores allows, and say what it does not allow."""

from collections.abc import Mapping

import pandas as pd

from glassgap.analysis.study import traits
from glassgap.analysis.study.medals import medal_share, medal_tables
from glassgap.analysis.study.normalize import before_and_after, normalize, normalized_means
from glassgap.analysis.study.pairs import Pairings
from glassgap.analysis.study.ranks import rank_analysis
from glassgap.analysis.study.scores import ENTRANT, Scale, known_scales, table_means
from glassgap.analysis.study.sides import SIDES, hindsight_sides, side_contrasts, side_means
from glassgap.arrays import TASKS, Json, Task
from glassgap.catalog.metrics import DEFAULT_METRIC
from glassgap.errors import InputError, did_you_mean
from glassgap.protocol.other_options import SummaryOptions
from glassgap.tables.wording import listed

_COURONNE_METRICS = ("accuracy", "auc", "brier")


def summarize_scores(
    scores: pd.DataFrame,
    tables: pd.DataFrame | None,
    choices: SummaryOptions,
    nested_sides: Mapping[str, Json] | None = None,
) -> Json:
    """The analytic part of a study's `result.json`.

    `scores` and `tables` have the columns of `scores.csv` and `tables.csv`. `nested_sides` gives, for
    each table, each side's scores by metric when its champions were chosen inside the training rows.
    """
    scales, warnings = _scales(scores, choices)
    # Sorted, so that the order of the rows cannot move a bootstrap.
    scores = scores[scores["metric"].isin(scales)].sort_values(
        ["dataset", *ENTRANT, "fold"], ignore_index=True
    )
    means = table_means(scores)
    lists: dict[str, list[Json]] = {
        name: [] for name in ("tasks", "medals", "normalized", "sides", "contrasts")
    }
    for task in TASKS:
        if len(own := scores[scores["task"] == task]):
            scale, notes = _task_scale(own, task, scales, choices)
            own_means = means[(means["task"] == task) & (means["metric"] == scale.name)]
            parts = _summarize_task(own[own["metric"] == scale.name], own_means, scale, choices.seed)
            parts |= _compare_sides(own_means, nested_sides or {}, scale, choices.seed)
            warnings += notes
            for name, rows in parts.items():
                lists[name] += [{"task": task, "metric": scale.name} | row for row in rows]

    pairings = Pairings(means)
    pairs = pairings.summaries(scales, choices.seed)
    pair = pairings.focus(pairs, choices.pair)
    focus_scales = _focus_scales(scales, [task["metric"] for task in lists["tasks"]])
    return {
        "metrics": {
            name: {
                "label": s.label,
                "higher_is_better": s.higher_is_better,
                "in_target_units": s.in_target_units,
            }
            for name, s in scales.items()
        },
        **lists,
        "pairs": pairs,
        "focus": _focus(pairings, pair, tables, focus_scales, choices.seed) if pair else None,
        "warnings": warnings + _uneven_folds(scores),
    }


def _scales(scores: pd.DataFrame, choices: SummaryOptions) -> tuple[dict[str, Scale], list[str]]:
    recorded = sorted(scores["metric"].unique())
    scales = known_scales()
    for name in (*choices.metrics, *choices.directions):
        if name not in recorded:
            raise InputError(f"The scores hold no metric {name!r}. {did_you_mean(name, recorded)}")
    for name, higher in choices.directions.items():
        if scales.setdefault(name, Scale(name, name, higher)).higher_is_better != higher:
            raise InputError(f"{name!r} is better the other way round. Leave it out of --direction.")
    unknown = [name for name in recorded if name not in scales]
    if not unknown:
        return {name: scale for name, scale in scales.items() if name in recorded}, []
    needed = [name for name in choices.metrics if name in unknown] or unknown
    message = (
        f"glassgap cannot tell whether higher or lower is better for {listed(needed)}. "
        f"Say so with --direction {needed[0]}:+ or --direction {needed[0]}:-"
    )
    if unknown == recorded or needed is not unknown:
        raise InputError(f"{message}, or use a metric it knows: {', '.join(known_scales())}.")
    return {name: scale for name, scale in scales.items() if name in recorded}, [f"Left out: {message}"]


def _task_scale(
    scores: pd.DataFrame, task: Task, scales: dict[str, Scale], choices: SummaryOptions
) -> tuple[Scale, list[str]]:
    coverage = scores.groupby("metric")["dataset"].nunique()
    widest = [name for name in (DEFAULT_METRIC[task], *scales) if coverage.get(name) == coverage.max()]
    name = next((name for name in choices.metrics if name in coverage), widest[0])
    notes = []
    if choices.metrics and name not in choices.metrics:
        notes.append(f"The {task} tables have no {choices.metrics[0]}, so they are ranked on {name}.")
    if lacking := sorted(set(scores["dataset"]) - set(scores.loc[scores["metric"] == name, "dataset"])):
        notes.append(f"Left out of the {task} rankings, for want of {name}: {listed(lacking)}.")
    return scales[name], notes


def _summarize_task(
    scores: pd.DataFrame, means: pd.DataFrame, scale: Scale, seed: int
) -> dict[str, list[Json]]:
    medals = medal_tables(means, scale)
    overview: Json = {
        "datasets": means["dataset"].nunique(),
        "entrants": means.groupby(ENTRANT).ngroups,
        "black_entrants": means[means["side"] == "black"].groupby(ENTRANT).ngroups,
        "medal_share": medal_share(medals),
        "ranks": rank_analysis(means, scale),
        "normalization": None,
    }
    normalized = []
    if scale.normalisable:
        steps = normalize(scores)
        normalized = normalized_means(steps.folds, seed)
        overview["normalization"] = {
            "dropped": steps.dropped,
            "floored": steps.floored,
            "percentiles": steps.percentiles,
            "left_out": steps.left_out,
            "example": before_and_after(steps.folds, normalized),
        }
        overview["notes"] = [
            f"{name} is left out of the normalised scores: "
            + (
                "its 95th percentile is not positive."
                if name in steps.percentiles
                else "every median is −0.5 or less."
            )
            for name in steps.left_out
        ]
    else:
        overview["notes"] = [
            f"{scale.label} is not normalised: that needs a score known to rise to 1 for a perfect model."
        ]
    return {"tasks": [overview], "medals": medals, "normalized": normalized}


def _compare_sides(
    means: pd.DataFrame, nested_sides: Mapping[str, Json], scale: Scale, seed: int
) -> dict[str, list[Json]]:
    nested = {
        name: {side: metrics.get(scale.name) for side, metrics in nested_sides[name].items()}
        for name in means["dataset"].unique()
        if name in nested_sides
    }
    by_selection = {
        "nested": pd.DataFrame(list(nested.values()), columns=SIDES, dtype=float).dropna(axis=1, how="all"),
        "hindsight": hindsight_sides(means, scale),
    }
    found: dict[str, list[Json]] = {"sides": [], "contrasts": []}
    if not scale.in_target_units:
        for selection, sides in by_selection.items():
            found["sides"] += [{"selection": selection} | row for row in side_means(sides)]
            found["contrasts"] += [
                {"selection": selection} | row for row in side_contrasts(sides, scale, seed)
            ]
    return found


def _focus_scales(scales: dict[str, Scale], ranked_on: list[str]) -> list[Scale]:
    names = dict.fromkeys([*_COURONNE_METRICS, *ranked_on])
    if "auc" in scales:
        names.pop("somers_d", None)  # It is the same measure, stretched.
    return [scales[name] for name in names if name in scales and not scales[name].in_target_units]


def _focus(
    pairings: Pairings, pair: tuple[str, str], tables: pd.DataFrame | None, scales: list[Scale], seed: int
) -> Json:
    found: Json = {"black": pair[0], "glass": pair[1], "metric": None, "notes": []}
    found |= {"subgroups": [], "correlations": [], "points": [], "cases": []}
    if tables is None:
        return found | {"notes": ["Subgroups and the scatter against delta need --tables."]}
    for scale in scales:
        points = traits.with_traits(pairings.differences(*pair, scale.name), tables)
        found["subgroups"] += traits.subgroups(points, scale, seed)
        found["correlations"] += traits.correlations(points, scale)
        if len(points) and found["metric"] is None:
            found |= {
                "metric": scale.name,
                "points": points.reset_index().to_dict("records"),
                "cases": traits.extreme_cases(points),
                "notes": _delta_notes(points),
            }
    if found["metric"] is None:
        found["notes"] = ["Subgroups need a metric that is not in the target's units."]
    return found


def _delta_notes(points: pd.DataFrame) -> list[str]:
    lacking = points.index[points["delta"].isna()].tolist()
    known = len(points) - len(lacking)
    notes = [f"Not in the scatter, for want of a delta: {listed(lacking)}."] if lacking else []
    if known < traits.MIN_FOR_CASES:
        notes.append(f"Extreme cases need {traits.MIN_FOR_CASES} tables with a delta; this has {known}.")
    return notes


def _uneven_folds(scores: pd.DataFrame) -> list[str]:
    own = scores.groupby(["dataset", "metric", *ENTRANT])["fold"].size()
    every = scores.groupby(["dataset", "metric"])["fold"].nunique()
    short = own.groupby(["dataset", "metric"]).min() < every
    tables = sorted({name for name, _ in short.index[short]})
    if not tables:
        return []
    return [
        f"The models were not all scored on the same folds of {listed(tables)}. "
        "Each mean uses the folds it has."
    ]
