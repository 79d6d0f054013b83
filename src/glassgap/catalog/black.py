"""The black side: the challengers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from glassgap.catalog import pretrained, sizes
from glassgap.catalog.model import ROUNDS, Estimator, Model, Shape, classes_or_any_number, means_or_times
from glassgap.catalog.rates import Build, also_for_times, tree_settings
from glassgap.catalog.spaces import LogUniform, OneOf, Params
from glassgap.catalog.teacher import TEACHER
from glassgap.learners.hazards import BoostedHazards
from glassgap.learners.kernel_svm import KernelSVM
from glassgap.learners.network import Network
from glassgap.learners.training import Training

BOOSTED_TREES = "xgboost"
RANDOM_BOOSTING = "random_boosting"
BLEND = "blend"


def _xgboost(params: Params, training: Training, most_rounds: int = 3000) -> Estimator:
    """The task's boosted trees. Without `n_estimators`, they stop early on validation rows."""
    import xgboost

    settings = {"tree_method": "hist", "n_jobs": 1, "random_state": training.seed} | params
    if ROUNDS not in params:
        settings |= {
            ROUNDS: most_rounds,
            "early_stopping_rounds": round(2 / params["learning_rate"]),
        }
    if training.signs is not None:
        settings["monotone_constraints"] = tuple(training.signs.tolist())
    if training.native_categoricals:
        kinds = ["q"] * len(training.numeric) + ["c"] * training.native_categoricals
        settings |= {"feature_types": kinds, "enable_categorical": True}
    if training.task.censored:
        return BoostedHazards(training, xgboost.XGBRegressor(**settings))
    if training.regression:
        return xgboost.XGBRegressor(objective=training.task.family.objective, **settings)
    return xgboost.XGBClassifier(**settings)


def _boosting(depth: int, rate: float, columns: float, child: float, l2: float, one_hot: int) -> Params:
    return {
        "max_depth": depth,
        "learning_rate": rate,
        "subsample": 0.8,
        "colsample_bytree": columns,
        "min_child_weight": child,
        "reg_lambda": l2,
        "max_cat_to_onehot": one_hot,
    }


def with_two_columns(params: Params, columns: int) -> Params:
    """The settings, with at least two columns for each tree, since one can hold no interaction."""
    # XGBoost rounds the number of columns down.
    least = min(1.0, round(2 / max(columns, 1) + 0.01, 2))
    is_short = "colsample_bytree" in params and params["colsample_bytree"] * columns < 2
    return params | {"colsample_bytree": least} if is_short else params


def _forest(classifier: Estimator, regressor: Estimator, **fixed: float) -> Build:
    def build(params: Params, training: Training) -> Estimator:
        kind = regressor if training.regression else classifier
        if kind is ExtraTreesRegressor and training.rows_per_event:
            # A random cut seldom leaves two large leaves, and a branch ends where none of those tried does.
            params = params | {"max_features": 1.0}
        return kind(
            **tree_settings(params, training) | fixed,
            monotonic_cst=training.signs,
            random_state=training.seed,
        )

    return also_for_times(build)


def _trees(max_features: float | str, leaf: int) -> Params:
    return {"n_estimators": 150, "max_features": max_features, "min_samples_leaf": leaf}


def _forest_seconds(per_cell: float) -> Callable[[Shape], float]:
    return lambda shape: 0.05 + 2e-5 * shape.rows + per_cell * shape.cells


def _blend(params: Params, training: Training) -> Estimator:
    raise TypeError("The blend is made from its members' stored predictions, and is never fitted.")


_black_box = partial(Model, takes_level_means=True, revision="2")
_forest_entry = partial(
    _black_box,
    family="forests",
    takes=means_or_times,
    holds_directions=True,
    target_step=2.0**-14,
    grows_trees=True,
    shortcut="trees",
    size=sizes.trees,
    memory=lambda shape: 300 * shape.rows * (64 + 8 * max(shape.classes, 1)),
)
_FOREST = {"n_estimators": OneOf(100, 150), "min_samples_leaf": OneOf(1, 5)}

_BOOSTING = _black_box(
    BOOSTED_TREES,
    "black",
    "Gradient-boosted trees",
    _xgboost,
    {
        "n_estimators": OneOf(50, 100, 200, 400),
        "max_depth": OneOf(2, 3, 4, 6, 8),
        "learning_rate": OneOf(0.04, 0.08, 0.16),
        "subsample": OneOf(0.6, 0.8, 1.0),
        "colsample_bytree": OneOf(0.3, 0.6, 0.9),
        "min_child_weight": OneOf(0.5, 2, 8),
        "reg_lambda": OneOf(1, 8),
        "max_cat_to_onehot": OneOf(4, 64),
    },
    (
        _boosting(3, 0.06, 0.6, 1, 1, 64),
        _boosting(6, 0.06, 0.7, 1, 2, 4),
        _boosting(5, 0.05, 0.4, 0.5, 1, 64),
        _boosting(8, 0.05, 0.9, 8, 8, 4),
        _boosting(2, 0.06, 0.3, 2, 8, 64),
    ),
    takes=means_or_times,
    family="boosted trees",
    needs_xgboost=True,
    inputs="native",
    stops_early=True,
    holds_directions=True,
    anchors_side=True,
    grows_trees=True,
    shortcut="rounds",
    size=sizes.boosted_trees,
    seconds=lambda shape: (0.15 + 2e-6 * shape.cells) * shape.outputs,
)
# On noisy tables, trees that choose each split from few columns err differently, and so lift the blend.
_RANDOMISED = replace(
    _BOOSTING,
    name=RANDOM_BOOSTING,
    summary="Boosted trees that choose each split from a fifth of the columns",
    # Where it would need more rounds, the signal is sharp and ordinary boosting is far ahead.
    build=partial(_xgboost, most_rounds=400),
    space={name: _BOOSTING.space[name] for name in (ROUNDS, "max_depth", "learning_rate")}
    | {"colsample_bynode": OneOf(0.1, 0.2, 0.4), "subsample": OneOf(0.5, 0.7)},
    starts=(_boosting(6, 0.05, 1, 1, 5, 64) | {"colsample_bynode": 0.2, "subsample": 0.6, "max_bin": 64},),
    anchors_side=False,
)

BLACK = (
    _BOOSTING,
    _RANDOMISED,
    _forest_entry(
        "random_forest",
        "black",
        "Random forest",
        _forest(RandomForestClassifier, RandomForestRegressor),
        _FOREST | {"max_features": OneOf("sqrt", 0.33, 0.6)},
        (_trees("sqrt", 1), _trees(0.33, 5), _trees(0.33, 1)),
        seconds=_forest_seconds(7e-6),
    ),
    _forest_entry(
        "extra_trees",
        "black",
        "Extremely randomised trees",
        _forest(ExtraTreesClassifier, ExtraTreesRegressor),
        _FOREST | {"max_features": OneOf("sqrt", 0.5, 1.0)},
        (_trees(0.5, 1), _trees(0.5, 5), _trees("sqrt", 1)),
        seconds=_forest_seconds(8e-6),
    ),
    _forest_entry(
        "bagged_trees",
        "black",
        "Bagged trees: a forest that tries every column",
        _forest(RandomForestClassifier, RandomForestRegressor, max_features=1.0),
        {"n_estimators": OneOf(50, 100), "min_samples_leaf": OneOf(1, 3, 10)},
        ({"n_estimators": 60, "min_samples_leaf": 3}, {"n_estimators": 60, "min_samples_leaf": 10}),
        seconds=_forest_seconds(8e-6),
    ),
    _black_box(
        "kernel_svm",
        "black",
        "Support vector machine with an RBF kernel",
        lambda params, training: KernelSVM(training, **params),
        {"C": LogUniform(0.1, 100), "gamma": LogUniform(0.03, 10)},
        tuple({"C": C, "gamma": gamma} for C, gamma in ((2, 1), (10, 0.2), (1, 0.2), (5, 4), (50, 0.7))),
        takes=classes_or_any_number,
        family="kernel machines",
        seconds=lambda shape: 0.01 + 6e-8 * shape.rows**2,
        memory=lambda shape: 20 * shape.rows**2,
    ),
    _black_box(
        "mlp",
        "black",
        "Neural network with one or two hidden layers",
        also_for_times(lambda params, training: Network(training, **params)),
        {
            "units": OneOf(32, 64),
            "layers": OneOf(1, 2),
            "alpha": LogUniform(1e-3, 10),
            "steps": OneOf(200, 500, 1200),
        },
        (
            {"units": 64, "layers": 2, "alpha": 0.03, "steps": 1500},
            {"units": 64, "layers": 1, "alpha": 1.0, "steps": 600},
            {"units": 32, "layers": 1, "alpha": 5.0, "steps": 200},
        ),
        takes=means_or_times,
        family="neural networks",
        seconds=lambda shape: 0.2 + 2e-3 * shape.width + 1e-5 * shape.rows,
        size=sizes.weights,
    ),
    TEACHER,
    _black_box(
        "tabicl",
        "black",
        "TabICL, a pretrained transformer for tables (optional; runs only when named)",
        pretrained.tabicl,
        takes=classes_or_any_number,
        declines=pretrained.why_tabicl_cannot_run,
        inputs="native",
        takes_weights=False,
        family="pretrained tabular models",
        optional=True,
        seconds=lambda shape: 5 + 1e-3 * shape.cells + 2e-6 * shape.rows**2,
        memory=lambda shape: 1e9 + 5e3 * shape.cells,
        revision="1",
    ),
    Model(
        BLEND,
        "black",
        "The other black boxes, averaged with weights from the inner folds",
        _blend,
        takes=lambda task: True,
        blends=True,
        side_default=True,
        # Its weights are not negative, so it holds whatever all its members hold.
        holds_directions=True,
    ),
)
