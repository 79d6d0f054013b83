"""What a user can say about how a run is carried out. None of it changes a result."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from joblib import cpu_count

from glassgap.engines.evaluate import ENGINES
from glassgap.errors import InputError, did_you_mean
from glassgap.protocol.options import check_whole_number


@dataclass(frozen=True)
class Running:
    jobs: int | None = None
    engine: str = "shared"
    fit_timeout: float = 600.0
    # An address, or a `distributed.Client`.
    scheduler: Any = None
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.jobs != -1:
            check_whole_number("jobs", self.jobs, 1)
        if self.engine not in ENGINES:
            raise InputError(f"There is no engine {self.engine!r}. {did_you_mean(str(self.engine), ENGINES)}")
        if not (isinstance(self.fit_timeout, Real) and 0 < self.fit_timeout < math.inf):
            raise InputError(f"--fit-timeout cannot be {self.fit_timeout!r}. Give seconds, more than 0.")

    @property
    def workers(self) -> int:
        # joblib's count respects a container's limits.
        return int(cpu_count() if self.jobs in (None, -1) else self.jobs or 1)
