"""What someone who was not there needs in order to repeat a run."""

from glassgap.core.section import Section
from glassgap.core.types import Json


class Jobs(Section):
    """The units of work of one invocation."""

    computed: int
    reused: int


class Provenance(Section):
    data_hash: str
    seed: int
    versions: dict[str, str]
    # None for a call from Python.
    command: str | None
    options: Json


class SplitEntry(Section):
    fold: int
    train_rows: int
    test_rows: int
    hash: str
    # The first and last time of the test rows.
    period: tuple[str, str] | None = None


class Manifest(Provenance):
    splits: list[SplitEntry]
    search_spaces: dict[str, dict[str, str]]
    candidates: dict[str, list[Json]]
    engine: str
    created: str
