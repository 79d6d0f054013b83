"""What the catalogue knows about a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from glassgap.catalog.spaces import Params, Space
from glassgap.core.types import Floats, Json
from glassgap.learners.training import Training
from glassgap.tasks.task import Task

Side = Literal["plain", "extracted", "shaped", "black"]
SIDES: tuple[Side, ...] = ("plain", "extracted", "shaped", "black")
GLASS_SIDES: tuple[Side, ...] = ("plain", "shaped")
Shortcut = Literal[
    "penalty path", "pooled moments", "class moments", "variances", "leaves", "trees", "rounds", "terms"
]
# The setting that counts the rounds of a model that can stop early.
ROUNDS = "n_estimators"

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
        return self.classes if self.task.family.per_class else 1

    @property
    def cells(self) -> int:
        return self.rows * self.width


@dataclass(frozen=True)
class Size:
    """How much there is to read in a model: a count of some `unit`, which is a singular noun."""

    count: int
    unit: str
    at_most: bool = False


def means(task: Task) -> bool:
    """Whether the task suits a model that averages its targets, or that follows the task's family."""
    return task.predicts_mean


def means_or_times(task: Task) -> bool:
    return task.predicts_mean or task.censored


def classes_only(task: Task) -> bool:
    return task.has_classes


def classes_or_any_number(task: Task) -> bool:
    """Whether the task has classes or unbounded numbers, and so suits a model that may predict below 0."""
    return task.has_classes or (task.predicts_mean and task.family.quadratic)


@dataclass(frozen=True, eq=False)
class Model:
    """One entry of the catalogue. `build` defines the model: every shortcut is tested against it.

    Raise `revision` whenever a change alters the model's predictions, so that stored fits are not reused.
    """

    name: str
    side: Side
    summary: str
    build: Callable[[Params, Training], Estimator]
    space: Space = field(default_factory=dict)
    # Good settings, which the nested presets try before any random draw.
    starts: tuple[Params, ...] = ({},)

    # What it can do.
    takes: Callable[[Task], bool] = means
    declines: Callable[[Shape], str | None] = lambda shape: None
    # standard: imputed, one-hot and standardised. native: level codes, missing values kept. frame: untouched.
    # masked: the frame with its special codes missing, for a model that does not know of them.
    inputs: Literal["standard", "native", "frame", "masked"] = "standard"
    # Whether a column with many levels reaches it as cross-fitted level means.
    takes_level_means: bool = False
    takes_weights: bool = True
    # Whether its scores are a weighted sum of its inputs, so that it can be saved as a formula.
    is_linear: bool = False
    # Whether its predictions keep to the directions that `Training` states.
    holds_directions: bool = False
    # Whether, with no setting for `ROUNDS`, it takes XGBoost's `eval_set` and leaves a `best_iteration`.
    stops_early: bool = False

    # Its part in a run.
    # Of a black box, in the plural. The report names those of which none ran.
    family: str | None = None
    # Whether its side is too weak to judge without it.
    anchors_side: bool = False
    # Whether it stands for its side, unless a rival beats it clearly on the inner rows.
    side_default: bool = False
    # Whether it gets a rung, a gap and predictions of its own, beside those of its side.
    judged_alone: bool = False
    # Whether it is set against the sides, and is never a member of its own.
    outsider: bool = False
    # Whether it runs only when named.
    optional: bool = False
    # Whether it is made from the other black boxes' stored predictions, and never fitted.
    blends: bool = False
    # How many models it counts for where the inner rows cannot say who deserves more of the blend.
    votes: int = 1
    custom: bool = False

    # How it is fitted.
    needs_xgboost: bool = False
    # Penalties and tolerances assume that a target judged by squared error has unit variance.
    scales_target: bool = True
    # With the scaled target on a binary grid this fine, its sums are exact in any order, and so are ties.
    target_step: float | None = None
    # Trees have nothing to converge to.
    grows_trees: bool = False
    # What its candidates share, so that the shared engine need not fit each from scratch.
    shortcut: Shortcut | None = None
    # Models of one group get the same seed, all the training rows and one job, so that they can share a fit.
    fit_group: str | None = None
    # Rough seconds and bytes for one fit. They order and admit jobs, and never touch a result.
    seconds: Callable[[Shape], float] = lambda shape: 0.002 + 6e-8 * shape.cells * shape.outputs
    memory: Callable[[Shape], float] = lambda shape: 24 * min(shape.width, shape.rows) * shape.width
    # What an outer fold keeps of the fitted model, given its test rows and a function that scores them.
    details: Callable[[Estimator, Any, Callable[[Floats], float]], Json] | None = None
    # From a fold's settings and details.
    size: Callable[[Params, Shape, Json], Size | None] = lambda params, shape, details: None
    revision: str = "1"

    def needs_validation(self, params: Params) -> bool:
        return self.stops_early and ROUNDS not in params
