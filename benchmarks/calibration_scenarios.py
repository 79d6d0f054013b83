"""Simulated tables with a known law, and a cheap but tuned procedure to run on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.base import BaseEstimator

from glassgap import CustomModel
from glassgap.analysis.verdict.comparison import compare_models
from glassgap.engines.inline import run_inline
from glassgap.learners.calibration import two_columns
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.tables.dataset import Dataset
from glassgap.tables.options import Roles

COLUMNS = 4
FRESH_ROWS = 5000
GROUP_ROWS = 20


@dataclass(frozen=True)
class Scenario:
    task: str
    rows: int
    # The size of the interaction that a linear model misses.
    strength: float
    design: str = "random"
    preset: str = "standard"
    at_margin: bool = False

    def __str__(self):
        return f"{self.task}, {self.rows:,} rows, {self.design}, {self.preset}, interaction {self.strength}"


SCENARIOS = [
    Scenario("binary", 300, 0.0, preset="quick"),
    Scenario("binary", 3000, 0.0),
    Scenario("binary", 3000, 0.39, at_margin=True),
    Scenario("binary", 3000, 0.92),
    Scenario("regression", 300, 0.3, preset="quick", at_margin=True),
    Scenario("regression", 300, 0.9),
    Scenario("regression", 3000, 0.26, "group", at_margin=True),
    Scenario("regression", 3000, 0.26, "time", at_margin=True),
    Scenario("binary", 3000, 0.42, "test_column"),
]


class BasisRidge(BaseEstimator):
    """Ridge on products of columns, or on random rectified units, which makes it as unstable as a network."""

    def __init__(self, units=0, alpha=1.0, random_state=None):
        self.units, self.alpha, self.random_state = units, alpha, random_state

    def _basis(self, X):
        X = np.column_stack([np.ones(len(X)), X])
        if self.units:
            directions = np.random.default_rng(self.random_state).normal(0, 0.5, (X.shape[1], self.units))
            return np.hstack([X, np.maximum(X @ directions, 0)])
        first, second = np.triu_indices(X.shape[1])
        return X[:, first] * X[:, second]

    def fit(self, X, y):
        basis, self.mean_ = self._basis(X), y.mean()
        gram = basis.T @ basis + self.alpha * np.eye(basis.shape[1])
        self.coef_ = np.linalg.solve(gram, basis.T @ (y - self.mean_))
        return self

    def predict(self, X):
        return self.mean_ + self._basis(X) @ self.coef_

    def predict_proba(self, X):
        return two_columns(expit(4 * self.predict(X) - 2))


BLACK_BOXES = (
    CustomModel("quadratic", BasisRidge(), "black", space={"alpha": [1, 30]}),
    CustomModel("random units", BasisRidge(units=30), "black", space={"alpha": [0.3, 10]}),
)


def simulate(scenario, rows, rng):
    """Rows of a group, or near in time, share part of their values, their noise and their interaction."""
    draws, marks = rng.normal(size=(COLUMNS + 2, rows)), {}
    shared = np.zeros_like(draws)
    if scenario.design == "group":
        marks["group"] = np.arange(rows) // GROUP_ROWS
        shared = rng.normal(size=draws.shape)[:, marks["group"]]
    if scenario.design == "time":
        marks["time"], memory = np.arange(rows), 0.97
        shocks = rng.normal(size=(len(draws), rows + 200))
        shared = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[:, 200:]
    if scenario.design == "test_column":
        marks["test_column"] = np.arange(rows) >= 0.7 * scenario.rows
    *x, noise, _ = (draws + shared) / np.sqrt(2) if shared.any() else draws
    signal = x[0] + 0.7 * x[1] + scenario.strength * (1 + 0.5 * shared[-1]) * x[2] * x[3]
    y = (rng.random(rows) < expit(signal - 1)).astype(int) if scenario.task == "binary" else signal + noise
    return pd.DataFrame({f"x{k}": column for k, column in enumerate(x)} | {"y": y} | marks)


def run_procedure(scenario, rows, seed):
    """Tuning and the choice of a champion are on, for both sides."""
    features, classes = rows.iloc[:, :COLUMNS], ("no", "yes") if scenario.task == "binary" else ()
    marks = {name: rows[name].to_numpy() for name in rows.columns[COLUMNS + 1 :]}
    roles, numbers = Roles(**{name: name for name in marks}), np.arange(len(rows)) + 1
    dataset = Dataset(
        "simulated", features, rows["y"].to_numpy(), "y", scenario.task, classes, numbers, roles, marks
    )
    metric = "somers_d" if classes else "explained_variance" if scenario.design == "random" else "r2"
    glass = {"models": ("ridge", "tree"), "extractors": (), "draws": 2}
    options = Options(scenario.preset, **glass, metric=metric, seed=seed, custom=BLACK_BOXES)
    plan = plan_table(dataset, options)
    return compare_models(plan.contest, competitors_of(plan, run_inline(dataset, steps_of(plan))))


def gap_on_fresh_rows(scenario, rng, seed, given=None):
    """Train on an outer fold's worth of rows, or on the given development rows, and score on new ones."""
    # Folds in time train on 50% to 90% of the rows, and score the next 10%.
    timed = scenario.design == "time"
    trained = round(scenario.rows * (0.5 + seed % 5 / 10 if timed else 0.8 if given is None else 0.7))
    rows = simulate(scenario, trained + (scenario.rows // 10 if timed else FRESH_ROWS), rng)
    if given is not None:
        rows = pd.concat([given[:trained], simulate(scenario, 10 * FRESH_ROWS, rng)], ignore_index=True)
    rows["test_column"] = np.arange(len(rows)) >= trained
    comparison = run_procedure(scenario, rows, seed)
    return comparison.mean(comparison.contenders["black"]) - comparison.mean(comparison.contenders["glass"])
