"""The names by which the other packages reach the tasks' metrics."""

import numpy as np

from glassgap.arrays import Floats
from glassgap.tasks.metrics import USUAL_MARGIN, Metric, squared_errors
from glassgap.tasks.registry import TASKS, all_metrics, metric_named

__all__ = ["USUAL_MARGIN", "Metric", "metric_named", "squared_errors"]
METRICS = all_metrics()
DEFAULT_METRIC = {name: task.default_metric().name for name, task in TASKS.items()}


def all_scores(task: str, y: np.ndarray, prediction: Floats, weights: Floats | None) -> dict[str, float]:
    return TASKS[task].all_scores(y, prediction, weights)
