"""The models that the teacher blends. Each gives scores (outputs, rows) on the scale of the link."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import solve
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from glassgap.core.types import Floats
from glassgap.formula.assemble import fit_terms
from glassgap.formula.columns import SearchColumn, SearchRows
from glassgap.formula.constraints import Constraints
from glassgap.formula.glm import fit_glm, mean_target
from glassgap.formula.sample import evenly_spread
from glassgap.formula.search.basis import Problem
from glassgap.formula.search.prices import Prices
from glassgap.formula.search.stepwise import Breadth, Stepwise
from glassgap.formula.teacher.encoding import EncodedRows
from glassgap.tasks.families import Family, rows_per_event

Scorer = Callable[[EncodedRows], Floats]
_LEAF_EVENTS = 3
# A few hundred landmarks learn little more from further rows.
_KERNEL_ROWS = 6_000
_QUICK_TERM_ROWS, _TERM_ROWS = 3_000, 8_000


@dataclass(frozen=True, eq=False)
class Labelled:
    """Encoded rows with their targets, and weights that sum to 1."""

    inputs: EncodedRows
    targets: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def at_most(self, count: int) -> "Labelled":
        if len(self) <= count:
            return self
        rows = evenly_spread(len(self), count)
        weights = self.weights[rows]
        inputs = EncodedRows(self.inputs.encoder, self.inputs.matrix[:, rows])
        return Labelled(inputs, self.targets[:, rows], weights / weights.sum())

    def loss(self, scores: Floats, family: Family) -> float:
        return family.deviance(scores, self.targets, self.weights)


@dataclass(eq=False)
class TeacherFold:
    """One split of the rows. Members are fitted on `train`, and choose their settings on `valid`.

    Attributes
    ----------
    importance : ndarray
        Each encoded column's share of the boosted trees' gain, once they are fitted.
    noise : float
        Their deviance on `valid`.
    trees : dict
        The number of trees in each scorer that has any.
    """

    columns: list[SearchColumn]
    train: Labelled
    valid: Labelled
    family: Family
    seed: int
    quick: bool
    monotone: Mapping[str, int]
    importance: Floats = field(default_factory=lambda: np.zeros(0))
    noise: float = 1.0
    trees: dict[Scorer, int] = field(default_factory=dict)


def boosted_trees(fold: TeacherFold, depth: int) -> Scorer:
    """Fit XGBoost with early stopping, and leave its importances and noise in the fold."""
    import xgboost

    family, train, outputs = fold.family, fold.train, len(fold.train.targets)

    def matrix(part: Labelled) -> xgboost.DMatrix:
        label = part.targets.argmax(axis=0) if family.per_class else part.targets[0]
        return xgboost.DMatrix(part.inputs.ordinal, label, weight=part.weights * len(part), nthread=1)

    width = train.inputs.ordinal.shape[1]
    rate = (0.2 if fold.quick else 0.1) * (1.5 if outputs > 2 else 1)
    params: dict[str, Any] = {
        "objective": family.objective,
        "max_depth": depth,
        "eta": rate,
        "subsample": 0.8,
        "colsample_bytree": min(1.0, max(0.3, 4 / np.sqrt(width))),
        "colsample_bynode": 0.6,
        "min_child_weight": 3 if family.quadratic else 0.5,
        "max_bin": 64 if len(train) < 5000 else 128,
        "nthread": 1,
        "seed": fold.seed,
        "disable_default_eval_metric": True,
    }
    if family.per_class:
        params["num_class"] = outputs
    else:
        params["base_score"] = float(mean_target(train.targets, train.weights, family)[0])
    if (encoder := train.inputs.encoder).directions.any():
        params["monotone_constraints"] = tuple(encoder.directions.tolist())
    data, held = matrix(train), matrix(fold.valid)
    booster = xgboost.Booster(params, [data, held])
    best, lowest, patience = 0, np.inf, int(2 / rate)
    for done in range(1, int(30 / rate / np.sqrt(outputs)) + 1):
        booster.update(data, done)
        if done % 5 == 0:
            loss = fold.valid.loss(_by_output(booster.predict(held, output_margin=True)), family)
            if loss < lowest * 0.9995:
                best, lowest = done, loss
            elif done - best >= patience:
                break
    booster = booster[: max(best, 1)]
    gains: Mapping[str, Any] = booster.get_score(importance_type="total_gain")
    importance = np.bincount(encoder.tree_sources, [gains.get(f"f{at}", 0.0) + 1e-12 for at in range(width)])
    margins = _by_output(booster.predict(held, output_margin=True))
    understated = family.understatement(margins, fold.valid.targets, fold.valid.weights)
    fold.importance, fold.noise = importance / importance.sum(), lowest * understated

    def score(inputs: EncodedRows) -> Floats:
        return _by_output(booster.inplace_predict(inputs.ordinal, predict_type="margin"))

    fold.trees[score] = booster.num_boosted_rounds() * outputs
    return score


def _by_output(predictions: np.ndarray) -> Floats:
    return np.asarray(predictions, dtype=float).reshape(len(predictions), -1).T


def extra_trees(fold: TeacherFold) -> Scorer:
    train, family = fold.train, fold.family
    width = train.inputs.ordinal.shape[1]
    rng = np.random.RandomState(fold.seed)
    settings = {"max_features": min(0.6, 2 / np.sqrt(width)), "min_samples_leaf": 1 + len(train) // 3000}
    prior = (train.targets @ train.weights + 1e-3)[:, None] / (1 + 2e-3)
    if family.link.is_positive:
        # A rate needs a few events.
        rows = min(_LEAF_EVENTS * rows_per_event(train.targets[0], train.weights), len(train) / 8)
        settings = {"max_features": min(1.0, 4 / np.sqrt(width)), "min_samples_leaf": 1 + int(rows)}
        prior = mean_target(train.targets, train.weights, family)[:, None]
    # On small tables a forest spends most of its time on checking and cloning each tree.
    with config_context(skip_parameter_validation=True):
        trees = [
            ExtraTreeRegressor(random_state=rng, **settings).fit(
                train.inputs.ordinal, train.targets.T, train.weights, check_input=False
            )
            for _ in range(int(np.clip(60_000 / len(train), 16, 50)))
        ]

    def score(inputs: EncodedRows) -> Floats:
        means = _by_output(np.mean([tree.tree_.predict(inputs.ordinal) for tree in trees], axis=0))
        if family.quadratic:
            return means
        # A unanimous vote is not certainty.
        return family.scores(0.96 * means + 0.04 * prior)

    fold.trees[score] = len(trees)
    return score


def _tuned_glm(
    fold: TeacherFold, expand: Callable[[EncodedRows], Floats], ridges: Floats
) -> tuple[Scorer, float]:
    """The ridge GLM that does best on the validation rows as the penalty weakens, and its loss there."""
    train, design, held = fold.train, expand(fold.train.inputs), expand(fold.valid.inputs)
    best, lowest, beta = np.zeros((len(train.targets), len(design))), np.inf, None
    for ridge in ridges:
        beta = fit_glm(design, train.targets, train.weights, fold.family, ridge, beta, tolerance=1e-3)
        if (loss := fold.valid.loss(beta @ held, fold.family)) >= lowest:
            break
        best, lowest = beta, loss
    return (lambda inputs: best @ expand(inputs)), lowest


def _with_ones(design: Floats) -> Floats:
    return np.vstack([np.ones(design.shape[1]), design])


def linear(fold: TeacherFold) -> Scorer:
    ridges = 1000 / len(fold.train) / 4.0 ** np.arange(9)
    return _tuned_glm(fold, lambda inputs: _with_ones(inputs.scaled), ridges)[0]


def sparse_terms(fold: TeacherFold) -> Scorer:
    """Fit a few terms that the labels clearly support. These keep the edges that trees blur."""
    train, family = fold.train, fold.family
    leading = np.argsort(-fold.importance, kind="stable")[:30]
    columns = [fold.columns[position] for position in leading]
    used = np.random.default_rng(fold.seed).permutation(len(train))[
        : _QUICK_TERM_ROWS if fold.quick else _TERM_ROWS
    ]
    weights = train.weights[used] / train.weights[used].sum()
    per_row = float(weights @ weights)
    names = [column.name for column in columns]
    rows = SearchRows(columns, train.inputs.matrix[np.ix_(leading, used)], len(used))
    problem = Problem(
        rows, train.targets[:, used], weights, family, per_row, 0.01, Constraints(fold.monotone)
    )
    # Noise earns a parameter the dispersion over the rows, and the best of many candidates earns more.
    price = 4 * family.dispersion(fold.noise, len(train.targets)) * per_row
    importance = dict(zip(names, fold.importance[leading], strict=True))
    search = Stepwise(
        problem,
        8 if fold.quick else 16,
        Prices(price, price, 2 * price),
        importance,
        Breadth(1, 9, 10, 3, retunes=not fold.quick),
    )
    terms, _, beta = fit_terms(problem, search.run())
    read = [at for at, name in enumerate(names) if any(f.column == name for term in terms for f in term)]
    bare, rules = [columns[at].without_rows() for at in read], [columns[at].rule for at in read]

    def score(inputs: EncodedRows) -> Floats:
        table = SearchRows(bare, inputs.matrix[leading[read]], 0, rules)
        return np.asarray(beta @ np.array([table.values(term) for term in [(), *terms]]))

    return score


def kernel(fold: TeacherFold) -> Scorer:
    """Kernel ridge on a few hundred landmark rows, with each column stretched by its importance.

    It is fitted by least squares whatever the task; the blend puts its scores on the link's scale.
    """
    train, valid = fold.train.at_most(_KERNEL_ROWS), fold.valid.at_most(_KERNEL_ROWS // 2)
    stretch = (fold.importance**0.3)[train.inputs.sources, None]
    stretch /= np.sqrt(((train.inputs.smooth * stretch).var(axis=1)).sum()) or 1.0
    count = min(len(train), 150 if fold.quick else 400)
    chosen = np.random.default_rng(fold.seed).choice(len(train), count, replace=False)
    landmarks = (train.inputs.smooth[:, chosen] * stretch).astype(np.float32)

    def distances(smooth: Floats) -> np.ndarray:
        points = (smooth * stretch).astype(np.float32)
        squares = (landmarks**2).sum(axis=0)[:, None] + (points**2).sum(axis=0) - 2 * landmarks.T @ points
        return np.asarray(np.maximum(squares, 0))

    near, held = distances(train.inputs.smooth), distances(valid.inputs.smooth)
    mean = (train.targets @ train.weights)[:, None]
    roots = np.sqrt(train.weights)
    best, lowest = (0.0, np.zeros((len(mean), count))), np.inf
    for width in (0.15, 0.5, 1.5, 4.0):
        design = np.exp(-width * near) * roots
        gram, moment = design @ design.T, design @ ((train.targets - mean) * roots).T
        inner = np.exp(-width * near[:, chosen]) + 1e-4 * np.eye(count)
        similar, before, previous = np.exp(-width * held), lowest, np.inf
        for ridge in 10 / len(train) / 6.0 ** np.arange(6):
            beta = solve(gram + ridge * inner, moment, assume_a="pos", check_finite=False).T
            loss = float(((beta @ similar + mean - valid.targets) ** 2).sum(axis=0) @ valid.weights)
            if loss < lowest:
                best, lowest = (width, beta), loss
            if loss > previous:
                break
            previous = loss
        if lowest == before:
            break
    width, beta = best
    slope = 1.0 if fold.family.quadratic else 5.0
    if fold.family.link.is_positive:
        slope = 1 / mean_target(train.targets, train.weights, fold.family)[0]
    return lambda inputs: slope * (beta.astype(np.float32) @ np.exp(-width * distances(inputs.smooth)) + mean)
