"""Whether predicted probabilities mean what they say."""

import numpy as np
from pydantic import Field
from scipy import interpolate, optimize, special, stats

from glassgap.core.section import Section
from glassgap.core.types import Floats
from glassgap.tasks.diagnostics.scored import Scored

_LEAST_PROBABILITY = 1e-6
_CURVE_POINTS = 30
# Harrell's quantiles for three knots and for four, by the fewest events that will bear them.
_KNOTS = {100: (0.05, 0.35, 0.65, 0.95), 20: (0.1, 0.5, 0.9)}


class Coefficient(Section):
    value: float
    low: float
    high: float


class CalibrationBin(Section):
    predicted: float
    observed: float
    rows: int


class CurvePoint(Section):
    """With a pointwise 95% band."""

    predicted: float
    observed: float
    low: float
    high: float


class Calibration(Section):
    predicted: float
    observed: float
    brier: float
    intercept: Coefficient
    slope: Coefficient | None
    # Predictions so near 0 or 1 that they were moved inwards, to have log-odds.
    clipped: int
    bins: list[CalibrationBin]
    # Empty where the events or the different predictions are too few.
    smooth: list[CurvePoint] = Field(default=[])


def calibration(rows: Scored) -> Calibration:
    held = np.clip(rows.prediction, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    log_odds = special.logit(held)
    return Calibration(
        predicted=rows.mean(rows.prediction),
        observed=rows.mean(rows.y),
        brier=rows.mean((rows.y - rows.prediction) ** 2),
        intercept=_intercept(rows, log_odds),
        slope=_slope(rows, log_odds),
        clipped=int(np.count_nonzero(held != rows.prediction)),
        bins=[
            CalibrationBin(predicted=part.mean(part.prediction), observed=part.mean(part.y), rows=len(part))
            for part in rows.bins()
        ],
        smooth=_smooth(rows, log_odds),
    )


def _intercept(rows: Scored, log_odds: Floats) -> Coefficient:
    """Calibration in the large: the shift in log-odds that makes the mean prediction right."""
    shift = optimize.brentq(lambda a: rows.mean(special.expit(a + log_odds) - rows.y), -60, 60)
    return _with_interval(shift, rows, np.ones((len(log_odds), 1)), special.expit(shift + log_odds))


def _slope(rows: Scored, log_odds: Floats) -> Coefficient | None:
    """The coefficient of the predicted log-odds in a logistic regression, where it has a finite one."""
    positive, negative = log_odds[rows.y == 1], log_odds[rows.y == 0]
    if positive.min() >= negative.max() or positive.max() <= negative.min():
        return None
    spread = log_odds.std()
    design = np.column_stack([np.ones_like(log_odds), log_odds - log_odds.mean()]) / [1, spread]
    if (beta := _logistic(rows, design)) is None:
        return None
    return _with_interval(beta[1], rows, design, special.expit(design @ beta), spread)


def _smooth(rows: Scored, log_odds: Floats) -> list[CurvePoint]:
    """A logistic regression on a natural spline of the predicted log-odds, over their middle 98%."""
    events = min(rows.y.sum(), len(rows) - rows.y.sum())
    shares = next((own for fewest, own in _KNOTS.items() if events >= fewest), ())
    if len(knots := np.unique(rows.quantiles(log_odds, shares))) < 3:
        return []
    spline = interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")

    def basis(x: Floats) -> Floats:
        inside = np.clip(x, knots[0], knots[-1])
        return np.asarray(spline(inside) + spline(inside, 1) * (x - inside)[:, None])

    design = basis(log_odds)
    # Where some predictions part the classes completely, the fit runs away and a band would mean nothing.
    if (beta := _logistic(rows, design)) is None or np.abs(beta).max() > -special.logit(_LEAST_PROBABILITY):
        return []
    fitted = special.expit(design @ beta)
    pulls = design * (rows.weights * (rows.y - fitted))[:, None]
    bread = np.linalg.pinv(_information(design, fitted, rows.weights))
    first, last = special.expit(rows.quantiles(log_odds, [0.01, 0.99]))
    grid = np.linspace(first, last, _CURVE_POINTS).round(6)
    at = basis(special.logit(grid))
    reach = stats.norm.ppf(0.975) * np.sqrt((at @ bread @ (pulls.T @ pulls) @ bread * at).sum(axis=1))
    curves = special.expit(at @ beta + reach * np.array([[0], [-1], [1]])).round(6)
    return [
        CurvePoint(predicted=x, observed=y, low=a, high=b) for x, y, a, b in zip(grid, *curves, strict=True)
    ]


def _logistic(rows: Scored, design: Floats) -> Floats | None:
    shares = rows.weights / rows.weights.sum()

    def loss(beta: Floats) -> tuple[float, Floats]:
        score = design @ beta
        gradient = design.T @ (shares * (special.expit(score) - rows.y))
        return float(shares @ (np.logaddexp(0, score) - rows.y * score)), gradient

    def curvature(beta: Floats) -> Floats:
        return _information(design, special.expit(design @ beta), shares)

    fit = optimize.minimize(
        loss, np.zeros(design.shape[1]), jac=True, hess=curvature, method="trust-exact", tol=1e-9
    )
    return None if np.abs(fit.jac).max() > 1e-6 else np.asarray(fit.x)


def _information(design: Floats, fitted: Floats, weights: Floats) -> Floats:
    return np.asarray(design.T * (weights * fitted * (1 - fitted)) @ design)


def _with_interval(
    value: float, rows: Scored, design: Floats, fitted: Floats, unit: float = 1
) -> Coefficient:
    """A 95% interval for the last coefficient. The sandwich variance holds for sampling weights too."""
    bread = np.linalg.pinv(_information(design, fitted, rows.weights))
    influence = design @ bread[-1] * rows.weights * (rows.y - fitted)
    reach = stats.norm.ppf(0.975) * np.linalg.norm(influence)
    return Coefficient(value=value / unit, low=(value - reach) / unit, high=(value + reach) / unit)
