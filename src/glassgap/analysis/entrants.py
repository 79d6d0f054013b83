"""From stored records to what each model did in each outer fold."""

from dataclasses import dataclass, field

from glassgap.arrays import Floats, Json
from glassgap.protocol.candidates import Pair
from glassgap.protocol.jobs import record_key, tuning_records, winner
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Record, Records, Status


@dataclass(frozen=True, eq=False)
class Fold:
    """One pair on one outer split. `inner_score` is all that a choice between pairs may look at."""

    pair: Pair
    params: Json
    inner_score: float | None
    metrics: dict[str, float | None]
    # For the split's test rows, where they are stored.
    prediction: Floats | None
    # For each inner split's validation rows, where they are stored.
    inner_predictions: list[Floats] = field(default_factory=list)
    details: Json = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Entrant:
    """A pair's whole run. It has a fold for every outer split, or none."""

    pair: Pair
    status: Status
    reason: str | None = None
    folds: list[Fold] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


def entrant(plan: Plan, pair: Pair, records: Records) -> Entrant:
    if pair in plan.skipped:
        return Entrant(pair, "skipped", plan.skipped[pair])
    folds, seen = [], []
    for round_ in plan.rounds:
        tuning = [record for record in tuning_records(plan, round_, pair, records) if record]
        seen += tuning
        if not (won := winner(plan, round_, pair, {record.key: record for record in tuning})):
            continue
        inner = [record.predictions[won.position] for record in tuning if record.predictions is not None]
        for split in round_.scoring:
            if record := records.get(record_key(plan, split, pair, (won.candidate,), True)):
                seen.append(record)
            if record and record.status == "done":
                prediction = None if record.predictions is None else record.predictions[0]
                metrics, details = record.values["metrics"], record.values.get("details", {})
                folds.append(
                    Fold(pair, won.candidate.to_json(), won.score, metrics, prediction, inner, details)
                )
    if len(folds) == len(plan.outer.splits):
        return Entrant(pair, "done", None, folds, seen)
    for record in seen:
        if record.status != "done":
            return Entrant(pair, record.status, record.reason, records=seen)
    return Entrant(pair, "failed", "none of its settings could be fitted on every inner split", records=seen)
