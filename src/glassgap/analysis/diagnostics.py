"""A task's diagnostics of some models' held-out predictions."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from glassgap.core.types import Floats
from glassgap.results.diagnostics import Diagnostics
from glassgap.tasks.diagnostics.diagnosis import HeldOut
from glassgap.tasks.diagnostics.scored import Scored
from glassgap.tasks.task import Task


def diagnose(
    task: Task,
    classes: Sequence[str],
    y: np.ndarray,
    predictions: Mapping[str, Floats],
    weights: Floats | None = None,
    scores_only: Collection[str] = (),
    features: pd.DataFrame | None = None,
) -> Diagnostics | None:
    """`predictions` is NaN where a model has none for a row. Those in `scores_only` merely rank the rows."""
    scored = {}
    columns = pd.DataFrame(index=range(len(y))) if features is None else features.reset_index(drop=True)
    for label, prediction in predictions.items():
        known = np.isfinite(prediction.reshape(len(y), -1)).all(axis=1)
        if known.any():
            kept = np.ones(known.sum()) if weights is None else weights[known]
            scored[label] = Scored(
                y[known].astype(float),
                prediction[known],
                kept / kept.mean(),
                label in scores_only,
                columns[known],
            )
    kind = task.diagnosis()
    return kind.of(HeldOut(scored, weights is not None, classes, task.settings)) if kind and scored else None
