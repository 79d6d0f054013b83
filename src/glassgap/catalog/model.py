"""What the catalogue knows about a model, and what a model is told about its fit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from glassgap.arrays import TASKS, Floats, Ints, Json, Task
from glassgap.catalog.spaces import Params, Space

Effort = Literal["quick", "full"]
Side = Literal["plain", "extracted", "shaped", "black"]
SIDES: tuple[Side, ...] = ("plain", "extracted", "shaped", "black")
GLASS_SIDES: tuple[Side, ...] = ("plain", "shaped")

# A scikit-learn estimator or transformer; the library ships no types.
Estimator = Any


@dataclass(frozen=True)
class Shape:
    """The size of a training part, as known before anything is fitted."""

    task: Task
    rows: int
    width: int
    classes: int
    rarest_class_rows: int

    @property
    def outputs(self) -> int:
        return self.classes if self.task == "multiclass" else 1

    @property
    def cells(self) -> int:
        return self.rows * self.width


@dataclass(frozen=True)
class Context:
    """One training part. `classes` names the classes that it holds, and the targets index into it."""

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

    @property
    def regression(self) -> bool:
        return self.task == "regression"


def _never(shape: Shape) -> str | None:
    return None


@dataclass(frozen=True, eq=False)
class Model:
    """One entry of the catalogue. `build` defines the model: every shortcut is tested against it.

    Raise `revision` whenever a change alters the model's predictions, so that stored fits are not reused.
    """

    name: str
    side: Side
    summary: str
    build: Callable[[Params, Context], Estimator]
    space: Space = field(default_factory=dict)
    # Good settings, which the nested presets try before any random draw.
    starts: tuple[Params, ...] = ({},)
    tasks: tuple[Task, ...] = TASKS
    # standard: imputed, one-hot and standardised. native: level codes, missing kept. frame: untouched.
    inputs: Literal["standard", "native", "frame"] = "standard"
    # Penalties and tolerances assume a regression target of unit variance.
    scales_target: bool = True
    # With the scaled target on a binary grid this fine, its sums are exact in any order, and so are ties.
    target_step: float | None = None
    takes_weights: bool = True
    stops_early: bool = False
    # Whether its predictions keep to the directions of `Context.monotone`.
    holds_directions: bool = False
    # Whether its side is too weak to judge without it.
    anchors_side: bool = False
    declines: Callable[[Shape], str | None] = _never
    # Rough seconds and bytes for one fit. They order and admit jobs, and never touch a result.
    seconds: Callable[[Shape], float] = lambda shape: 0.002 + 6e-8 * shape.cells * shape.outputs
    memory: Callable[[Shape], float] = lambda shape: 24 * min(shape.width, shape.rows) * shape.width
    # What an outer fold keeps of the fitted model, given its test rows and a function that scores them.
    details: Callable[[Estimator, Any, Callable[[Floats], float]], Json] | None = None
    revision: str = "1"
    custom: bool = False
