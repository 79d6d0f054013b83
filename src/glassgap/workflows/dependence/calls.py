"""The fits behind partial dependence. `fold_predictions`, `fold_importance` and `trace` run on workers."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from glassgap.analysis.dependence.curves import Predictor
from glassgap.analysis.dependence.forest import Forest, is_forest, out_of_bag_importance
from glassgap.analysis.dependence.importance import loss_name, permutation_importance
from glassgap.analysis.dependence.summary import Budget, Importance, summarize_dependence
from glassgap.arrays import Floats, Ints, Json
from glassgap.catalog.black import BOOSTED_TREES
from glassgap.catalog.model import Model, Shape
from glassgap.catalog.shaped import READABLE
from glassgap.catalog.spaces import Params
from glassgap.engines.fitting import Fitted, fit_model
from glassgap.formula.formula import Formula
from glassgap.protocol.candidates import Pair
from glassgap.protocol.identity import rng_for, seed_for
from glassgap.protocol.settings import FitSettings
from glassgap.protocol.splits import Design, Split
from glassgap.report.wording import plural
from glassgap.tables.builtin import true_probability
from glassgap.tables.dataset import Dataset

IMPORTANCE_ROWS = 3000
_FEWEST_IMPORTANCE_ROWS = 200
_MOST_PERMUTATIONS = 5


@dataclass(frozen=True)
class Setup:
    """A model whose settings are already chosen."""

    model: Model
    params: Params
    settings: FitSettings
    most_rows: int | None = None

    def seconds(self, shape: Shape) -> float:
        limits = (shape.rows, self.most_rows, self.settings.row_limit(Pair(self.model)))
        return self.model.seconds(replace(shape, rows=min(filter(None, limits))))

    def fit(self, dataset: Dataset, rows: Ints, name: str) -> tuple[Fitted, str | None]:
        """The fitted model and, if it did not converge, why."""
        rng = rng_for(self.settings.seed, "refit", name)
        rows = rows[Design.of(dataset, False).take(rows).sample(self.most_rows, rng)]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            fitted = fit_model(dataset, rows, self.model, self.params, self.settings, name)
        trouble = [str(found.message) for found in caught if issubclass(found.category, ConvergenceWarning)]
        return fitted, trouble[-1].strip().splitlines()[0].rstrip(".:") if trouble else None


@dataclass(frozen=True)
class Permuting:
    """How many of each fold's test rows are permuted, and how often."""

    rows: int
    times: int

    @classmethod
    def within(cls, predictions: int, columns: int, splits: Sequence[Split]) -> "Permuting":
        wanted = int(np.clip(predictions // columns, _FEWEST_IMPORTANCE_ROWS, IMPORTANCE_ROWS))
        tested = sum(len(split.test) for split in splits)
        return cls(-(-wanted // len(splits)), int(np.clip(wanted // tested, 1, _MOST_PERMUTATIONS)))


def fold_predictions(dataset: Dataset, setup: Setup, split: Split, permuting: Permuting | None) -> Json:
    fitted, trouble = setup.fit(dataset, split.train, split.name)
    found = {"predictions": fitted.predict(dataset.features.iloc[split.test]), "converged": trouble is None}
    return found | (_permuted(dataset, fitted, split, permuting) if permuting else {})


def fold_importance(dataset: Dataset, setup: Setup, split: Split, permuting: Permuting) -> Json:
    return _permuted(dataset, setup.fit(dataset, split.train, split.name)[0], split, permuting)


def _permuted(dataset: Dataset, fitted: Fitted, split: Split, permuting: Permuting) -> Json:
    rng = rng_for(fitted.part.settings.seed, "importance", split.name)
    rows = split.test[Design.of(dataset, False).take(split.test).sample(permuting.rows, rng)]
    features, y, weights = dataset.features.iloc[rows], dataset.target[rows], dataset.weights(rows)
    return {
        "rises": permutation_importance(fitted.predict, features, y, weights, permuting.times, rng),
        "rows": len(rows),
    }


def held_out_importance(dataset: Dataset, folds: Sequence[Json], of_folds: int) -> Importance:
    rows = [fold["rows"] for fold in folds]
    which = plural(of_folds, "outer fold")
    statement = (
        f"Importance is the rise in the black box's {loss_name(dataset.task)} when a column is permuted, on "
        f"{sum(rows):,} test rows of {which if len(folds) == of_folds else f'{len(folds)} of the {which}'}. "
        "Each fold has its own fit, which never saw those rows."
    )
    rises = np.average([fold["rises"] for fold in folds], axis=0, weights=rows)
    return Importance(rises, "held_out", statement)


def trace(
    dataset: Dataset,
    setups: Mapping[str, Setup],
    importance: Importance | None,
    budget: Budget,
    formulas: Mapping[str, Json],
    whole_numbers: bool,
    scenario: str | None = None,
    split: Split | None = None,
) -> Json:
    """Fit the models on all rows, or a split's training rows, and compare their curves there.

    A random forest needs no `importance`.
    """
    dataset = dataset.take(split.train) if split else dataset
    part = split.name if split else "all rows"
    fits = {role: setup.fit(dataset, np.arange(len(dataset)), part) for role, setup in setups.items()}
    models = {role: _predictor(fitted) for role, (fitted, _) in fits.items()}
    models |= {role: Predictor(READABLE, Formula.from_json(f).predict) for role, f in formulas.items()}
    if scenario:
        models["truth"] = Predictor(scenario, lambda frame: _truth(scenario, dataset.classes[1], frame))
    seed = seed_for(setups["black"].settings.seed, "dependence")
    importance = importance or _out_of_bag(fits["black"][0], seed)
    summary = summarize_dependence(dataset, models, importance, budget, seed, whole_numbers)
    summary["converged"] = {}
    for role, (fitted, trouble) in fits.items():
        name, rows = models[role].name, len(fitted.part.rows)
        grows_trees = is_forest(fitted.estimator) or name in ("tree", BOOSTED_TREES)
        summary["converged"][role] = None if grows_trees else trouble is None
        if rows < len(dataset):
            summary["notes"].append(f"For this analysis, {name} was fitted on at most {rows:,} sampled rows.")
        if trouble:
            summary["warnings"].append(f"{name} did not converge, so its curves may be unstable ({trouble}).")
    return summary


def _truth(scenario: str, positive: str, frame: pd.DataFrame) -> Floats:
    probability = true_probability(scenario, frame["x1"].to_numpy(), frame["x2"].to_numpy())
    return probability if positive == "1" else 1 - probability


def _forest(fitted: Fitted) -> Forest:
    sources = fitted.part.dataset.features.columns.get_indexer(fitted.encoder.sources)
    return Forest(fitted.estimator, fitted.transform, sources)


def _predictor(fitted: Fitted) -> Predictor:
    plain = Predictor(fitted.model.name, fitted.predict)
    if not is_forest(fitted.estimator):
        return plain
    forest = replace(_forest(fitted), restore=lambda means: _restored(fitted, means))
    return replace(plain, forest=forest)


def _restored(fitted: Fitted, means: Floats) -> Floats:
    return fitted.part.restore(fitted.model, means if fitted.part.dataset.classes else means[:, 0])


def _out_of_bag(fitted: Fitted, seed: int) -> Importance:
    part = fitted.part
    rises = out_of_bag_importance(
        _forest(fitted), part.frame, part.target(fitted.model, part.rows), part.weights, seed
    )
    change = "fall in accuracy" if part.dataset.classes else "rise in squared error"
    statement = (
        f"Importance is each tree's {change} on its out-of-bag rows when a column is permuted, unscaled."
    )
    return Importance(rises, "out_of_bag", statement)
