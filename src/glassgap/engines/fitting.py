"""One model fitted on one set of training rows: the definition that every shortcut must match."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from glassgap.catalog.blocks import blocks_of, is_by_block
from glassgap.catalog.directed import as_directed
from glassgap.catalog.extractors import Extractor
from glassgap.catalog.model import ROUNDS, Estimator, Model
from glassgap.catalog.preprocessing import (
    NativeEncoder,
    StandardEncoder,
    encoded_width,
    split_columns,
    standard_steps,
)
from glassgap.catalog.spaces import Params
from glassgap.core.types import Floats, Ints
from glassgap.learners.kernel_svm import weighted
from glassgap.learners.level_means import many_level_columns
from glassgap.learners.target_encoding import TargetEncoding
from glassgap.learners.training import Training
from glassgap.protocol.candidates import Candidate, Pair
from glassgap.protocol.identity import rng_for, seed_for
from glassgap.protocol.settings import FitSettings
from glassgap.protocol.splits import Design
from glassgap.tables.dataset import Dataset
from glassgap.tasks.classes import class_probabilities
from glassgap.tasks.families import rows_per_event


@dataclass(frozen=True, eq=False)
class OutputScale:
    """How an estimator's output differs from a prediction: by absent classes, or by a centre and a spread."""

    classes: int
    present: Ints
    per_class: bool
    spread: tuple[float, float] | None

    def restore(self, raw: np.ndarray) -> Floats:
        values = np.asarray(raw, dtype=float)
        if not self.classes:
            return values * self.spread[1] + self.spread[0] if self.spread else values
        probabilities = np.zeros((len(values), self.classes))
        probabilities[:, self.present] = class_probabilities(values)
        return probabilities if self.per_class else probabilities[:, 1]


@dataclass(frozen=True, eq=False)
class TrainingPart:
    """Training rows, as estimators need them: classes numbered without gaps, and weights of mean 1."""

    dataset: Dataset
    rows: Ints
    name: str
    settings: FitSettings
    final: bool = False
    # The encoding of any columns with many levels, and its cross-fitted values for these rows.
    means: TargetEncoding | None = None
    cross_fitted: Floats | None = None

    def prepared_for(self, pair: Pair) -> "TrainingPart":
        """This part as the pair is fitted on it. Level means use every row, even if the model does not."""
        part = self._cross_fit(pair.model) if self.settings.gives_level_means(pair) else self
        return part.limited(self.settings.row_limit(pair))

    def _cross_fit(self, model: Model) -> "TrainingPart":
        if set(many_level_columns(self.dataset.features)) <= set(self.settings.monotone):
            return self
        y, training = self.target(model, self.rows), self.training(model)
        means, own = TargetEncoding.cross_fit(self.frame, y, self.weights, training, self.design.times)
        return replace(self, means=means, cross_fitted=own)

    def with_means(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows from outside this part, in the columns of its `frame`."""
        return self.means.transform(frame) if self.means else frame

    def limited(self, limit: int | None) -> "TrainingPart":
        """This part, or a seeded sample of `limit` of its rows."""
        if limit is None or limit >= len(self.rows):
            return self
        kept = self.design.sample(limit, rng_for(self.settings.seed, "limit", self.name))
        own = None if self.cross_fitted is None else self.cross_fitted[kept]
        return replace(self, rows=self.rows[kept], cross_fitted=own)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.dataset, self.settings.keeps_repeats).take(self.rows)

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = self.dataset.features.iloc[self.rows].reset_index(drop=True)
        if self.means is None or self.cross_fitted is None:
            return frame
        return self.means.with_values(frame, self.cross_fitted)

    @cached_property
    def present(self) -> Ints:
        """The classes that these rows hold."""
        return np.unique(self.dataset.target[self.rows] if self.dataset.classes else []).astype(int)

    @cached_property
    def weights(self) -> Floats | None:
        weights = self.dataset.training_targets(self.rows)[1]
        return None if weights is None else weights / weights.mean()

    @cached_property
    def _shared(self) -> dict[str, Any]:
        return {}

    @cached_property
    def _spread(self) -> tuple[float, float]:
        return self.dataset.task.family.standard(*self.dataset.training_targets(self.rows))

    @cached_property
    def _rows_per_event(self) -> float | None:
        is_rate = self.dataset.task.predicts_mean and self.dataset.task.family.link.is_positive
        return rows_per_event(*self.dataset.training_targets(self.rows)) if is_rate else None

    @cached_property
    def _columns(self) -> tuple[list[str], list[str]]:
        return split_columns(self.directed(self.with_means(self.dataset.features.iloc[:0])))

    def scales(self, model: Model) -> bool:
        task = self.dataset.task
        return model.scales_target and task.predicts_mean and not task.has_classes

    def target(self, model: Model, rows: Ints) -> np.ndarray:
        """These rows' targets as the model takes them: renumbered classes, or scaled numbers."""
        y = self.dataset.training_targets(rows)[0]
        if self.dataset.classes:
            return np.asarray(np.searchsorted(self.present, y))
        if not self.scales(model):
            return y
        y = (y - self._spread[0]) / self._spread[1]
        step = model.target_step if self.dataset.task.family.quadratic else None
        return np.asarray(np.round(y / step) * step) if step else y

    def restore(self, model: Model, raw: np.ndarray) -> Floats:
        """An estimator's output as a prediction: in the target's units, or for all the table's classes."""
        return self.output_scale(model).restore(raw)

    def output_scale(self, model: Model) -> OutputScale:
        spread = self._spread if self.scales(model) else None
        return OutputScale(
            len(self.dataset.classes), self.present, self.dataset.task.family.per_class, spread
        )

    def inputs(self, model: Model) -> str:
        """The encoding that the model gets in this run: "standard", "native", "frame" or "masked"."""
        native = model.inputs == "native"
        return "standard" if native and not self.settings.recipe.allows_native else model.inputs

    def encoder(self, model: Model) -> Estimator:
        if model.inputs == "masked" and (special := self.settings.special):
            return FunctionTransformer(lambda frame: frame.mask(frame.isin(dict(special))))
        kind = {"standard": StandardEncoder, "native": NativeEncoder}.get(self.inputs(model))
        return self.behind_directions(kind(self.settings.recipe)) if kind else None

    @cached_property
    def directed(self) -> Callable[[pd.DataFrame], pd.DataFrame]:
        return partial(as_directed, monotone=self.settings.monotone, special=self.settings.special or {})

    def behind_directions(self, encoder: Estimator) -> Estimator:
        """The encoder, after a step that turns monotone columns and special codes into numbers."""
        if not self.settings.monotone and not self.settings.special:
            return encoder
        return make_pipeline(FunctionTransformer(self.directed), encoder)

    @cached_property
    def numeric_width(self) -> int:
        return encoded_width(self.directed(self.frame)[self._columns[0]], self.settings.recipe)

    def extraction(self, extractor: Extractor, params: Params) -> Estimator:
        if is_by_block(params):
            return ColumnTransformer(
                [
                    (block, self.extraction(own, settings) if own else "passthrough", columns)
                    for block, columns, own, settings in blocks_of(params, self.numeric_width)
                ]
            )
        seed = seed_for(self.settings.seed, self.name, extractor.name)
        return extractor.build(params, seed, self.settings.landmarks)

    def signs(self, matrix: Any) -> Ints | None:
        """The direction that each column of the matrix must hold. Numbers come first; the rest are free."""
        if matrix is None or not self.settings.monotone:
            return None
        names = matrix.columns if isinstance(matrix, pd.DataFrame) else self._columns[0]
        signs = [self.settings.monotone.get(name, 0) for name in names]
        return np.pad(signs, (0, matrix.shape[1] - len(signs)))

    def training(self, model: Model, matrix: Any = None) -> Training:
        settings, (numeric, categorical) = self.settings, self._columns
        return Training(
            self.dataset.task.among(len(self.present)),
            tuple(self.dataset.classes[label] for label in self.present),
            len(self.rows),
            seed_for(settings.seed, self.name, model.fit_group or model.name),
            lambda count: self.design.inner(count, rng_for(settings.seed, "own splits", self.name)),
            tuple(numeric),
            len(categorical) if self.inputs(model) == "native" else 0,
            dict(settings.monotone),
            settings.max_terms,
            settings.effort,
            self.final,
            self.signs(matrix),
            self.design.units,
            settings.form,
            settings.special or {},
            settings.require,
            groups=self.dataset.groups(self.rows),
            rows_per_event=self._rows_per_event,
            shared=self._shared,
        )

    def fit(self, model: Model, params: Params, matrix: Any, **validation: Any) -> Estimator:
        estimator = model.build(params, self.training(model, matrix))
        weights = weighted(self.weights if model.takes_weights else None)
        estimator.fit(matrix, self.target(model, self.rows), **weights, **validation)
        return estimator

    def validation(self, model: Model, matrix: Floats, rows: Ints) -> dict[str, Any]:
        """The keywords that make boosting stop early on these inner rows."""
        known = np.isin(self.dataset.target[rows], self.present) if self.dataset.classes else slice(None)
        weights = self.dataset.training_targets(rows[known])[1]
        return {
            "eval_set": [(matrix[known], self.target(model, rows[known]))],
            "sample_weight_eval_set": None if weights is None else [weights],
            "verbose": False,
        }

    def output(self, estimator: Estimator, matrix: Any) -> np.ndarray:
        return np.asarray(
            estimator.predict_proba(matrix) if self.dataset.classes else estimator.predict(matrix)
        )


@dataclass(frozen=True, eq=False)
class Fitted:
    part: TrainingPart
    model: Model
    # None for a model that takes the frame as it is.
    encoder: Estimator
    estimator: Estimator

    def transform(self, frame: pd.DataFrame) -> Any:
        frame = self.part.with_means(frame)
        return frame if self.encoder is None else self.encoder.transform(frame)

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self.part.restore(self.model, self.part.output(self.estimator, self.transform(frame)))


def fit_pipeline(part: TrainingPart, pair: Pair, candidate: Candidate, valid: Ints) -> Fitted:
    """Fit preprocessing, extractor and model from scratch. `valid` only stops boosting early."""
    model, standard = pair.model, part.inputs(pair.model) == "standard"
    encoder = part.encoder(model)
    if standard:
        encoder = part.behind_directions(standard_steps(part.directed(part.frame), part.settings.recipe))
    if pair.extractor:
        encoder = make_pipeline(encoder, part.extraction(pair.extractor, candidate.extractor))
    return _fit(part, model, candidate.model, encoder, valid)


def fit_model(
    dataset: Dataset, rows: Ints, model: Model, params: Params, settings: FitSettings, name: str = "all rows"
) -> Fitted:
    """Fit a model with chosen settings. With a split's rows and name, it is that split's model again."""
    part = TrainingPart(dataset, rows, name, settings, final=True).prepared_for(Pair(model))
    if model.needs_validation(params):
        train, valid = part.training(model).splits(1)[0]
        inner = TrainingPart(dataset, part.rows[train], name, settings).prepared_for(Pair(model))
        trial = _fit(inner, model, params, inner.encoder(model), part.rows[valid])
        params = params | {ROUNDS: trial.estimator.best_iteration + 1}
    return _fit(part, model, params, part.encoder(model), rows[:0])


def _fit(part: TrainingPart, model: Model, params: Params, encoder: Estimator, valid: Ints) -> Fitted:
    matrix = part.frame if encoder is None else encoder.fit_transform(part.frame)
    validation = {}
    if model.needs_validation(params):
        held_out = part.with_means(part.dataset.features.iloc[valid])
        validation = part.validation(model, encoder.transform(held_out), valid)
    return Fitted(part, model, encoder, part.fit(model, params, matrix, **validation))
