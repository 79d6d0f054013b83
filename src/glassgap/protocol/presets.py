"""How each preset spends its budget."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from glassgap.catalog.extractors import EXTRACTORS
from glassgap.catalog.model import ROUNDS, SIDES
from glassgap.catalog.plain import PLAIN
from glassgap.catalog.preprocessing import PUBLISHED, USUAL, Recipe
from glassgap.catalog.registry import MODELS
from glassgap.catalog.spaces import Params
from glassgap.learners.training import Effort

HOLDOUT = 1
_FEW_FOLDS = 3
# However wide the table, a limit on cells leaves this many rows.
_FEWEST_FIT_ROWS = 4_000


@dataclass(frozen=True)
class Preset:
    """A named protocol: its models, folds, tuning effort and limits on rows."""

    name: str
    summary: str
    models: tuple[str, ...]
    # The extractors that each plain model also stands behind.
    behind: Mapping[str, tuple[str, ...]]
    # Settings tried, by a model's name or else by its side.
    draws: Mapping[str, int]
    folds: int
    # From the table's rows.
    repeats: Callable[[int], int]
    # From the rows that are split for tuning.
    inner_folds: Callable[[int], int]
    # From this many rows, random splits have fewer folds. Every row is still scored, so little is lost.
    few_folds_from: int | None = None
    # Only the last inner folds are used, if those validate on this many rows.
    enough_validation: int | None = None
    # False where tuning sees the whole table and draws only at random, which makes the scores optimistic.
    nested: bool = True
    # True where the challenger is weaker than the default's, so that an outcome may not last.
    provisional: bool = False
    recipe: Recipe = USUAL
    # Settings that take the place of a model's own starting ones.
    starts: Mapping[str, tuple[Params, ...]] = field(default_factory=dict)
    max_rows: int | None = None
    landmarks: int | None = None
    # The landmarks on inner splits, where those have fewer.
    tuning_landmarks: int | None = None
    # From the table's rows: the most that fit a candidate, and the most that validate it.
    tuning_rows: Callable[[int], int | None] = lambda rows: None
    # The most rows in one fit, by a model's name or else by its side.
    fit_rows: Mapping[str, int] = field(default_factory=dict)
    # Likewise for rows × encoded columns, so that a narrow table keeps more of its rows.
    fit_cells: Mapping[str, int] = field(default_factory=dict)
    # Whether a model that is fitted on under half of the table is tuned on half as many rows again.
    halves_small_samples: bool = False
    effort: Effort = "full"
    tuning_effort: Effort = "quick"
    # From the table's rows: how far repeats may be added while they could settle an open outcome.
    most_repeats: Callable[[int], int] = lambda rows: 1
    # Whether the predictions that measure noise are stored: those of later repeats, and of inner splits.
    measures_noise: bool = False

    @property
    def replicates(self) -> bool:
        """Whether it follows a published protocol, and so keeps the choices that we would make otherwise."""
        return self.recipe == PUBLISHED

    def random_folds(self, rows: int) -> int:
        return _FEW_FOLDS if self.few_folds_from and rows >= self.few_folds_from else self.folds

    def row_limits(self, width: int) -> dict[str, int]:
        """The most rows in one fit, by model or side, for a table of this encoded width."""
        by_cells = {name: max(_FEWEST_FIT_ROWS, cells // width) for name, cells in self.fit_cells.items()}
        return {**self.fit_rows, **by_cells}


def _all_but(*names: str) -> tuple[str, ...]:
    return tuple(name for name, model in MODELS.items() if not model.optional and name not in names)


def _with_trees(name: str, count: int) -> tuple[Params, ...]:
    return tuple(params | {ROUNDS: count} for params in MODELS[name].starts)


# Spelled out, so that a new entry of the catalogue does not join a published protocol.
_DITTGEN_PLAIN = (
    "linear",
    "ridge",
    "lasso",
    "elastic_net",
    "linear_svm",
    "lda",
    "qda",
    "naive_bayes",
    "tree",
)
_DITTGEN_BLACK = ("xgboost", "random_forest", "extra_trees", "bagged_trees", "kernel_svm", "mlp")
_KERNELS = ("kpca_rbf", "kpca_poly", "kpca_sigmoid", "kpca_cosine")
_DITTGEN_EXTRACTORS = ("pca", *_KERNELS, "isomap", "lle", "kmeans", "random_projection")
_BOOSTINGS = MODELS["xgboost"].starts
_COMMON = ("pca", "kpca_rbf")

PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "quick",
            "A first look: nested, with fewer models and little tuning",
            _all_but("random_boosting", "random_forest", "bagged_trees", "mlp"),
            {"ridge": _COMMON},
            {"plain": 4, "extracted": 3, "shaped": 1, "black": 1, "xgboost": 2, "kernel_svm": 2},
            folds=5,
            few_folds_from=20_000,
            repeats=lambda rows: 1,
            inner_folds=lambda rows: 3 if rows < 600 else HOLDOUT,
            starts={"extra_trees": ({"n_estimators": 60, "max_features": 0.5, "min_samples_leaf": 2},)},
            landmarks=500,
            tuning_rows=lambda rows: 10_000,
            # The formula samples the rows for its own search, and takes its coefficients from all of them.
            fit_rows=dict.fromkeys(("plain", "black", "ebm"), 100_000)
            | {"extracted": 5_000, "mars": 10_000, "extra_trees": 5_000, "kernel_svm": 1_500},
            effort="quick",
            provisional=True,
            measures_noise=True,
        ),
        Preset(
            "standard",
            "The default: nested and tuned, with repeats added while the outcome is open",
            # The teacher lifts the blend as much as a second kind of boosting does.
            _all_but("bagged_trees", "random_boosting"),
            # The others cost the most and gain the least: see docs/replication.md.
            {"ridge": (*_COMMON, "kpca_poly", "kmeans", "random_projection")}
            | {"linear_svm": _COMMON, "qda": _COMMON, "tree": ("pca",)},
            {"plain": 8, "extracted": 4, "shaped": 2, "black": 2, "xgboost": 3, "kernel_svm": 4}
            | {"random_boosting": 1, "bagged_trees": 1, "ridge + isomap": 2, "ridge + lle": 2},
            folds=5,
            few_folds_from=20_000,
            repeats=lambda rows: 2 if rows < 500 else 1,
            inner_folds=lambda rows: 3 if rows < 1_500 else HOLDOUT,
            enough_validation=400,
            starts={
                # The teacher's deeper trees take the place of the second.
                "xgboost": (_BOOSTINGS[0], *_BOOSTINGS[2:]),
                # The blend averages away the noise that more trees would.
                "random_forest": _with_trees("random_forest", 100),
                "extra_trees": _with_trees("extra_trees", 70),
                # Trees that differ only in their leaves are all read off one fit.
                "tree": tuple(
                    {"max_leaf_nodes": leaves, "min_samples_leaf": 8}
                    for leaves in (16, 8, 32, 4, 64, 6, 12, 24)
                ),
            },
            landmarks=600,
            tuning_landmarks=300,
            tuning_rows=lambda rows: min(max(8_000, rows // 4), 40_000),
            fit_rows={"plain": 500_000, "extracted": 4_000, "kernel_svm": 2_700, "bagged_trees": 3_000}
            | {"mlp": 100_000, "random_boosting": 50_000, "mars": 12_000},
            fit_cells={"random_forest": 120_000, "extra_trees": 150_000},
            halves_small_samples=True,
            most_repeats=lambda rows: 3 if rows <= 10_000 else 2 if rows <= 50_000 else 1,
            measures_noise=True,
        ),
        Preset(
            "thorough",
            "Nested, with every pair, more tuning and more repeats",
            _all_but(),
            {model.name: tuple(EXTRACTORS) for model in PLAIN},
            {"plain": 20, "extracted": 16, "shaped": 6, "black": 5, "xgboost": 20, "kernel_svm": 12},
            folds=5,
            repeats=lambda rows: 4 if rows < 5_000 else 2,
            inner_folds=lambda rows: 5 if rows < 2_000 else 3,
            landmarks=3_000,
            tuning_rows=lambda rows: 200_000,
            fit_rows={"extracted": 100_000, "kernel_svm": 10_000, "bagged_trees": 50_000}
            | {"random_forest": 200_000, "extra_trees": 200_000},
            tuning_effort="full",
            most_repeats=lambda rows: 8 if rows < 5_000 else 4 if rows <= 50_000 else 2,
            measures_noise=True,
        ),
        Preset(
            "dittgen",
            "Dittgen (2019); tuning sees the scoring rows, so it is optimistic",
            (*_DITTGEN_PLAIN, "mars", *_DITTGEN_BLACK),
            dict.fromkeys(_DITTGEN_PLAIN, _DITTGEN_EXTRACTORS),
            dict.fromkeys(SIDES, 60),
            folds=10,
            repeats=lambda rows: 10,
            inner_folds=lambda rows: 5 if rows < 2_000 else HOLDOUT,
            nested=False,
            recipe=PUBLISHED,
            max_rows=10_000,
        ),
        Preset(
            "couronne",
            "Couronné et al. (2018): an untuned forest against logistic regression",
            ("linear", "random_forest"),
            {},
            dict.fromkeys(SIDES, 1),
            folds=5,
            repeats=lambda rows: 10,
            inner_folds=lambda rows: HOLDOUT,
            recipe=PUBLISHED,
            starts={"random_forest": ({"n_estimators": 500, "max_features": "sqrt", "min_samples_leaf": 1},)},
        ),
    )
}
