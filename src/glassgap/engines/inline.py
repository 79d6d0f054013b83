"""Run steps in this process, with no store and no time limit: for simulations, benchmarks and tests."""

from collections.abc import Iterable

from glassgap.engines.evaluate import evaluate
from glassgap.protocol.work import Record, Step
from glassgap.tables.dataset import Dataset


def run_inline(dataset: Dataset, steps: Iterable[Step], engine: str = "shared") -> dict[str, Record]:
    records: dict[str, Record] = {}
    waiting = list(steps)
    while waiting:
        step = waiting.pop()
        for work in step.works:
            records |= {record.key: record for record in evaluate(work, dataset, engine)}
        waiting += step.then(records) if step.then else []
    return records
