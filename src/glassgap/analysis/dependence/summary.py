"""Two fitted models to their curves and the distance between them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassgap.analysis.dependence.curves import (
    Predictor,
    distance,
    partial_dependence,
    representative_rows,
    with_typical_rare_level,
)
from glassgap.analysis.dependence.extrapolation import find_extrapolation
from glassgap.analysis.dependence.grid import detail_values, histogram, is_numeric, make_grid
from glassgap.analysis.dependence.importance import Importance, relative_importance
from glassgap.analysis.dependence.interactions import strongest_interactions
from glassgap.core.types import Floats, Ints
from glassgap.results.dependence import Curve, Dependence, Detail, Feature, InteractionSearch, Scatter
from glassgap.tables.dataset import Dataset

DRAWN_COLUMNS = 6
INTERACTING_COLUMNS = 8
_INTERACTION_ROWS = 1000
_SCATTER_ROWS = 600
_FEWEST_ROWS = 50
# On a wider table, columns of no importance get no curve. They add nothing to delta.
_WIDE = 100


@dataclass(frozen=True)
class Budget:
    """The most rows that a curve averages over, and the most predictions for all curves of one model."""

    rows: int
    predictions: int

    def rows_for(self, points: int) -> int:
        return min(self.rows, max(_FEWEST_ROWS, self.predictions // points))


def summarize_dependence(
    dataset: Dataset,
    models: Mapping[str, Predictor],
    importance: Importance,
    budget: Budget,
    seed: int,
    whole_numbers: bool = True,
) -> Dependence:
    """Compare `models["black"]` with `models["glass"]`. Further models only have their curves drawn."""
    rng = np.random.default_rng(seed)
    features, weights = dataset.features, dataset.by_row.get("weight")
    relative = relative_importance(importance.raw)
    order = np.argsort(-relative, kind="stable")
    names = list(features.columns[order])
    traced = names if len(names) <= _WIDE else names[: np.count_nonzero(relative)]
    grids = {name: make_grid(features[name], weights, whole_numbers) for name in names}
    grids |= {name: with_typical_rare_level(grids[name], models["black"], features, rng) for name in traced}
    details = {
        name: detail_values(features[name])
        for name in names[:DRAWN_COLUMNS]
        if _is_varying_number(features[name])
    }

    size = budget.rows_for(sum(len(grids[name]) for name in traced) + sum(map(len, details.values())))
    rows, row_weights = features, weights
    if size < len(features):
        predicts = [models[role].predict for role in ("black", "glass")]
        chosen = representative_rows(predicts, features, weights, size, rng)
        rows, row_weights = features.iloc[chosen], None
    curves = _curves_by_column_and_role(models, rows, [grids[name].values for name in traced], row_weights)
    detail_curves = _curves_by_column_and_role(models, rows, list(details.values()), row_weights)

    scale = dataset.task.prediction_scale(dataset.target, weights)
    apart = {
        name: float(grids[name].weights @ distance(np.array(own["black"]), np.array(own["glass"]))) / scale
        for name, own in curves.items()
    }
    parts = relative[order] * [apart.get(name, 0.0) for name in names]
    delta, extrapolation = sum(parts), find_extrapolation(features, rng)
    entries = [
        Feature(
            name=str(name),
            kind="numeric" if is_numeric(features[name]) else "categorical",
            importance=relative[j],
            raw_importance=importance.raw[j],
            delta=apart.get(name),
            share=part / delta if delta else 0.0,
            grid=grids[name].points(),
            weights=grids[name].weights.tolist(),
            curves=curves.get(name),
            pooled_levels=grids[name].pooled_levels,
            histogram=histogram(features[name], weights) if name in details else None,
            detail=Detail(grid=details[name].tolist(), curves=detail_curves[name])
            if name in details
            else None,
            extrapolation=extrapolation.get(name),
        )
        for j, name, part in zip(order, names, parts, strict=True)
    ]

    leading = names[: np.count_nonzero(relative)][:INTERACTING_COLUMNS]
    paired = _sample(len(features), min(4 * size, _INTERACTION_ROWS), rng)
    return Dependence(
        delta=delta,
        delta_over_p=delta / len(names),
        task=dataset.task.name,
        target=dataset.target_name,
        unit=dataset.task.prediction_unit(dataset.target_name),
        classes=dataset.classes,
        models={role: model.name for role, model in models.items()},
        rows=len(features),
        rows_averaged=len(rows),
        importance_method=importance.method,
        features=entries,
        interactions=strongest_interactions(
            # This search costs more than the curves, so of a blend it takes the first member.
            next((own for _, own in models["black"].members), models["black"]).predict,
            dataset.task,
            features.iloc[paired],
            dataset.weights(paired),
            leading,
            rng,
        ),
        interaction_search=InteractionSearch(columns=len(leading), rows=len(paired)),
        scatter=_scatter(dataset, names[:2], rng),
    )


def disagreement(rows: Dataset, black: Floats, glass: Floats) -> float:
    """The mean absolute difference between two models' predictions, on the scale of delta."""
    weights = rows.by_row.get("weight")
    apart = float(np.average(distance(black, glass), weights=weights))
    return apart / rows.task.prediction_scale(rows.target, weights)


def _is_varying_number(column: pd.Series) -> bool:
    return is_numeric(column) and column.nunique() > 1


def _sample(rows: int, size: int, rng: np.random.Generator) -> Ints:
    return np.sort(rng.choice(rows, min(rows, size), replace=False))


def _curves_by_column_and_role(
    models: Mapping[str, Predictor], rows: pd.DataFrame, values: list[pd.Series], weights: Floats | None
) -> dict[object, dict[str, Curve]]:
    by_role = {role: partial_dependence(model, rows, values, weights) for role, model in models.items()}
    return {own.name: {role: by_role[role][j].tolist() for role in models} for j, own in enumerate(values)}


def _scatter(dataset: Dataset, names: list[str], rng: np.random.Generator) -> Scatter | None:
    """A sample of rows on the two named columns with their target, or None if no row has both."""
    complete = np.flatnonzero(dataset.features[names].notna().all(axis=1))
    if len(names) < 2 or len(complete) == 0:
        return None
    rows = complete[_sample(len(complete), _SCATTER_ROWS, rng)]
    columns = (dataset.features[name].iloc[rows] for name in names)
    x, y = (column.tolist() if is_numeric(column) else list(map(str, column)) for column in columns)
    target = dataset.target if dataset.classes else dataset.task.outcome(dataset.target)
    scatter = Scatter(columns=(str(names[0]), str(names[1])), x=x, y=y, target=target[rows].tolist())
    # Rare or censored outcomes show little on a scale of colour.
    if (events := dataset.task.events(dataset.target)) is not None and not events.all():
        return scatter.replace(target=events[rows].astype(int).tolist(), marks_events=True)
    return scatter
