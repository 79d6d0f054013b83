"""What a user can say about how a run is carried out. None of it changes a result."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from glassgap.core.errors import InputError
from glassgap.core.options import OptionSet, check_names, check_whole_number, option


@dataclass(frozen=True)
class RunOptions(OptionSet):
    panel = "How it runs"

    jobs: int | None = option(None, "Worker processes (default: all cores).")
    engine: str = option("shared", "shared, or reference for one pipeline per candidate.")
    fit_timeout: float = option(600.0, "Kill a fit that takes longer.", "SECONDS")
    # From Python, also a `distributed.Client`.
    scheduler: Any = option(None, "Run on this Dask scheduler.", "ADDRESS")
    quiet: bool = option(False, "Show no progress.")

    def __post_init__(self) -> None:
        from glassgap.engines.evaluate import ENGINES

        check_names("engine", [self.engine], ENGINES)
        if self.jobs != -1:
            check_whole_number("jobs", self.jobs, 1)
        if not (isinstance(self.fit_timeout, Real) and 0 < self.fit_timeout < math.inf):
            raise InputError(f"--fit-timeout cannot be {self.fit_timeout!r}. Give seconds, more than 0.")

    @property
    def workers(self) -> int:
        # joblib's count respects a container's limits.
        from joblib import cpu_count

        return int(cpu_count() if self.jobs in (None, -1) else self.jobs or 1)
