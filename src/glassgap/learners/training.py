"""What a model is told about its fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from glassgap.core.options import Form
from glassgap.core.types import Ints
from glassgap.tasks.task import Task

Effort = Literal["quick", "full"]


@dataclass(frozen=True)
class Training:
    """What a model is told of its training rows. `classes` are those present, and targets index them."""

    task: Task
    classes: tuple[str, ...]
    rows: int
    seed: int
    # Splits of these rows, as positions, that keep to the run's groups and time order.
    splits: Callable[[int], list[tuple[Ints, Ints]]]
    numeric: tuple[str, ...] = ()
    native_categoricals: int = 0
    monotone: dict[str, int] = field(default_factory=dict)
    max_terms: int = 30
    effort: Effort = "full"
    # Whether an outer fold will ask for the model's details.
    final: bool = False
    # The direction that each column of the model's input must hold, or 0. None where all are free.
    signs: Ints | None = None
    # Rows with the same code are not independent.
    units: Ints | None = None
    form: Form = "free"
    special: Mapping[str, tuple[float | str, ...]] = field(default_factory=dict)
    require: tuple[str, ...] = ()
    # Each row's group, where the user named a column of them.
    groups: Ints | None = None
    # Where targets are rates: how many rows tell as much as one event does.
    rows_per_event: float | None = None
    # What one model's fit leaves for another's on the same rows.
    shared: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def regression(self) -> bool:
        return not self.task.has_classes
