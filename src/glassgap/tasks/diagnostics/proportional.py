"""Cox models of a held-out score: whether its hazard ratios are of the right size, and constant in time."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

from glassgap.core.section import Section
from glassgap.core.types import Floats
from glassgap.tasks.diagnostics.calibration import Coefficient
from glassgap.tasks.diagnostics.scored import Scored
from glassgap.tasks.families import Hazard
from glassgap.tasks.partial_likelihood import PartialLikelihood

_LEAST_RISK = 1e-9
_MOST_ROWS = 20_000
_MOST_COLUMNS = 40
_MOST_LEVELS = 6
_FEWEST_EVENTS = 10


class Drift(Section):
    """Grambsch and Therneau's score test that a hazard ratio changes with time, on the Kaplan–Meier scale."""

    chi_square: float
    freedom: int
    p: float
    # Whether the ratio rises with time. None for a column of several levels.
    rises: bool | None


def calibration_slope(rows: Scored, horizon: float) -> Coefficient | None:
    """The coefficient of the predicted log-hazard in a Cox model of the time up to the horizon."""
    y, score = np.column_stack([rows.y[:, 0], rows.y[:, 1] * (rows.y[:, 0] <= horizon)]), _score(rows)
    if not np.ptp(score) or y[:, 1].sum() < _FEWEST_EVENTS:
        return None
    likelihood, design = PartialLikelihood(y, rows.weights), (score - score.mean())[:, None] / score.std()
    if (beta := _fit(likelihood, design)) is None:
        return None
    information = likelihood.moments(design @ beta, design)[1].item()
    reach = stats.norm.ppf(0.975) * np.linalg.norm(likelihood.influences(design @ beta, design)) / information
    value, low, high = (beta[0] + np.array([0, -reach, reach])) / score.std()
    return Coefficient(value=value, low=low, high=high)


def drift_of(rows: Scored) -> Drift | None:
    kept = _sample(rows)
    return drift(rows.y[kept], rows.weights[kept], _score(rows)[kept, None], np.empty((len(kept), 0)))


def column_drifts(rows: Scored) -> dict[str, Drift]:
    """Clearest first. Of many columns, those that go most closely with the score are tested."""
    kept = _sample(rows)
    y, weights, score = rows.y[kept], rows.weights[kept], _standard(_score(rows)[kept, None])
    designs = {str(name): _standard(_design(column, y)) for name, column in rows.features.iloc[kept].items()}
    closest = sorted(designs, key=lambda name: -np.abs(designs[name].T @ score).max(initial=0))
    found = {name: d for name in closest[:_MOST_COLUMNS] if (d := drift(y, weights, designs[name], score))}
    return dict(sorted(found.items(), key=lambda entry: entry[1].p))


def drift(y: np.ndarray, weights: Floats, tested: Floats, beside: Floats) -> Drift | None:
    """Of the columns `tested`, in a Cox model that also holds those `beside` them."""
    tested = _standard(tested)
    count = tested.shape[1]
    if not count or y[:, 1].sum() < _FEWEST_EVENTS:
        return None
    # Only what the tested columns do not hold already, so that a score made of them alone drops out.
    design = np.hstack([tested, _standard(beside - tested @ np.linalg.lstsq(tested, beside)[0])])
    likelihood = PartialLikelihood(y, weights / weights.mean())
    if (beta := _fit(likelihood, design)) is None:
        return None
    clock, scores = 1 - likelihood.survival().before(likelihood.times), design @ beta
    clock -= np.average(clock, weights=likelihood.ended)
    (_, plain), (pull, crossed), (_, timed) = (likelihood.moments(scores, design, clock**k) for k in range(3))
    absorbed = np.linalg.pinv(plain) @ crossed
    variance = (timed - crossed @ absorbed)[:count, :count]
    if np.ptp(weights):
        # The information is not the variance of a weighted score.
        parts = (
            likelihood.influences(scores, design, clock) - likelihood.influences(scores, design) @ absorbed
        )
        variance = (parts.T @ parts)[:count, :count]
    freedom = int(np.linalg.matrix_rank(variance, tol=1e-8))
    if not freedom:
        return None
    square = float(pull[:count] @ np.linalg.pinv(variance) @ pull[:count])
    rises = bool(pull[0] > 0) if count == 1 else None
    return Drift(chi_square=square, freedom=freedom, p=stats.chi2.sf(square, freedom), rises=rises)


def _fit(likelihood: PartialLikelihood, design: Floats) -> Floats | None:
    total = likelihood.weights.sum()

    def loss(beta: Floats) -> tuple[float, Floats]:
        value, expected = likelihood.loss(design @ beta)
        return value / total, likelihood.weights * (expected - likelihood.events) @ design / total

    def curvature(beta: Floats) -> Floats:
        return np.asarray(likelihood.moments(design @ beta, design)[1] / total)

    start = np.zeros(design.shape[1])
    fit = optimize.minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=1e-9)
    # A column that puts the events in perfect order has no finite coefficient.
    return np.asarray(fit.x) if np.abs(fit.jac).max() < 1e-6 and np.abs(fit.x).max() < 30 else None


def _score(rows: Scored) -> Floats:
    return Hazard().scores(np.clip(rows.prediction, _LEAST_RISK, 1 - _LEAST_RISK))


def _sample(rows: Scored) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS])


def _standard(design: Floats) -> Floats:
    varied = design[:, design.std(axis=0) > 1e-9 * (1 + np.abs(design).mean(axis=0))]
    return np.asarray((varied - varied.mean(axis=0)) / varied.std(axis=0))


def _design(column: pd.Series, y: np.ndarray) -> Floats:
    """A number with its tails held in, or a flag for each level with enough events, but for the first."""
    if column.dtype != "category":
        held = column.clip(*column.quantile([0.01, 0.99])).fillna(column.median()).fillna(0)
        return np.asarray(held, dtype=float)[:, None]
    codes = column.cat.codes.to_numpy().astype(int) + 1
    events = np.bincount(codes, y[:, 1])
    common = np.argsort(-events, kind="stable")[:_MOST_LEVELS]
    return np.asarray(codes[:, None] == np.sort(common[events[common] >= _FEWEST_EVENTS])[1:], dtype=float)
