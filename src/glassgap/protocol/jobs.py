"""A plan as jobs: first tune each pair, then fit the settings that won and score them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glassgap.catalog.model import GLASS_SIDES, ROUNDS
from glassgap.catalog.preprocessing import FEWEST_FLAGGED
from glassgap.protocol.candidates import Candidate, Pair
from glassgap.protocol.contest import Round
from glassgap.protocol.identity import content_key
from glassgap.protocol.plan import Plan
from glassgap.protocol.settings import FitSettings
from glassgap.protocol.splits import Split
from glassgap.protocol.work import Job, PairFit, Record, Records, Step

# Scores that differ only by rounding must tie, so that both engines choose alike.
SCORE_DIGITS = 10
# Inner scores on more rows than this are steady enough to be taken as they are.
_NOISY_ROWS = 5_000


@dataclass(frozen=True)
class Winner:
    """The candidate that tuning chose. `score` is its mean inner score, None if nothing needed choosing."""

    candidate: Candidate
    position: int = 0
    score: float | None = None


def steps_of(plan: Plan, first_round: int = 0) -> list[Step]:
    """The plan's steps from `first_round` on: one for each round and group of pairs that share work."""
    groups: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in plan.candidates:
        shares = pair.extractor or (pair.model.side == "plain" and not pair.model.custom)
        own = ("group", pair.model.fit_group) if pair.model.fit_group else ("model", pair.name)
        groups[("extractor", pair.extractor_name) if shares else own].append(pair)
    return [_step(plan, round_, pairs) for round_ in plan.rounds[first_round:] for pairs in groups.values()]


def _step(plan: Plan, round_: Round, pairs: list[Pair]) -> Step:
    """The step that tunes these pairs in one round, and then scores their winners."""
    tuned = {pair: plan.candidates[pair] for pair in pairs if plan.needs_tuning(pair)}
    tuning = [_job(plan, split, tuned, False) for split in round_.tuning] if tuned else []
    later = len(round_.scoring) * sum(_seconds(plan, pair, round_.scoring[0], True, 1) for pair in pairs)
    return Step(list(tuning), partial(_scoring, plan, round_, pairs), later)


def _scoring(plan: Plan, round_: Round, pairs: list[Pair], records: Records) -> list[Step]:
    """The step that fits each pair's winning candidate on the round's outer splits."""
    winners = {pair: winner(plan, round_, pair, records) for pair in pairs}
    chosen = {pair: (won.candidate,) for pair, won in winners.items() if won}
    return [Step([_job(plan, split, chosen, True) for split in round_.scoring])] if chosen else []


def _job(plan: Plan, split: Split, candidates: Mapping[Pair, tuple[Candidate, ...]], final: bool) -> Job:
    """The job that fits these candidates on one split, which is an outer one if `final`."""
    entries = tuple(_entry(plan, split, pair, tried, final) for pair, tried in candidates.items())
    first = entries[0].pair
    kinds = " and ".join(dict.fromkeys(entry.pair.model.side for entry in entries))
    label = first.name if len(entries) == 1 or first.model.fit_group else f"{kinds} models"
    if len(entries) > 1 and first.extractor:
        label += f" + {first.extractor.name}"
    table, metric = plan.dataset.fingerprint, plan.metric.name
    return Job(table, label, split, final, metric, _settings(plan, final), entries)


def _settings(plan: Plan, final: bool) -> FitSettings:
    return plan.settings if final else plan.tuning_settings


def _fitted_rows(plan: Plan, pair: Pair, split: Split, final: bool) -> int:
    return min(len(split.train), _settings(plan, final).row_limit(pair) or len(split.train))


def _keeps_predictions(plan: Plan, split: Split, pair: Pair, final: bool) -> bool:
    """Whether the pair's predictions on this split are stored beside its scores."""
    # The blend is made from the black boxes' predictions, and may be added to a run later.
    if pair.side == "black":
        return True
    if final:
        return plan.keeps_predictions and (split.repeat == 0 or plan.preset.measures_noise)
    return plan.preset.measures_noise and pair.side in GLASS_SIDES and len(split.test) <= _NOISY_ROWS


def record_key(plan: Plan, split: Split, pair: Pair, candidates: tuple[Candidate, ...], final: bool) -> str:
    """The key of a pair's record on one split: a hash of everything that can change the fit or its scores."""
    roles = plan.dataset.by_row.keys()
    joins_copies = plan.design.ties_copies and "repeats" in roles and bool(roles & {"group", "time"})
    return content_key(
        plan.dataset.fingerprint,
        split.name,
        split.hash,
        pair,
        [(candidate.model, candidate.extractor) for candidate in candidates],
        final,
        plan.metric.name,
        # Only this pair's own limit, so that changing another model's keeps its stored fits.
        replace(_settings(plan, final), fit_rows={}),
        _fitted_rows(plan, pair, split, final),
        _keeps_predictions(plan, split, pair, final),
        # The first revision adds nothing, so that the keys of stored runs stay.
        *range(1, plan.dataset.task.scoring_revision),
        # Copies that are tied across groups or times change a model's own inner splits, which no hash covers.
        *(["copies tied"] if joins_copies else []),
        *([FEWEST_FLAGGED] if plan.has_flags else []),
    )


def _entry(plan: Plan, split: Split, pair: Pair, candidates: tuple[Candidate, ...], final: bool) -> PairFit:
    """One pair's part of a job, with its key and its estimated time and memory."""
    shape = plan.shape(_fitted_rows(plan, pair, split, final))
    memory = 32 * shape.cells + 16 * len(split.test) * shape.width + pair.model.memory(shape)
    if pair.extractor:
        memory += pair.extractor.memory(shape, plan.settings.landmarks)
    return PairFit(
        record_key(plan, split, pair, candidates, final),
        pair,
        candidates,
        _keeps_predictions(plan, split, pair, final),
        _seconds(plan, pair, split, final, len(candidates)),
        memory,
    )


def _seconds(plan: Plan, pair: Pair, split: Split, final: bool, fits: int) -> float:
    """A rough time for this many fits of the pair on the split."""
    shape = plan.shape(_fitted_rows(plan, pair, split, final))
    if not pair.extractor:
        return fits * pair.model.seconds(shape)
    sharers = sum(other.extractor is pair.extractor for other in plan.candidates)
    extracting = min(fits, 2) * pair.extractor.seconds(shape, _settings(plan, final).landmarks) / sharers
    return extracting + fits * pair.model.seconds(replace(shape, width=48))


def tuning_records(plan: Plan, round_: Round, pair: Pair, records: Records) -> list[Record | None]:
    """The pair's record for each of the round's inner splits, or None where one is not stored."""
    splits = round_.tuning if plan.needs_tuning(pair) else []
    return [records.get(record_key(plan, split, pair, plan.candidates[pair], False)) for split in splits]


def winner(plan: Plan, round_: Round, pair: Pair, records: Records) -> Winner | None:
    """The pair's candidate with the best mean score on the round's inner splits.

    It is None where tuning did not finish, or where no candidate could be fitted on every inner split.
    """
    found, candidates = tuning_records(plan, round_, pair, records), plan.candidates[pair]
    done = [record for record in found if record and record.status == "done"]
    if len(done) < len(found):
        return None
    if not done:
        return Winner(candidates[0])
    scores = np.array([record.values["scores"] for record in done], dtype=float)
    # A split whose rows define no score, such as one with a constant target, chooses nothing.
    scores = scores[~np.isnan(scores).all(axis=1)]
    means = scores.mean(axis=0).round(SCORE_DIGITS) if len(scores) else np.zeros(len(candidates))
    if np.isnan(means).all():
        return None
    position = int(np.nanargmax(plan.metric.sign * means))
    candidate = candidates[position]
    if rounds := [count for record in done if (count := record.values["rounds"][position])]:
        candidate = replace(candidate, model=candidate.model | {ROUNDS: _refit_rounds(rounds, round_)})
    return Winner(candidate, position, float(means[position]))


def _refit_rounds(stopped_at: list[int], round_: Round) -> int:
    """Boosting rounds for the outer fit: early stopping's mean, raised a little for the extra rows."""
    growth = len(round_.scoring[0].train) / np.mean([len(split.train) for split in round_.tuning])
    return max(10, round(float(np.mean(stopped_at) * min(growth**0.4, 2.5))))
