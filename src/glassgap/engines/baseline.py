"""The user's formula on all development rows: its coefficients, and the terms that it lacks."""

import numpy as np

from glassgap.catalog.baseline import additions_of
from glassgap.catalog.model import Model
from glassgap.core.types import Floats, Ints, Json
from glassgap.engines.fitting import fit_model
from glassgap.formula.baseline.estimator import WrittenModel
from glassgap.formula.baseline.likelihood import contrasts
from glassgap.formula.baseline.matrix import INTERCEPT
from glassgap.protocol.plan import Plan
from glassgap.protocol.settings import FitSettings
from glassgap.protocol.work import Call, call
from glassgap.tables.dataset import Dataset


def baseline_calls(plan: Plan) -> dict[str, Call]:
    """By the model's name. An estimator has no coefficients to show, and gets none."""
    given = plan.outer.kind == "test_column"
    rows = plan.outer.splits[0].train if given else np.arange(len(plan.dataset))
    return {
        model.name: call(
            plan.dataset,
            model.name,
            written_fit,
            {"model": model, "rows": rows, "settings": FitSettings(plan.settings.seed)},
            seconds=model.seconds(plan.shape(len(rows))),
        )
        for model in plan.baselines
        if isinstance(plan.options.baseline, str)
    }


def written_fit(dataset: Dataset, model: Model, rows: Ints, settings: FitSettings) -> Json:
    """The contents of a `WrittenFit`."""
    fitted = fit_model(dataset, rows, model, {}, settings)
    own: WrittenModel = fitted.estimator
    part, family, groups = fitted.part, own.training.task.family, own.training.groups
    weights = dataset.task.lesson(dataset.target[rows], dataset.weights(rows))[1]
    weights = np.ones(len(rows)) if weights is None else weights
    is_robust = "weight" in dataset.by_row or family.overdispersed
    clusters = np.arange(len(rows)) if groups is None and is_robust else groups
    errors, reach = own.errors(part.frame, part.target(model, rows), weights, clusters)
    encoder, written, classes = own.encoder_, own.written_, own.training.classes
    return {
        "formula": written.text,
        "rows": len(rows),
        "ratio": family.ratio,
        "reference_class": classes[0] if family.per_class else None,
        "intervals": "model" if clusters is None else "robust" if groups is None else "clustered",
        "clusters": None if groups is None else len(np.unique(groups)),
        "converged": own.maximum_.converged,
        "coefficients": _coefficients(own, errors * reach),
        "knots": {factor.text: knots for factor in written.factors if (knots := encoder.knots(factor))},
        "references": {f.text: levels[0] for f in written.factors if (levels := encoder.coding(f).levels)},
        "filled": encoder.evaluator.medians,
        "additions": additions_of(own),
    }


def _coefficients(own: WrittenModel, reaches: Floats) -> list[Json]:
    family, found = own.training.task.family, own.maximum_
    names = [name for block in own.blocks_ for name in own.encoder_.names(block)]
    # A spline's first column is the column itself, which the formula may hold twice.
    shown = [k for k, name in enumerate(names) if found.kept[k] or name not in names[:k]]
    shown = [k for k in shown if own.has_intercept or names[k] != INTERCEPT]
    outputs = own.training.classes[1:] if family.per_class else (None,)
    rows = []
    for output, values, own_reaches in zip(outputs, contrasts(found), reaches, strict=True):
        for k in shown:
            problem = "separation" if found.separated[k] else None if found.kept[k] else "collinear"
            ends = (np.nan if problem else values[k]) + own_reaches[k] * np.array([-1, 1])
            figures = np.array([np.nan if problem else values[k], *ends])
            row = {"term": names[k], "for_class": output, "problem": problem}
            row |= zip(("coefficient", "low", "high"), figures, strict=True)
            if family.ratio:
                row |= zip(("ratio", "ratio_low", "ratio_high"), np.exp(figures), strict=True)
            rows.append(row)
    return rows
