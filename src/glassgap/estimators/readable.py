"""The readable model as scikit-learn estimators."""

import copy
import textwrap
from collections.abc import Collection, Mapping
from functools import partial
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from numpy.random import RandomState
from sklearn.utils import check_random_state

from glassgap.core.errors import InputError
from glassgap.core.given_model import label_key
from glassgap.core.options import Form, check_names, texts
from glassgap.core.types import Floats, Ints, Json
from glassgap.deploy.model_file import estimator_document
from glassgap.deploy.schema import TwinOf
from glassgap.estimators.base import FormulaClassifier, FormulaEstimator, FormulaRegressor, merge_copies
from glassgap.estimators.teaching import checked_teacher, matched_classes, predictions
from glassgap.formula.constraints import Constraints
from glassgap.formula.distil import distil
from glassgap.formula.formula import Formula
from glassgap.formula.teacher.trained import train_teacher
from glassgap.formula.twin import FEWEST_ROWS, learn_twin
from glassgap.learners.training import Effort
from glassgap.tasks.task import Task

_DIRECTIONS: dict[object, int] = {1: 1, -1: -1, 0: 0, "+": 1, "-": -1}


class _Readable(FormulaEstimator):
    _twin: TwinOf | None = None
    fidelity_: float | None

    def __init__(
        self,
        max_terms: int = 30,
        *,
        teacher: Any = None,
        monotone: Mapping[Any, int | str] | None = None,
        form: Form = "free",
        special: Mapping[Any, Any] | None = None,
        require: Collection[Any] | None = None,
        effort: Effort = "full",
        random_state: Any = None,
    ) -> None:
        self.max_terms = max_terms
        self.teacher = teacher
        self.monotone = monotone
        self.form = form
        self.special = special
        self.require = require
        self.effort = effort
        self.random_state = random_state

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy that shares the teacher, which cloning would otherwise strip of its fit."""
        bare = copy.copy(self)
        bare.teacher = None
        cloned: Self = super(_Readable, bare).__sklearn_clone__()
        cloned.teacher = self.teacher
        return cloned

    def set_params(self, **params: Any) -> Self:
        """Set parameters, but none of the teacher's own."""
        if inner := [name for name in params if name.startswith("teacher__")]:
            raise InputError(
                f"{inner[0]} cannot be set, since a teacher is never refitted. Give another one."
            )
        super().set_params(**params)
        return self

    def __str__(self) -> str:
        return f"{textwrap.fill(str(self._twin), 105)}\n\n" * bool(self._twin) + super().__str__()

    def _document(self) -> Json:
        return estimator_document(self.formula_, self._development, self._twin)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _check_parameters(self) -> None:
        is_count = isinstance(self.max_terms, Integral) and self.max_terms >= 1
        self._require("max_terms", is_count, "a whole number of 1 or more")
        for name in ("monotone", "special"):
            self._require(name, isinstance(getattr(self, name), Mapping | None), "a dict by column, or None")
        self._require("form", isinstance(self.form, str), "'free', 'additive' or 'scorecard'")
        self._require("require", isinstance(self.require, Collection | None), "a list of columns, or None")
        self._require("effort", self.effort in get_args(Effort), "'quick' or 'full'")
        is_seed = isinstance(self.random_state, Integral | RandomState | None)
        self._require("random_state", is_seed, "a whole number, a RandomState or None")

    def _encode_classes(self, X: Any, y: np.ndarray) -> tuple[np.ndarray, Ints]:
        labels, codes = super()._encode_classes(X, y)
        if self.teacher is None:
            return labels, codes
        classes, _ = matched_classes(checked_teacher(self.teacher, X, classifies=True), labels)
        keys = list(map(label_key, classes.tolist()))
        return classes, np.array([keys.index(label_key(label)) for label in labels.tolist()])[codes]

    def _fit_rows(
        self,
        X: Any,
        features: pd.DataFrame,
        y: np.ndarray,
        task: Task,
        classes: tuple[str, ...],
        weights: Floats,
    ) -> Formula:
        if self.teacher is None:
            self._twin, self.fidelity_ = None, None
            return super()._fit_rows(X, features, y, task, classes, weights)
        teacher = checked_teacher(self.teacher, X, task.has_classes)
        order = matched_classes(teacher, self.classes_)[1] if task.has_classes else None
        distinct, _, weights = merge_copies(features, np.zeros(len(y)), weights)
        if len(distinct) < FEWEST_ROWS:
            raise InputError(
                f"A twin needs {FEWEST_ROWS} different rows, and X has {len(distinct)}. Give more."
            )
        ask = partial(predictions, teacher, X, distinct.index.to_numpy(), order)
        constraints = self._constraints(list(features.columns)).checked(distinct, task, self.max_terms)
        twin = learn_twin(
            distinct, ask, task, classes, weights, self.max_terms, constraints, self.effort, self._seed()
        )
        self._twin = TwinOf(
            teacher=teacher.name,
            rows=twin.rows,
            correlation=twin.correlation,
            mean_difference=twin.mean_difference,
        )
        self.teacher_ = str(self._twin)
        self.fidelity_ = np.nan if twin.correlation is None else twin.correlation
        return twin.formula

    def _fit_formula(
        self, features: pd.DataFrame, y: Floats | Ints, task: Task, classes: tuple[str, ...], weights: Floats
    ) -> Formula:
        asked = self._constraints(list(features.columns)).checked(features, task, self.max_terms)
        teacher = train_teacher(
            features,
            y,
            task,
            classes,
            constraints=asked,
            weights=weights,
            seed=self._seed(),
            effort=self.effort,
        )
        distilled = distil(teacher, self.max_terms, asked.form, with_path=False)
        self.teacher_ = distilled.teacher
        return distilled.formula

    def _constraints(self, names: list[str]) -> Constraints:
        def name(column: Any) -> str:
            by_position = isinstance(column, Integral) and 0 <= int(column) < len(names)
            return names[int(column)] if by_position else str(column)

        check_names("form", [self.form], get_args(Form))
        directions = {}
        for column, direction in (self.monotone or {}).items():
            if not isinstance(direction, str | int | float | Integral) or direction not in _DIRECTIONS:
                raise InputError(
                    f"The monotone direction of {column!r} is {direction!r}. "
                    "Use 1 or '+' for rising, and -1 or '-' for falling."
                )
            directions[name(column)] = _DIRECTIONS[direction]
        special = {name(column): texts(codes) for column, codes in (self.special or {}).items()}
        required = [self.require] if isinstance(self.require, str) else self.require
        require = () if required is None else tuple(dict.fromkeys(map(name, required)))
        return Constraints(directions, self.form, special, require)


class ReadableRegressor(FormulaRegressor, _Readable):
    """A short formula in the table's own columns, learned from a black box: its own, or yours.

    Printing a fitted model gives the formula, whose numbers are exactly those that `predict` uses.

    Parameters
    ----------
    max_terms : int, default=30
        The most terms, the intercept aside. Fewer are used when the data supports no more.
    teacher : fitted model, optional
        The formula is then a twin: it follows this model's predictions, whatever `y` says. The model gets
        rows in the form of `X`, and is never refitted or changed.
    monotone : dict, optional
        For numbers and ordered categoricals, by name or position: 1 or "+" if the prediction may never
        fall as the column rises, and -1 or "-" if it may never rise. This holds for every input.
    form : {"free", "additive", "scorecard"}, default="free"
        "additive" has no products. "scorecard" is additive, in steps and sets of levels only.
    special : dict, optional
        For each column, a code or a list of codes, such as ``{"months": -1}``. A code has an effect of
        its own, outside the column's range and direction.
    require : list, optional
        Columns that get a term whatever the data says of them.
    effort : {"full", "quick"}, default="full"
        "quick" has a smaller teacher and a shorter search.
    random_state : int, RandomState or None, default=None
        A number makes the fit repeatable.

    Attributes
    ----------
    terms_ : list
        The terms in printing order, each with `factors` and `coefficients`.
    formula_ : Formula
        The whole model, as `print` shows it.
    teacher_ : str
        The black box that suggested the terms, and any sampling of rows or columns.
    fidelity_ : float or None
        A twin's correlation with its teacher, on a fifth of the rows that its fit did not see.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from glassgap import ReadableRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = ReadableRegressor(max_terms=5, monotone={"bmi": "+"}, random_state=0).fit(X, y)
    >>> len(model.terms_)
    5
    """


class ReadableClassifier(FormulaClassifier, _Readable):
    """A short logistic or softmax formula, learned from a black box: its own, or yours.

    Parameters and attributes are those of `ReadableRegressor`, with `classes_`. `monotone` is the
    direction of the probability of `classes_[1]`, and is refused with more than two classes.
    A `teacher` needs `predict_proba` and `classes_`, and its classes become the twin's.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from glassgap import ReadableClassifier
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> model = ReadableClassifier(max_terms=5, random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.95
    True
    """
