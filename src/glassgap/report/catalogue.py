"""The catalogue as terminal text."""

from collections.abc import Iterable

from rich.console import Console

from glassgap.arrays import TASKS
from glassgap.catalog.extractors import EXTRACTORS
from glassgap.catalog.metrics import DEFAULT_METRIC, METRICS, Metric
from glassgap.catalog.registry import MODELS
from glassgap.protocol.presets import PRESETS
from glassgap.report.terminal import print_table
from glassgap.tasks import registry


def print_catalogue(console: Console) -> None:
    models = [
        [
            model.name,
            model.side,
            _tasks(task.name for task in filter(model.takes, registry.TASKS.values())),
            model.summary,
        ]
        for model in MODELS.values()
    ]
    print_table(console, "Models (--models)", ["Name", "Side", "Tasks", "What it is"], models)
    extractors = [[extractor.name, extractor.summary] for extractor in EXTRACTORS.values()]
    title = "Extractors (--extractors): a plain model behind one is on the extracted side"
    print_table(console, title, ["Name", "What it is"], [["none", "No extractor"], *extractors])
    metrics = [
        [
            metric.name,
            _tasks(task.name for task in registry.TASKS.values() if metric in task.metrics),
            _margin(metric),
            _about(metric),
        ]
        for metric in METRICS.values()
    ]
    print_table(console, "Metrics (--metric)", ["Name", "Tasks", "Margin", "What it is"], metrics)
    print_table(
        console, "Presets (--preset)", ["Name", "What it is"], [[p.name, p.summary] for p in PRESETS.values()]
    )


def _tasks(tasks: Iterable[str]) -> str:
    tasks = tuple(tasks)
    names = {TASKS: "all", ("binary", "multiclass"): "classes"}
    return next((name for group, name in names.items() if group == tasks), ", ".join(tasks))


def _margin(metric: Metric) -> str:
    return "yours" if metric.margin is None else f"{metric.margin:g}"


def _about(metric: Metric) -> str:
    return metric.label + (", the default" if metric.name in DEFAULT_METRIC.values() else "")
