"""The black side's champion: what a run stores of it, and its fit on the development rows."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.catalog.model import ROUNDS, Estimator
from glassgap.catalog.shaped import READABLE
from glassgap.core.errors import InputError
from glassgap.core.files import jsonable
from glassgap.core.options import split_keywords
from glassgap.core.types import Floats, Ints, Json
from glassgap.deploy.black_box import BlackBox, Inputs, Member
from glassgap.engines.fitting import Fitted, OutputScale, TrainingPart, fit_model, fit_pipeline
from glassgap.execution.store import Store
from glassgap.learners.target_encoding import TargetEncoding
from glassgap.learners.training import Training
from glassgap.protocol.breakdowns import BreakdownOptions
from glassgap.protocol.candidates import Candidate, Pair
from glassgap.protocol.competitors import Competitor
from glassgap.protocol.identity import content_key
from glassgap.protocol.options import Options
from glassgap.protocol.plan import Plan, plan_table
from glassgap.protocol.presets import PRESETS
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions, Roles

_NAME = "black champion"


def store_black_champion(plan: Plan, comparison: Comparison, store: Store) -> None:
    """Store the champion's members, with their mean weights over the folds and their usual settings."""
    members = []
    if champion := comparison.usual("black"):
        weights = {champion.name: 1.0}
        if champion.blends:
            weights = pd.DataFrame([fold.params for fold in champion.folds]).mean().to_dict()
        members = [
            {
                "name": name,
                "weight": weight / sum(weights.values()),
                "params": _usual_settings(plan, comparison.by_name[name]),
            }
            for name, weight in weights.items()
            if weight
        ]
    about: Json = {"name": champion and champion.name, "members": members, "table": plan.dataset.fingerprint}
    # An incumbent that was given as a model or an array has a name, which is no column.
    columns = {column["name"] for column in plan.dataset.reading["columns"]}
    about["incumbent"] = plan.dataset.roles.incumbent if plan.dataset.roles.incumbent in columns else None
    store.remember({_NAME: jsonable(about)})


def stored_black_champion(path: Path) -> Json:
    """What `store_black_champion` put in the store at `path`, or an error that says why it is absent."""
    if not path.exists():
        raise InputError(
            f"The black box's settings are in the run's store, and {path} is gone. Run it again."
        )
    with Store(path.parent) as store:
        champion = store.identity(_NAME)
    if champion is None:
        raise InputError("This run was made before a black box could be handed over. Repeat its command.")
    if not champion["members"]:
        raise InputError("No black box finished in this run. Add one to its models, such as xgboost.")
    return champion


def _usual_settings(plan: Plan, competitor: Competitor) -> Json:
    """The settings that won most often. Boosting's rounds are averaged, and raised for the extra rows."""
    keys = [content_key(fold.params | {ROUNDS: None}) for fold in competitor.folds]
    usual = Counter(keys).most_common(1)[0][0]
    won = [k for k, key in enumerate(keys) if key == usual]
    params = competitor.folds[won[-1]].params
    if not (competitor.pair and competitor.pair.model.stops_early and plan.preset.nested):
        return params
    growth = len(plan.saved_rows) / np.mean([len(plan.outer.splits[k].train) for k in won])
    rounds = np.mean([competitor.folds[k].params[ROUNDS] for k in won])
    return params | {ROUNDS: round(float(rounds * growth**0.4))}


def plan_again(table: Any, target: Any, stored: Json) -> Plan:
    """The plan of a finished run, from its table and the options in its manifest."""
    keywords = {name: value for name, value in stored.items() if name not in ("target", "custom", "baseline")}
    if "models" in keywords:
        # Without the baseline, a form or special codes need the formula.
        keywords["models"] = list(dict.fromkeys([*keywords["models"], READABLE]))
    reading, named, protocol, parts = split_keywords(keywords, ReadOptions, Roles, Options, BreakdownOptions)
    options = Options.from_keywords(**protocol)
    dataset = load_dataset(
        table,
        stored.get("target") if target is None else target,
        ReadOptions.from_keywords(**reading),
        Roles(**named),
        subgroups=BreakdownOptions.from_keywords(**parts).subgroup,
        may_group=not PRESETS[options.preset].replicates,
        special=options.special,
    )
    return plan_table(dataset, options)


def fit_black_champion(plan: Plan, champion: Json) -> BlackBox:
    """Fit what `store_black_champion` stored. Under a test column, it is the very model that was scored."""
    if plan.dataset.fingerprint != champion["table"]:
        raise InputError("This is not the table that the run compared models on. Pass that one, unchanged.")
    pairs, rows = {pair.name: pair for pair in plan.pairs}, plan.saved_rows
    members = []
    for own in champion["members"]:
        if own["name"] not in pairs:
            raise InputError(
                f"The black box includes your own model {own['name']!r}, which a folder does not keep. "
                "Repeat the call to compare, which reuses its fits, and ask its result."
            )
        fitted = _fit(plan, pairs[own["name"]], own["params"], rows, plan.saved_fit_name)
        members.append(Member(own["name"], own["weight"], own["params"], _Pipeline.of(fitted)))
    inputs = Inputs.of(plan.dataset.take(rows), plan.settings.special or {})
    return BlackBox(champion["name"], members, inputs, plan.dataset)


def _fit(plan: Plan, pair: Pair, params: Json, rows: Ints, name: str) -> Fitted:
    settings = plan.settings if pair.holds_directions else replace(plan.settings, monotone={})
    if not pair.extractor:
        return fit_model(plan.dataset, rows, pair.model, params, settings, name)
    own = {key: value for key, value in params.items() if key != "extractor"}
    part = TrainingPart(plan.dataset, rows, name, settings, final=True).prepared_for(pair)
    return fit_pipeline(part, pair, Candidate(own, params["extractor"]), rows[:0])


@dataclass(frozen=True)
class _Pipeline:
    """The steps of a `Fitted` without its table, which must not travel in a pickle."""

    means: TargetEncoding | None
    encoder: Estimator
    estimator: Estimator
    scale: OutputScale

    @classmethod
    def of(cls, fitted: Fitted) -> "_Pipeline":
        for own in (fitted.estimator, getattr(fitted.estimator, "learner_", None)):
            if own is not None and isinstance(training := getattr(own, "training", None), Training):
                own.training = replace(training, splits=lambda count: [], units=None, groups=None, shared={})
        return cls(
            fitted.part.means, fitted.encoder, fitted.estimator, fitted.part.output_scale(fitted.model)
        )

    def __call__(self, features: pd.DataFrame) -> Floats:
        frame = self.means.transform(features) if self.means else features
        matrix = frame if self.encoder is None else self.encoder.transform(frame)
        predict = self.estimator.predict_proba if self.scale.classes else self.estimator.predict
        return self.scale.restore(predict(matrix))
