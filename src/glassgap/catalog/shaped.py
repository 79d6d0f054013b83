"""The shaped side: bends and interactions that a person can still read in the table's own columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from glassgap.catalog import sizes
from glassgap.catalog.model import Estimator, Model, Shape, classes_or_any_number, means_or_times
from glassgap.catalog.rate_formulas import SearchTargets
from glassgap.catalog.spaces import OneOf, Params
from glassgap.catalog.teacher import TEACHER_GROUP, shared_teacher
from glassgap.core.types import Floats, Json
from glassgap.formula.distil import distil
from glassgap.formula.formula import Formula
from glassgap.formula.mars.passes import fit_mars
from glassgap.learners.training import Training
from glassgap.tasks.classes import class_probabilities

READABLE, FREE_FORM = "readable", "readable_free"


class _FormulaModel(BaseEstimator):
    formula_: Formula

    def __init__(self, training: Training, params: Params) -> None:
        self.training = training
        self.params = params

    def predict(self, X: pd.DataFrame) -> Floats:
        return self.formula_.predict(X)

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return class_probabilities(self.predict(X))


class _MarsModel(_FormulaModel):
    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        training, targets = self.training, SearchTargets.of(X, y, sample_weight, self.training)
        settings: Params = self.params | {"weights": targets.weights, "special": training.special}
        found = fit_mars(X, targets.y, targets.task, training.classes, **settings)
        self.formula_ = targets.restored(found)
        return self


class _ReadableModel(_FormulaModel):
    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: Floats | None = None) -> Self:
        training = self.training
        teacher, targets = shared_teacher(X, y, sample_weight, training)
        found = distil(teacher, training.max_terms, training.form, with_path=training.final)
        # Where the teacher added terms, its coefficients are steadier than the labels' would be.
        refit = all(term.support != "suggested" for term in found.formula.terms)
        path = tuple(targets.restored(formula, refit) for formula in found.path)
        self.formula_, self.distilled_ = path[-1], replace(found, formula=path[-1], path=path)
        return self


def _readable_details(model: _ReadableModel, test: pd.DataFrame, score: Callable[[Floats], float]) -> Json:
    path = [
        {"terms": formula.size, "score": score(formula.predict(test))} for formula in model.distilled_.path
    ]
    return model.distilled_.to_json() | {"sizes": path}


def _readable_seconds(shape: Shape) -> float:
    return float((0.7 + 6e-6 * min(shape.cells, 1_000_000)) * shape.outputs**0.7)


def _ebm(params: Params, training: Training) -> Estimator:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if training.regression else ExplainableBoostingClassifier
    interactions = 0 if training.task.family.per_class else 10
    settings = {"outer_bags": 2, "n_jobs": 1, "random_state": training.seed}
    return kind(interactions=interactions, monotone_constraints=training.signs, **settings)


def _ebm_absent(shape: Shape) -> str | None:
    return None if find_spec("interpret") else "it needs an optional package: pip install interpret-core"


_formula_entry = partial(Model, takes=means_or_times, inputs="frame", scales_target=False)

SHAPED = (
    _formula_entry(
        READABLE,
        "shaped",
        "A short formula, distilled from a black box",
        lambda params, training: _ReadableModel(training, params),
        seconds=_readable_seconds,
        needs_xgboost=True,
        fit_group=TEACHER_GROUP,
        details=_readable_details,
        holds_directions=True,
        revision="7",
        anchors_side=True,
        side_default=True,
        judged_alone=True,
        size=sizes.terms,
    ),
    _formula_entry(
        FREE_FORM,
        "shaped",
        "The formula without its --form, to show what that costs (runs only then)",
        lambda params, training: _ReadableModel(replace(training, form="free", final=False), params),
        seconds=_readable_seconds,
        needs_xgboost=True,
        fit_group=TEACHER_GROUP,
        holds_directions=True,
        optional=True,
        revision="5",
    ),
    _formula_entry(
        "mars",
        "shaped",
        "Multivariate adaptive regression splines",
        lambda params, training: _MarsModel(training, params),
        {"degree": OneOf(1, 2), "max_terms": OneOf(12, 24, 48)},
        ({"degree": 2, "max_terms": 30}, {"degree": 1, "max_terms": 30}),
        shortcut="terms",
        revision="3",
        size=sizes.terms,
        seconds=lambda shape: 0.03 + 2e-6 * min(shape.cells, 2_000_000),
    ),
    Model(
        "ebm",
        "shaped",
        "Explainable boosting machine (optional; runs only when named)",
        _ebm,
        inputs="masked",
        scales_target=False,
        takes=classes_or_any_number,
        declines=_ebm_absent,
        optional=True,
        holds_directions=True,
        seconds=lambda shape: 2 + 5e-5 * shape.cells,
    ),
)
