"""The sentences that are stored with curves and slices: how they were made, and what to beware of."""

from collections.abc import Iterable, Iterator, Mapping

from glassgap.analysis.dependence.fits import Refit
from glassgap.analysis.dependence.importance import Importance
from glassgap.analysis.dependence.summary import DRAWN_COLUMNS
from glassgap.analysis.slices.confirm import GROUPS_NEEDED, ROWS_NEEDED, Slices, Units
from glassgap.catalog.baseline import BASELINE
from glassgap.catalog.shaped import READABLE
from glassgap.core.wording import counted
from glassgap.report.wording import some_names
from glassgap.results.dependence import Dependence, Extrapolation, Feature, UntunedModel
from glassgap.results.slices import SliceSearch
from glassgap.tasks.task import Task

_NOTABLE_IMPORTANCE = 0.02
_UNITS = {
    "rows": "",
    "groups": " Each group stayed in one half, and counted as one observation.",
    "blocks of time": " The halves were made of {} blocks of time, each counted as one observation.",
    "few times": " There are too few distinct times to split by, so a slice may not hold in other periods.",
}


def out_of_bag(task: Task) -> str:
    """The sentence on importances that come from a forest's out-of-bag rows."""
    change = "fall in accuracy" if task.has_classes else "rise in squared error"
    return f"Importance is each tree's {change} on its out-of-bag rows when a column is permuted, unscaled."


def held_out(task: Task, rows: list[int], of_folds: int) -> str:
    """The sentence on importances that come from test rows, whose number in each fold is in `rows`."""
    which = ("" if len(rows) == of_folds else f"{len(rows)} of the ") + counted(of_folds, "outer fold")
    return (
        f"{_permutation_opening(task)} {sum(rows):,} test rows of {which}. "
        "Each fold has its own fit, which never saw those rows."
    )


def given_rows(task: Task, used: int, given: int) -> str:
    """The sentence on importances that come from the rows that the user gave."""
    sample = f"a random {used:,} of " if used < given else ""
    return (
        f"{_permutation_opening(task)} {sample}the {given:,} rows given. "
        "If it was trained on them, this overstates the columns that it overfits."
    )


def _permutation_opening(task: Task) -> str:
    return f"Importance is the rise in the black box's {task.loss_name} when a column is permuted, on"


def sampled(rows: int, available: int) -> list[str]:
    note = f"Everything here rests on a random sample of {rows:,} of the table's {available:,} rows."
    return [note] if rows < available else []


def champions(models: Mapping[str, str], single: str, champion_blends: bool, development_rows: bool) -> str:
    """The sentences on whose curves a comparison has. `single` is the black box that gave the importances."""
    alone = " on the development rows alone" if development_rows else ""
    text = (
        f"The curves are those of {role_in_words(models, 'black')} and {role_in_words(models, 'glass')}, "
        f"refitted{alone} with the settings that tuning chose most often."
    )
    if models["black"] != single:
        return f"{text} The importances and interactions are those of one member of the blend, {single}."
    return text + f" The black champion is a blend, for which {single} stands in here." * champion_blends


def disagreement(glass: str | None) -> str:
    """The sentence on whose predictions disagree. `glass` names a model that stands in for the champion."""
    pair = f"{glass} and the black champion" if glass else "the two champions"
    return f"Disagreement is between {pair} of each fold."


def role_in_words(models: Mapping[str, str], role: str) -> str:
    """The black or glass model of a pair, such as "the black box (xgboost)"."""
    name = models[role]
    return {READABLE: "the readable formula", BASELINE: "your model"}.get(name, f"the {role} box ({name})")


def no_curves(reason: str | None) -> str:
    return f"The partial dependence curves could not be computed: {reason}."


def with_notes(found: Dependence, importance: Importance, fits: Iterable[Refit] = ()) -> Dependence:
    notes, warnings = [importance.statement, *_notes(found, importance)], list(_warnings(found.features))
    for fit in fits:
        name, rows = fit.fitted.model.name, len(fit.fitted.part.rows)
        if rows < found.rows:
            notes.append(f"For this analysis, {name} was fitted on at most {rows:,} sampled rows.")
        if fit.trouble:
            warnings.append(f"{name} did not converge, so its curves may be unstable ({fit.trouble}).")
    return found.replace(notes=notes, warnings=warnings)


def _notes(found: Dependence, importance: Importance) -> Iterator[str]:
    if found.rows_averaged < found.rows:
        yield (
            f"Each curve averages over a sample of {found.rows_averaged:,} of the {found.rows:,} rows, "
            "chosen to match both models' mean predictions. The grid and its weights come from all rows."
        )
    if not (importance.raw > 0).any():
        yield "No column has a positive importance, so all columns count the same in delta."
    if untraced := sum(entry.curves is None for entry in found.features):
        yield f"{untraced:,} columns have no importance, add nothing to delta, and were given no curve."
    for entry in found.features:
        if entry.pooled_levels:
            yield f"In {entry.name}, one level stands for the {entry.pooled_levels:,} rarest."


def correlation(tie: Extrapolation) -> str:
    return f"{tie.correlation:.2f} with {tie.partner or 'the other columns together'}"


def _warnings(features: list[Feature]) -> Iterator[str]:
    notable = [
        entry
        for rank, entry in enumerate(features)
        if entry.importance >= _NOTABLE_IMPORTANCE or (rank < DRAWN_COLUMNS and entry.importance > 0)
    ]
    if tied := [f"{own.name} ({correlation(own.extrapolation)})" for own in notable if own.extrapolation]:
        yield (
            f"Correlated columns make these curves extrapolate: {some_names(tied, 5)}. Moving such a column "
            "alone makes rows unlike any in the table, so the models can differ there and still agree on "
            "real rows."
        )
    if skewed := [entry.name for entry in notable if _is_crowded(entry)]:
        yield (
            f"Over 90% of the values of {some_names(skewed, 5)} are nearest to one grid point, so delta says "
            "little about how the models differ among them."
        )


def _is_crowded(entry: Feature) -> bool:
    """Whether a column with many values has nearly all of them at one point of the even grid."""
    present = entry.weights[:-1] if entry.grid[-1] is None else entry.weights
    return entry.detail is not None and len(entry.detail.grid) >= 5 and max(present) > 0.9 * sum(present)


def slice_search(slices: Slices, units: Units) -> SliceSearch:
    tried, held, others = slices.tried, len(slices.found), f"{slices.confirming_rows:,}"
    if not slices.searching_rows:
        needs = f"{ROWS_NEEDED} scored rows in {GROUPS_NEEDED} independent groups"
        return SliceSearch(searched=False, note=f"Slices were not sought: that takes at least {needs}.")
    note = f"A search of {slices.searching_rows:,} scored rows "
    if tried:
        note += f"proposed {counted(tried, 'rule')}, and {held or 'none'} held on {others} other rows."
    else:
        note += f"found no rule worth testing on the other {others}."
    if held:
        note += " Gaps come from those other rows alone, and intervals allow for the number of rules tested."
    note += _UNITS[units.kind].format(units.blocks)
    return SliceSearch(searched=True, tried=tried, confirmed=held, note=note)


def no_slices(reason: str | None) -> SliceSearch:
    return SliceSearch(searched=False, note=f"The search for slices did not finish: {reason}.")


def untuned_statements(models: list[UntunedModel], folds: int, rows: int, available: int) -> Iterator[str]:
    yield from (f"{note} --max-rows sets its size." for note in sampled(rows, available))
    advice = "Neither model is tuned, so for a verdict run `glassgap compare`."
    yield f"Scores are means over {folds} folds. {advice}"
    for entry in models:
        if settings := ", ".join(f"{name} = {value}" for name, value in entry.params.items()):
            yield f"{entry.model} has {settings}."


def untuned_warnings(models: list[UntunedModel], folds: int) -> Iterator[str]:
    for entry in models:
        if (entry.side == "black") != (entry.role == "black"):
            yield f"--{entry.role} names {entry.model}, which is not a {entry.role} box."
        if entry.unconverged_folds:
            yield f"{entry.model} did not converge in {entry.unconverged_folds} of {folds} folds."
