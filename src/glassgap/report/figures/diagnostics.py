"""ROC, calibration, decision curves and residuals."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassgap.arrays import Json
from glassgap.report.figures.base import MUTED, REFERENCE, RULE, SERIES, new_figure, restyled, styled, to_svg
from glassgap.report.summary import LABELS

_SQUARE = (3.0, 2.9)
_WITH_LEGEND = (3.0, 3.3)


def _having(diagnostics: Json, key: str) -> Json:
    models = diagnostics["models"]
    return {label: models[label][key] for label in SERIES if models.get(label, {}).get(key) is not None}


def _curve(axes: Axes, label: str, x: list[float], y: list[float]) -> None:
    # Markers start at a different place on each curve, so that curves which coincide all show.
    start = 0.05 + 0.04 * list(SERIES).index(label)
    axes.plot(x, y, label=LABELS[label], markevery=(start, 0.22), **SERIES[label])


def _legend(figure: Figure) -> None:
    """Below the plot, where no curve can run through it."""
    figure.legend(loc="outside lower center", ncols=2, fontsize=8, columnspacing=1.2)


@styled
def roc(diagnostics: Json) -> Markup:
    figure, axes = new_figure(*_WITH_LEGEND)
    axes.plot([0, 1], [0, 1], **REFERENCE)
    for label, curve in _having(diagnostics, "roc").items():
        _curve(axes, label, curve["false_positive"], curve["true_positive"])
    axes.set(
        xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="False positive rate", ylabel="True positive rate"
    )
    _legend(figure)
    return to_svg(figure, "ROC curve of each model")


@styled
def calibration(diagnostics: Json) -> Markup:
    figure, axes = new_figure(*_WITH_LEGEND)
    top = 0.001
    for label, found in _having(diagnostics, "calibration").items():
        predicted, observed = ([part[key] for part in found["bins"]] for key in ("predicted", "observed"))
        axes.plot(predicted, observed, label=LABELS[label], **{"linewidth": 1.1, **SERIES[label]})
        top = max(top, *predicted, *observed)
    limits = (-0.02 * top, 1.05 * top)
    axes.plot(limits, limits, **REFERENCE)
    axes.set(xlim=limits, ylim=limits, xlabel="Predicted probability", ylabel="Observed share")
    _legend(figure)
    return to_svg(figure, "Observed share of positives against predicted probability, for each model")


@styled
def decision(diagnostics: Json) -> Markup:
    figure, axes = new_figure(*_WITH_LEGEND)
    thresholds, rate = diagnostics["decision"]["thresholds"], diagnostics["decision"]["rate"]
    for label, benefit in _having(diagnostics, "net_benefit").items():
        _curve(axes, label, thresholds, benefit)
    axes.plot(thresholds, diagnostics["decision"]["treat_all"], label="Act on all", color=MUTED, lw=0.7)
    axes.axhline(0, **REFERENCE)
    axes.set(xlim=(0, thresholds[-1]), ylim=(-0.12 * rate, 1.08 * rate))
    axes.set(xlabel="Threshold probability", ylabel="Net benefit")
    _legend(figure)
    return to_svg(figure, "Net benefit against threshold probability, for each model")


@styled
def residuals(diagnostics: Json, label: str) -> Markup:
    """One model's residuals, on limits that hold the sample of the glass box and the black box too."""
    figure, axes = new_figure(*_SQUARE)
    model = diagnostics["models"][label]
    axes.axhline(0, **restyled(REFERENCE, color=MUTED))
    axes.plot(
        model["sample"]["predicted"], model["sample"]["residual"], ".", color=RULE, markersize=3, zorder=0
    )
    predicted = [part["predicted"] for part in model["bins"]]
    axes.plot(predicted, [part["mean"] for part in model["bins"]], **restyled(SERIES[label], linestyle="-"))
    for edge in ("low", "high"):
        axes.plot(
            predicted, [part[edge] for part in model["bins"]], "--", lw=0.8, color=SERIES[label]["color"]
        )
    for other, sample in _having(diagnostics, "sample").items():
        if other in ("glass", "black"):
            axes.update_datalim(np.column_stack([sample["predicted"], sample["residual"]]))
    axes.autoscale_view()
    axes.locator_params(axis="x", nbins=4)
    axes.set(xlabel="Predicted", ylabel="Actual less predicted")
    return to_svg(figure, f"Residuals against predictions: {LABELS[label]}")


@styled
def residual_spread(diagnostics: Json) -> Markup:
    figure, axes = new_figure(*_SQUARE)
    edges = np.array(diagnostics["edges"])
    axes.axvline(0, **REFERENCE)
    for label, shares in _having(diagnostics, "histogram").items():
        _curve(axes, label, list((edges[1:] + edges[:-1]) / 2), shares)
    axes.locator_params(axis="x", nbins=4)
    axes.set(ylim=(0, None), xlabel="Actual less predicted", ylabel="Share of rows")
    _legend(figure)
    return to_svg(figure, "Distribution of the residuals of each model")
