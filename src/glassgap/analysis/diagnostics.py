"""Discrimination, calibration, net benefit, confusion and residuals of held-out predictions.

Every figure counts a row by its weight, and the output's size does not grow with the table's.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats
from sklearn import metrics

from glassgap.arrays import Floats, Ints, Json, Task
from glassgap.files import jsonable

_ROC_STEPS = 80
_BINS = 10
_THRESHOLDS = 50
_MOST_CLASSES = 12
_SAMPLE_POINTS = 250
_HISTOGRAM_BARS = 30
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class _Scored:
    """The rows for which one model has a prediction. The weights have mean 1."""

    y: Floats
    prediction: Floats
    weights: Floats

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def quantiles(self, values: Floats, shares: Sequence[float] | Floats) -> Floats:
        return np.quantile(values, shares, weights=self.weights, method="inverted_cdf")

    def bins(self) -> list["_Scored"]:
        """Groups of about equal weight, by rising prediction. Equal predictions stay together."""
        edges = self.quantiles(self.prediction, np.arange(1, _BINS) / _BINS)
        codes = np.searchsorted(edges, self.prediction)
        masks = (codes == code for code in np.unique(codes))
        return [_Scored(self.y[mask], self.prediction[mask], self.weights[mask]) for mask in masks]


def diagnose(
    task: Task,
    classes: Sequence[str],
    y: Floats | Ints,
    predictions: Mapping[str, Floats],
    weights: Floats | None = None,
    scores_only: Collection[str] = (),
) -> Json:
    """The `diagnostics` entry of `result.json`.

    `predictions` holds one held-out prediction for each row, NaN where a model has none. Those named in
    `scores_only` merely rank rows, higher for the positive class, so they get a ROC curve and nothing else.
    """
    scored = {
        label: rows
        for label, prediction in predictions.items()
        if (task == "binary" or label not in scores_only) and (rows := _scored(y, prediction, weights))
    }
    found: Json = {"models": {}}
    if scored and task == "binary":
        found = _binary(scored, scores_only)
    elif scored and task == "multiclass":
        found = _multiclass(scored, classes)
    elif scored:
        found = _regression(scored)
    for label, entry in found["models"].items():
        entry["rows"] = len(scored[label].y)
    return dict(jsonable({"weighted": weights is not None, **found}))


def _scored(y: Floats | Ints, prediction: Floats, weights: Floats | None) -> _Scored | None:
    known = np.isfinite(prediction) if prediction.ndim == 1 else np.isfinite(prediction).all(axis=1)
    if not known.any():
        return None
    kept = np.ones(known.sum()) if weights is None else weights[known]
    return _Scored(y[known].astype(float), prediction[known].astype(float), kept / kept.mean())


def _binary(scored: dict[str, _Scored], scores_only: Collection[str]) -> Json:
    scored = {label: rows for label, rows in scored.items() if np.ptp(rows.y) > 0}
    models: Json = {
        label: {"roc": _roc(rows), "calibration": None, "net_benefit": None} for label, rows in scored.items()
    }
    probabilities = {label: rows for label, rows in scored.items() if label not in scores_only}
    if not probabilities:
        return {"models": models, "decision": None}
    # Thresholds that hardly any row reaches would leave a rare outcome's curve in a corner.
    reach = max(float(rows.quantiles(rows.prediction, [0.98])[0]) for rows in probabilities.values())
    thresholds = np.linspace(0, np.clip(reach, 0.001, 0.9), _THRESHOLDS + 1)[1:]
    for label, rows in probabilities.items():
        models[label] |= {"calibration": _calibration(rows), "net_benefit": _net_benefit(rows, thresholds)}
    fullest = max(probabilities.values(), key=lambda rows: len(rows.y))
    rate = fullest.mean(fullest.y)
    treat_all = rate - (1 - rate) * thresholds / (1 - thresholds)
    return {"models": models, "decision": {"thresholds": thresholds, "treat_all": treat_all, "rate": rate}}


def _roc(rows: _Scored) -> Json:
    false, true, _ = metrics.roc_curve(rows.y, rows.prediction, sample_weight=rows.weights)
    # The corners on both sides of each step along the curve are kept, so long straight runs stay exact.
    after = np.searchsorted(false + true, np.linspace(0, 2, _ROC_STEPS + 1))
    kept = np.unique(np.clip(np.concatenate([after - 1, after, [len(true)]]), 0, len(true) - 1))
    return {
        "auc": metrics.auc(false, true),
        "false_positive": false[kept].round(5),
        "true_positive": true[kept].round(5),
    }


def _net_benefit(rows: _Scored, thresholds: Floats) -> list[float]:
    """True positives less false positives at the threshold's odds, per row (Vickers and Elkin, 2006)."""
    return [rows.mean((rows.prediction >= t) * (rows.y - (1 - rows.y) * t / (1 - t))) for t in thresholds]


def _calibration(rows: _Scored) -> Json:
    held = np.clip(rows.prediction, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    log_odds = special.logit(held)
    return {
        "predicted": rows.mean(rows.prediction),
        "observed": rows.mean(rows.y),
        "brier": rows.mean((rows.y - rows.prediction) ** 2),
        "intercept": _calibration_intercept(rows, log_odds),
        "slope": _calibration_slope(rows, log_odds),
        "clipped": np.count_nonzero(held != rows.prediction),
        "bins": [
            {"predicted": part.mean(part.prediction), "observed": part.mean(part.y), "rows": len(part.y)}
            for part in rows.bins()
        ],
    }


def _calibration_intercept(rows: _Scored, log_odds: Floats) -> Json:
    """Calibration in the large: the shift in log-odds that makes the mean prediction right."""
    shift = optimize.brentq(lambda a: rows.mean(special.expit(a + log_odds) - rows.y), -60, 60)
    return _with_interval(shift, rows, np.ones((len(log_odds), 1)), special.expit(shift + log_odds))


def _calibration_slope(rows: _Scored, log_odds: Floats) -> Json | None:
    """The coefficient of the predicted log-odds in a logistic regression, where it has a finite one."""
    positive, negative = log_odds[rows.y == 1], log_odds[rows.y == 0]
    if positive.min() >= negative.max() or positive.max() <= negative.min():
        return None
    spread = log_odds.std()
    design = np.column_stack([np.ones_like(log_odds), log_odds - log_odds.mean()]) / [1, spread]
    shares = rows.weights / rows.weights.sum()

    def loss(beta: Floats) -> tuple[float, Floats]:
        score = design @ beta
        gradient = design.T @ (shares * (special.expit(score) - rows.y))
        return float(shares @ (np.logaddexp(0, score) - rows.y * score)), gradient

    def curvature(beta: Floats) -> Floats:
        return _information(design, special.expit(design @ beta), shares)

    fit = optimize.minimize(loss, np.zeros(2), jac=True, hess=curvature, method="trust-exact", tol=1e-9)
    if np.abs(fit.jac).max() > 1e-6:
        return None
    slope = _with_interval(fit.x[1], rows, design, special.expit(design @ fit.x))
    return {key: value / spread for key, value in slope.items()}


def _information(design: Floats, fitted: Floats, weights: Floats) -> Floats:
    return np.asarray(design.T * (weights * fitted * (1 - fitted)) @ design)


def _with_interval(value: float, rows: _Scored, design: Floats, fitted: Floats) -> Json:
    """A 95% interval for the last coefficient. The sandwich variance holds for sampling weights too."""
    bread = np.linalg.pinv(_information(design, fitted, rows.weights))
    influence = design @ bread[-1] * rows.weights * (rows.y - fitted)
    reach = stats.norm.ppf(0.975) * np.linalg.norm(influence)
    return {"value": value, "low": value - reach, "high": value + reach}


def _multiclass(scored: dict[str, _Scored], classes: Sequence[str]) -> Json:
    fullest = max(scored.values(), key=lambda rows: len(rows.y))
    totals = np.bincount(fullest.y.astype(int), fullest.weights, minlength=len(classes))
    shown = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CLASSES])
    cell = np.full(len(classes), len(shown))
    cell[shown] = np.arange(len(shown))
    models = {}
    for label, rows in scored.items():
        actual, predicted = rows.y.astype(int), rows.prediction.argmax(axis=1)
        confusion = np.zeros((cell.max() + 1, cell.max() + 1))
        np.add.at(confusion, (cell[actual], cell[predicted]), rows.weights)
        models[label] = {"confusion": confusion, "accuracy": rows.mean(actual == predicted)}
    # With pooled classes, the matrices have one more row and column than `classes` has names.
    return {"models": models, "classes": [classes[k] for k in shown], "pooled": len(classes) - len(shown)}


def _regression(scored: dict[str, _Scored]) -> Json:
    tails = np.concatenate([r.quantiles(r.y - r.prediction, [0.005, 0.995]) for r in scored.values()])
    # Rice's rule, so that a small table's histogram is not all noise.
    bars = min(_HISTOGRAM_BARS, round(2 * max(len(rows.y) for rows in scored.values()) ** (1 / 3)))
    edges = np.histogram_bin_edges(tails, bars)
    return {"models": {label: _residuals(rows, edges) for label, rows in scored.items()}, "edges": edges}


def _residuals(rows: _Scored, edges: Floats) -> Json:
    residual = rows.y - rows.prediction
    shares = rows.weights / rows.weights.sum()
    size = min(len(residual), _SAMPLE_POINTS)
    sample = np.sort(np.random.default_rng(0).choice(len(residual), size, replace=False, p=shares))
    return {
        **_spread(rows),
        "rmse": np.sqrt(rows.mean(residual**2)),
        "mae": rows.mean(np.abs(residual)),
        "histogram": np.histogram(residual, edges, weights=shares)[0],
        "bins": [{"predicted": part.mean(part.prediction), **_spread(part)} for part in rows.bins()],
        "sample": {"predicted": rows.prediction[sample], "residual": residual[sample]},
    }


def _spread(rows: _Scored) -> Json:
    residual = rows.y - rows.prediction
    low, high = rows.quantiles(residual, [0.1, 0.9])
    return {"mean": rows.mean(residual), "low": low, "high": high}
