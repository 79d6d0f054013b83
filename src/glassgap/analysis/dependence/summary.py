"""The `dependence` entry of a result: curves, their distance, and what a reader should know about them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassgap.analysis.dependence.curves import (
    Predictor,
    distance,
    partial_dependence,
    representative_rows,
    target_scale,
)
from glassgap.analysis.dependence.extrapolation import find_extrapolation
from glassgap.analysis.dependence.grid import Grid, detail_values, histogram, is_numeric, make_grid
from glassgap.analysis.dependence.importance import relative_importance
from glassgap.analysis.dependence.interactions import strongest_interactions
from glassgap.arrays import Floats, Ints, Json, Task
from glassgap.files import jsonable
from glassgap.tables.dataset import Dataset

DRAWN_COLUMNS = 6
INTERACTING_COLUMNS = 8
_INTERACTION_ROWS = 1000
_SCATTER_ROWS = 600
_FEWEST_ROWS = 50
# On a wider table, columns of no importance get no curve. They add nothing to delta.
_WIDE = 100
_NOTABLE_IMPORTANCE = 0.02


@dataclass(frozen=True, eq=False)
class Importance:
    """`method` is out_of_bag, held_out or given_rows, and `statement` says it in a sentence."""

    raw: Floats
    method: str
    statement: str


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
) -> Json:
    """Compare `models["black"]` with `models["glass"]`. Further models only have their curves drawn."""
    rng = np.random.default_rng(seed)
    features, weights = dataset.features, dataset.by_row.get("weight")
    relative = relative_importance(importance.raw)
    order = np.argsort(-relative, kind="stable")
    names = list(features.columns[order])
    traced = names if len(names) <= _WIDE else names[: np.count_nonzero(relative)]
    grids = {name: make_grid(features[name], weights, whole_numbers) for name in names}
    details = [detail_values(features[name]) for name in names[:DRAWN_COLUMNS] if _varies(features[name])]

    size = budget.rows_for(sum(len(grids[name]) for name in traced) + sum(map(len, details)))
    rows, row_weights = features, weights
    if size < len(features):
        predicts = [models[role].predict for role in ("black", "glass")]
        chosen = representative_rows(predicts, features, weights, size, rng)
        rows, row_weights = features.iloc[chosen], None
    curves = _curves(models, rows, [grids[name].values for name in traced], row_weights)
    detail_curves = _curves(models, rows, details, row_weights)

    scale = target_scale(dataset.task, dataset.target, weights)
    extrapolation = find_extrapolation(features, rng)
    entries: dict[str, Json] = {
        name: _entry(grids[name], curves.get(name), scale)
        | {
            "importance": relative[j],
            "raw_importance": importance.raw[j],
            "extrapolation": extrapolation.get(name),
        }
        for j, name in zip(order, names, strict=True)
    }
    for values in details:
        entries[values.name]["histogram"] = histogram(features[values.name], weights)
        entries[values.name]["detail"] = {"grid": values.to_numpy(), "curves": detail_curves.get(values.name)}
    delta = _share_out([entries[name] for name in traced])

    leading = [name for name in names[:INTERACTING_COLUMNS] if entries[name]["importance"] > 0]
    paired = _sample(len(features), min(4 * size, _INTERACTION_ROWS), rng)
    interactions = strongest_interactions(
        models["black"].predict, dataset.task, features.iloc[paired], dataset.weights(paired), leading, rng
    )
    summary = {
        "delta": delta,
        "delta_over_p": delta / len(names),
        "disagreement": None,
        "task": dataset.task,
        "target": dataset.target_name,
        "classes": dataset.classes,
        "models": {role: model.name for role, model in models.items()},
        "rows": len(features),
        "rows_averaged": len(rows),
        "importance_method": importance.method,
        "features": list(entries.values()),
        "interactions": interactions,
        "interaction_search": {"columns": len(leading), "rows": len(paired)},
        "scatter": _scatter(dataset, names[:2], rng),
        "notes": [
            importance.statement,
            *_notes(importance, list(entries.values()), len(rows), len(features)),
        ],
        "warnings": _warnings(list(entries.values())),
    }
    plain: Json = jsonable(summary)
    return plain


def disagreement(task: Task, y: Floats | Ints, black: Floats, glass: Floats, weights: Floats | None) -> float:
    """The mean absolute difference between two models' predictions, on the scale of delta."""
    return float(np.average(distance(black, glass), weights=weights)) / target_scale(task, y, weights)


def _varies(column: pd.Series) -> bool:
    return is_numeric(column) and column.nunique() > 1


def _sample(rows: int, size: int, rng: np.random.Generator) -> Ints:
    return np.sort(rng.choice(rows, min(rows, size), replace=False))


def _curves(
    models: Mapping[str, Predictor],
    rows: pd.DataFrame,
    values: list[pd.Series],
    weights: Floats | None,
) -> dict[object, Json]:
    by_role = {role: partial_dependence(model, rows, values, weights) for role, model in models.items()}
    return {series.name: {role: by_role[role][j] for role in models} for j, series in enumerate(values)}


def _entry(grid: Grid, curves: Json | None, scale: float) -> Json:
    return {
        "name": str(grid.values.name),
        "kind": "numeric" if is_numeric(grid.values) else "categorical",
        "importance": 0.0,
        "delta": None
        if curves is None
        else grid.weights @ distance(curves["black"], curves["glass"]) / scale,
        "share": 0.0,
        "grid": grid.points(),
        "weights": grid.weights,
        "curves": curves,
        "pooled_levels": grid.pooled_levels,
        "histogram": None,
        "detail": None,
    }


def _share_out(entries: list[Json]) -> float:
    """Give each column its share of delta, and return delta."""
    delta = float(sum(entry["importance"] * entry["delta"] for entry in entries))
    for entry in entries:
        entry["share"] = entry["importance"] * entry["delta"] / delta if delta else 0.0
    return delta


def _scatter(dataset: Dataset, names: list[str], rng: np.random.Generator) -> Json | None:
    if len(names) < 2:
        return None
    complete = np.flatnonzero(dataset.features[names].notna().all(axis=1))
    if len(complete) == 0:
        return None
    rows = complete[_sample(len(complete), _SCATTER_ROWS, rng)]
    x, y = (dataset.features[name].iloc[rows] for name in names)
    return {
        "columns": [str(name) for name in names],
        "x": x.tolist() if is_numeric(x) else [str(value) for value in x],
        "y": y.tolist() if is_numeric(y) else [str(value) for value in y],
        "target": dataset.target[rows],
    }


def _listed(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _notes(importance: Importance, entries: list[Json], averaged: int, rows: int) -> list[str]:
    notes = []
    if averaged < rows:
        notes.append(
            f"Each curve averages over a sample of {averaged:,} of the {rows:,} rows, chosen to match both "
            "models' mean predictions. The grid and its weights come from all rows."
        )
    if not (importance.raw > 0).any():
        notes.append("No column has a positive importance, so all columns count the same in delta.")
    if untraced := sum(entry["curves"] is None for entry in entries):
        notes.append(
            f"{untraced:,} columns have no importance, add nothing to delta, and were given no curve."
        )
    notes += [
        f"In {entry['name']}, the {entry['pooled_levels']:,} rarest levels share the rarest's point."
        for entry in entries
        if entry["pooled_levels"]
    ]
    return notes


def _warnings(entries: list[Json]) -> list[str]:
    notable = [
        entry
        for rank, entry in enumerate(entries)
        if entry["importance"] >= _NOTABLE_IMPORTANCE or (rank < DRAWN_COLUMNS and entry["importance"] > 0)
    ]
    warnings = []
    if tied := [entry for entry in notable if entry["extrapolation"]]:
        named = [
            f"{entry['name']} ({entry['extrapolation']['correlation']:.2f} with "
            f"{entry['extrapolation']['with'] or 'the other columns together'})"
            for entry in tied
        ]
        warnings.append(
            f"Correlated columns make these curves extrapolate: {_listed(named)}. Moving such a column alone "
            "makes rows unlike any in the table, so the models can differ there and still agree on real rows."
        )
    if skewed := [entry["name"] for entry in notable if _is_crowded(entry)]:
        warnings.append(
            f"Over 90% of the values of {_listed(skewed)} are nearest to one grid point, so delta says "
            "little about how the models differ among them."
        )
    return warnings


def _is_crowded(entry: Json) -> bool:
    """Whether a column with many values has nearly all of them at one point of the even grid."""
    if entry["detail"] is None or len(entry["detail"]["grid"]) < 5:
        return False
    present = entry["weights"][[point is not None for point in entry["grid"]]]
    return bool(present.max() > 0.9 * present.sum())
