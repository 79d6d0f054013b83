"""The plain side: models that a person can read as they stand."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from glassgap.arrays import Task
from glassgap.catalog.linear_estimators import (
    CalibratedLinearSVC,
    DirectedLinear,
    RidgeLogistic,
    SparseLogistic,
    TowardsIdentity,
    TubeRegression,
    UnpenalisedLogistic,
)
from glassgap.catalog.model import Context, Estimator, Model, Shape
from glassgap.catalog.spaces import Choice, LogUniform, Params

_CLASSES: tuple[Task, ...] = ("binary", "multiclass")
_WIDEST_COVARIANCE = 1000
# Just enough to choose between the equal fits that collinear columns allow.
_ALL_BUT_UNPENALISED = 1e-8


def _linear(params: Params, context: Context) -> Estimator:
    if context.signs is not None:
        return DirectedLinear(context, _ALL_BUT_UNPENALISED)
    return LinearRegression(tol=SMALLEST_SINGULAR_VALUE) if context.regression else UnpenalisedLogistic()


def _ridge(params: Params, context: Context) -> Estimator:
    if context.signs is not None:
        return DirectedLinear(context, **params)
    return Ridge(params["alpha"] * context.rows) if context.regression else RidgeLogistic(params["alpha"])


def _sparse(params: Params, context: Context) -> Estimator:
    if context.signs is not None:
        return DirectedLinear(context, **{"l1_ratio": 1.0} | params)
    if context.regression:
        return ElasticNet(**{"l1_ratio": 1.0} | params, precompute=True, tol=1e-8, max_iter=20_000)
    return SparseLogistic(**params)


def _linear_svm(params: Params, context: Context) -> Estimator:
    if context.signs is not None:
        return DirectedLinear(context, **params, tube=SVR_TUBE)
    return TubeRegression(**params, epsilon=SVR_TUBE) if context.regression else CalibratedLinearSVC(**params)


def _tree(params: Params, context: Context) -> Estimator:
    kind = DecisionTreeRegressor if context.regression else DecisionTreeClassifier
    return kind(**params, monotonic_cst=context.signs, random_state=context.seed)


def _too_wide(shape: Shape) -> str | None:
    if shape.width <= _WIDEST_COVARIANCE:
        return None
    return f"a covariance of {shape.width:,} columns is beyond its limit of {_WIDEST_COVARIANCE:,}"


def _no_class_covariance(shape: Shape) -> str | None:
    if shape.rarest_class_rows == 1:
        return "a training part holds a single row of one class, and each class needs its own covariance"
    return _too_wide(shape)


def _starts(name: str, *values: float, **others: float) -> tuple[Params, ...]:
    return tuple({name: value} | others for value in values)


# In standard deviations of the target.
SVR_TUBE = 0.1
# As a share of the largest. Below it, columns count as collinear.
SMALLEST_SINGULAR_VALUE = 1e-6

_L2 = {"alpha": LogUniform(1e-5, 10)}
_L2_STARTS = _starts("alpha", 1e-2, 1e-3, 0.1, 1e-4, 1.0, 0.03, 3e-3, 0.3)
_L1 = {"alpha": LogUniform(1e-4, 0.2)}
_L1_ALPHAS = (3e-3, 1e-2, 1e-3, 0.03, 3e-4, 0.06)

PLAIN = (
    Model("linear", "plain", "Unpenalised linear or logistic regression", _linear, holds_directions=True),
    Model(
        "ridge",
        "plain",
        "Linear or logistic regression, L2 penalty",
        _ridge,
        _L2,
        _L2_STARTS,
        holds_directions=True,
        anchors_side=True,
    ),
    Model(
        "lasso",
        "plain",
        "Linear or logistic regression, L1 penalty",
        _sparse,
        _L1,
        _starts("alpha", *_L1_ALPHAS),
        holds_directions=True,
    ),
    Model(
        "elastic_net",
        "plain",
        "Linear or logistic regression, both penalties",
        _sparse,
        _L1 | {"l1_ratio": Choice(0.1, 0.3, 0.5, 0.7, 0.9)},
        _starts("alpha", *(2 * alpha for alpha in _L1_ALPHAS), l1_ratio=0.5),
        holds_directions=True,
    ),
    Model(
        "linear_svm",
        "plain",
        "Linear support vector machine",
        _linear_svm,
        _L2,
        _L2_STARTS,
        holds_directions=True,
    ),
    Model(
        "lda",
        "plain",
        "Linear discriminant analysis",
        lambda params, context: LinearDiscriminantAnalysis(solver="lsqr", **params),
        {"shrinkage": LogUniform(1e-4, 0.9)},
        _starts("shrinkage", 0.05, 1e-3, 0.3, 0.7),
        tasks=_CLASSES,
        takes_weights=False,
        declines=_too_wide,
    ),
    Model(
        "qda",
        "plain",
        "Quadratic discriminant analysis",
        lambda params, context: QuadraticDiscriminantAnalysis(
            solver="eigen", covariance_estimator=TowardsIdentity(**params), tol=0
        ),
        {"shrinkage": LogUniform(1e-4, 0.9)},
        _starts("shrinkage", 0.1, 1e-3, 0.5, 0.9),
        tasks=_CLASSES,
        takes_weights=False,
        declines=_no_class_covariance,
    ),
    Model(
        "naive_bayes",
        "plain",
        "Gaussian naive Bayes",
        lambda params, context: GaussianNB(**params),
        {"var_smoothing": LogUniform(1e-6, 1)},
        _starts("var_smoothing", 1e-2, 1e-5, 0.3),
        tasks=_CLASSES,
    ),
    Model(
        "tree",
        "plain",
        "One decision tree of at most 64 leaves",
        _tree,
        {"max_leaf_nodes": Choice(4, 6, 8, 12, 16, 24, 32, 48, 64), "min_samples_leaf": Choice(2, 8, 30)},
        _starts("max_leaf_nodes", 16, 8, 32, 4, 64, min_samples_leaf=8),
        holds_directions=True,
    ),
)
