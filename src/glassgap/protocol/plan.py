"""Everything that a run on one table will do, settled before anything is fitted."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glassgap.catalog.baseline import baseline_models, is_written
from glassgap.catalog.black import with_two_columns
from glassgap.catalog.blocks import block_widths
from glassgap.catalog.model import GLASS_SIDES, Model, Shape
from glassgap.catalog.preprocessing import PUBLISHED, encoded_width
from glassgap.catalog.shaped import READABLE
from glassgap.core.boosting import require_xgboost
from glassgap.core.errors import InputError
from glassgap.core.files import jsonable
from glassgap.core.options import names
from glassgap.core.types import Ints, Json
from glassgap.formula.constraints import Constraints
from glassgap.protocol.candidates import Candidate, Pair, candidates_of, pairs_of
from glassgap.protocol.contest import Contest, Round
from glassgap.protocol.identity import rng_for
from glassgap.protocol.options import Options
from glassgap.protocol.outer import OuterSplits, counts, outer_splits, with_another_repeat
from glassgap.protocol.presets import PRESETS, Preset
from glassgap.protocol.settings import FitSettings
from glassgap.protocol.splits import Design, Split
from glassgap.tables.dataset import Dataset
from glassgap.tables.grouping import without_found_groups
from glassgap.tasks.metrics import Metric


@dataclass(frozen=True, eq=False)
class Plan:
    """One table with its splits, metric, models and candidate settings."""

    dataset: Dataset
    rows_available: int
    options: Options
    metric: Metric
    settings: FitSettings
    design: Design
    outer: OuterSplits
    # The most columns that any training part is encoded to.
    width: int
    # Whether the first repeat's held-out predictions are stored.
    keeps_predictions: bool = True
    # The user's own model, and any extension of it.
    baselines: tuple[Model, ...] = ()

    @property
    def preset(self) -> Preset:
        return PRESETS[self.options.preset]

    @property
    def saved_split(self) -> Split | None:
        """The user's own split, where the models that it scored are those to save and to describe."""
        return self.outer.splits[0] if self.outer.kind == "test_column" and not self.options.refit else None

    @property
    def saved_rows(self) -> Ints:
        """The rows that saved models are fitted on."""
        return self.saved_split.train if self.saved_split else np.arange(len(self.dataset))

    @property
    def saved_fit_name(self) -> str:
        """The name that seeds the fit of a saved model, so that it equals any fit that was scored."""
        return self.saved_split.name if self.saved_split else "all rows"

    @cached_property
    def tuning_settings(self) -> FitSettings:
        """The fit settings for inner splits, which spend less than those for outer ones.

        A model that sees a small part of a table seldom leads, so little is spent on its settings.
        Nor is much spent on an extractor's, which take no part in the verdict.
        """

        def tuned_on(limit: int) -> int:
            is_small = self.preset.halves_small_samples and 2 * limit < len(self.dataset)
            return limit // 2 if is_small else limit

        own = self.settings
        return replace(
            own,
            effort=self.preset.tuning_effort,
            landmarks=self.preset.tuning_landmarks or own.landmarks,
            fit_rows={name: tuned_on(limit) for name, limit in own.fit_rows.items()},
        )

    @cached_property
    def contest(self) -> Contest:
        return Contest(
            self.dataset,
            self.design,
            self.rounds,
            self.metric,
            None if self.options.margin is None else float(self.options.margin),
            self.options.seed,
            nested=self.preset.nested,
            provisional=self.preset.provisional,
            directed=bool(self.options.monotone),
            keeps_predictions=self.keeps_predictions,
            keeps_every_repeat=self.preset.measures_noise,
            form=self.options.form,
        )

    @cached_property
    def pairs(self) -> list[Pair]:
        return [*pairs_of(self.options), *map(Pair, self.baselines)]

    @cached_property
    def widths(self) -> dict[str, int]:
        """The number of encoded columns in the numeric block and in the categorical block."""
        return block_widths(self.dataset.features, self.preset.recipe)

    @cached_property
    def skipped(self) -> dict[Pair, str]:
        """The pairs that will not run, each with its reason."""
        splits = [split for round_ in self.rounds for split in (*round_.tuning, *round_.scoring)]
        shape = self.shape(max(len(split.train) for split in splits))
        if (labels := self.design.strata) is not None:
            sizes = np.concatenate([np.bincount(labels[split.train]) for split in splits])
            shape = replace(shape, rarest_class_rows=int(sizes[sizes > 0].min()))
        reasons = {}
        for pair in self.pairs:
            seen = (
                replace(shape, width=min(shape.width, pair.extractor.most_components))
                if pair.extractor
                else shape
            )
            if not pair.model.takes(shape.task):
                reasons[pair] = f"it is not a model for {shape.task.description}"
            elif pair.extractor and self.widths.get(str(self.options.extract_from)) == 0:
                reasons[pair] = f"the table has no {self.options.extract_from} columns to extract from"
            elif reason := pair.model.declines(seen):
                reasons[pair] = reason
        return reasons

    @cached_property
    def candidates(self) -> dict[Pair, tuple[Candidate, ...]]:
        """The pairs that are fitted, with the settings that each tries."""
        fitted = [pair for pair in self.pairs if pair not in self.skipped and not pair.model.blends]
        return {pair: self._candidates(pair) for pair in fitted}

    def _candidates(self, pair: Pair) -> tuple[Candidate, ...]:
        drawn = candidates_of(pair, self.options, self.widths)
        if self.preset.replicates or pair.model.inputs != "native":
            return drawn
        columns = self.dataset.features.shape[1]
        return tuple(replace(own, model=with_two_columns(own.model, columns)) for own in drawn)

    @cached_property
    def rounds(self) -> list[Round]:
        """The tuning and scoring splits: one round for each outer split if nested, and else one in all."""
        splits = self.outer.splits
        if self.preset.nested:
            return [Round(self._tuning(split.name, split.train), [split]) for split in splits]
        given = self.outer.kind == "test_column"
        return [
            Round(
                self._tuning("all rows", splits[0].train if given else np.arange(len(self.dataset))), splits
            )
        ]

    def _tuning(self, name: str, rows: Ints) -> list[Split]:
        """The inner splits of these training rows, or an error if none can be made."""
        if splits := self._inner(name, rows):
            return splits
        raise InputError(
            f"The training rows of {self.dataset.name} cannot be split again for tuning: in one fold "
            f"{counts(self.dataset, self.design.take(rows))}. Use a table with more of them."
        )

    def _inner(self, name: str, rows: Ints) -> list[Split]:
        """The inner splits of these training rows, sampled down to the preset's limit."""
        rng, limit = rng_for(self.options.seed, "inner", name), self.preset.tuning_rows(len(self.dataset))
        design, splits = self.design.take(rows), []
        for number, sides in enumerate(design.inner(self.preset.inner_folds(len(rows)), rng)):
            train, valid = (rows[side[design.take(side).sample(limit, rng)]] for side in sides)
            splits.append(Split(f"{name} inner {number}", train, valid))
        # In time, the last folds train on the most rows.
        while sum(len(split.test) for split in splits[1:]) >= (self.preset.enough_validation or math.inf):
            del splits[0]
        return splits

    def repeated(self) -> "Plan | None":
        """The plan with one more repeat, or None if the user, the preset or the rows allow no more."""
        if self.options.repeats or self.outer.repeats >= self.preset.most_repeats(len(self.dataset)):
            return None
        outer = with_another_repeat(self.outer, self.design, self.options.seed)
        if not outer or not all(self._inner(split.name, split.train) for split in outer.splits):
            return None
        plan = replace(self, outer=outer)
        # A new split may lack the rows that a model needs, which must not cost it the score that it has.
        return plan if plan.skipped == self.skipped else None

    @cached_property
    def has_flags(self) -> bool:
        """Whether a number is missing somewhere, so that its column may be encoded with a flag."""
        numbers = self.dataset.features.select_dtypes("number")
        return self.settings.recipe.flags_missing and bool(numbers.isna().any(axis=None))

    def may_lead(self, pair: Pair) -> bool:
        """Whether it can stand for its side, which a model that may break a stated direction cannot."""
        return pair.holds_directions or not self.options.monotone

    def has_form(self, pair: Pair) -> bool:
        """Whether it has the form asked for. A linear model is additive and, of labels alone, a card."""
        form = self.options.form
        if form == "free" or pair.model.name == READABLE:
            return True
        is_banded = not self.options.monotone and (self.dataset.features.dtypes == "category").all()
        return pair.model.is_linear and not pair.extractor and bool(form == "additive" or is_banded)

    def needs_tuning(self, pair: Pair) -> bool:
        """Whether anything will be chosen by this pair's inner score."""
        if len(self.candidates[pair]) > 1:
            return True
        if pair.model.outsider or (pair.side == "shaped" and not self.has_form(pair)):
            return False
        rivals = GLASS_SIDES if pair.side in GLASS_SIDES else (pair.side,)
        contested = sum(other.side in rivals and not other.model.outsider for other in self.candidates) > 1
        return self.preset.nested and (contested or pair.model.stops_early)

    def shape(self, rows: int) -> Shape:
        return Shape(self.dataset.task, rows, self.width, len(self.dataset.classes), rows)

    @property
    def identity(self) -> Json:
        """What must agree for two commands to share a run folder. The list of models may differ."""
        options, roles = self.options, self.dataset.roles
        return {
            "preset": options.preset,
            "metric": self.metric.name,
            "folds": self.outer.folds,
            "repeats": self.outer.repeats,
            "draws": options.draws,
            "max_terms": options.max_terms,
            "seed": options.seed,
            "monotone": dict(options.monotone),
            **({} if options.form == "free" else {"form": options.form}),
            **({"special": jsonable(dict(special))} if (special := self.settings.special) else {}),
            **({"require": list(self.settings.require)} if options.require else {}),
            "rows": len(self.dataset),
            **{role: getattr(roles, role) for role in ("group", "time", "test_column", "weight")},
            **self.dataset.task.settings,
            "table": self.dataset.fingerprint,
        }


def plan_table(dataset: Dataset, options: Options, keeps_predictions: bool = True) -> Plan:
    """Plan a run. Groups that the user did not ask for give way if they leave no workable splits."""
    try:
        return _plan_table(dataset, options, keeps_predictions)
    except InputError:
        if (ungrouped := without_found_groups(dataset)) is None:
            raise
    return _plan_table(ungrouped, options, keeps_predictions)


def _plan_table(dataset: Dataset, options: Options, keeps_predictions: bool) -> Plan:
    preset, available = PRESETS[options.preset], len(dataset)
    # The publications split at random, whatever the rows.
    keeps_repeats = preset.recipe != PUBLISHED
    asked = _constraints(dataset, options)
    limit = options.max_rows or preset.max_rows
    if limit and limit < available:
        dataset = dataset.take(Design.of(dataset, False).sample(limit, rng_for(options.seed, "sample")))
    metric, design = metric_for(dataset, options), Design.of(dataset, keeps_repeats)
    width = encoded_width(dataset.features, preset.recipe)
    settings = FitSettings(
        options.seed,
        preset.recipe,
        keeps_repeats,
        options.monotone,
        options.max_terms,
        preset.effort,
        preset.landmarks,
        preset.row_limits(width),
        form=asked.form,
        special=asked.special or None,
        require=asked.require,
    )
    outer = outer_splits(dataset, design, options)
    plan = Plan(dataset, available, options, metric, settings, design, outer, width, keeps_predictions)
    plan = replace(plan, baselines=baseline_models(options.baseline, dataset, asked.special))
    if not plan.candidates:
        reasons = [f"{pair.name}: {reason}" for pair, reason in plan.skipped.items() if not pair.extractor]
        why = "; ".join(reasons) or "the blend needs other black boxes"
        raise InputError(f"No model asked for can run on {dataset.name} ({why}). Name others with --models.")
    if any(pair.model.needs_xgboost for pair in plan.candidates):
        require_xgboost()
    lacks_margin = options.margin is None and metric.margin is None
    if lacks_margin and any(pair.side == "black" for pair in plan.candidates):
        raise InputError(
            f"{metric.label} is in the target's units, so there is no usual margin. Give --margin: "
            f"the smallest fall in {metric.label} that would justify a black box."
        )
    return plan


def metric_for(dataset: Dataset, options: Options) -> Metric:
    """The metric that was asked for, or else the task's default for this kind of split."""
    task, shifted = dataset.task, bool(dataset.by_row.keys() & {"group", "time", "test_column"})
    metric = task.metric(options.metric) if options.metric else task.default_metric(shifted)
    if metric is None:
        fitting = ", ".join(other.name for other in task.metrics)
        raise InputError(
            f"--metric {options.metric} does not apply to {task.description}. Choose from {fitting}."
        )
    return metric


def _constraints(dataset: Dataset, options: Options) -> Constraints:
    """The options' constraints on the formula, checked against the table."""
    known = dataset.features.columns
    # Only the table shows whether a comma is part of a name.
    require = (name for text in options.require for name in ([text] if text in known else names(text)))
    asked = Constraints(options.monotone, options.form, options.special, tuple(dict.fromkeys(require)))
    models = PRESETS[options.preset].models if options.models is None else options.models
    # A form and special codes also shape a baseline and its additions.
    is_idle = (asked.form != "free" or asked.special) and not is_written(options.baseline)
    if (is_idle or asked.require) and READABLE not in models:
        raise InputError(
            "--form, --special and --require shape the readable formula, which this run does not fit. "
            f"Add {READABLE} to --models, or leave them out."
        )
    return asked.checked(dataset.features, dataset.task, options.max_terms, dashes="--")
