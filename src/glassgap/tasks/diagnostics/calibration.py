"""Whether predicted probabilities mean what they say."""

import numpy as np
from scipy import optimize, special, stats

from glassgap.core.section import Section
from glassgap.core.types import Floats
from glassgap.tasks.diagnostics.scored import Scored

_LEAST_PROBABILITY = 1e-6


class Coefficient(Section):
    value: float
    low: float
    high: float


class CalibrationBin(Section):
    predicted: float
    observed: float
    rows: int


class Calibration(Section):
    predicted: float
    observed: float
    brier: float
    intercept: Coefficient
    slope: Coefficient | None
    # Predictions so near 0 or 1 that they were moved inwards, to have log-odds.
    clipped: int
    bins: list[CalibrationBin]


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
    return _with_interval(fit.x[1], rows, design, special.expit(design @ fit.x), spread)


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
