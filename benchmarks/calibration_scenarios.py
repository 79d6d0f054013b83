"""Simulated tables with a known law."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from glassgap.tables.dataset import Dataset
from glassgap.tables.options import Roles
from glassgap.tasks.registry import task_named

GROUP_ROWS = 20
CLASSES = {"binary": ("no", "yes"), "multiclass": ("a", "b", "c"), "regression": ()}


@dataclass(frozen=True)
class Scenario:
    task: str
    rows: int
    # The size of the interaction that a linear model misses.
    strength: float
    design: str = "random"
    columns: int = 4
    # The stand-in for the glass side: "linear", a "formula" that searches for its terms, or "either", where
    # that formula must displace the linear model on the inner rows, so that the champion flips between folds.
    glass: str = "linear"
    # Whether the product's own models are fitted in place of the stand-ins.
    real: bool = False

    def __str__(self):
        models = "real models" if self.real else self.glass
        return f"{self.task}, {self.rows:,} × {self.columns}, {self.design}, {models}, {self.strength}"


SCENARIOS = [
    Scenario("binary", 300, 0.0),
    Scenario("binary", 2000, 0.45),
    Scenario("binary", 1000, 0.9, columns=10, glass="formula"),
    Scenario("binary", 1000, 0.8, "weight"),
    Scenario("multiclass", 600, 0.7),
    Scenario("regression", 300, 0.9),
    Scenario("regression", 600, 0.5, columns=10, glass="formula"),
    Scenario("regression", 2000, 0.3, "group"),
    Scenario("regression", 2000, 0.4, "uneven groups"),
    Scenario("regression", 3000, 0.26, "time"),
    Scenario("binary", 3000, 0.42, "test_column"),
    Scenario("regression", 600, 0.6, glass="either"),
    Scenario("multiclass", 1000, 0.3),
    # From this size the default has three folds.
    Scenario("regression", 20_000, 0.23),
    Scenario("binary", 600, 1.0, "weight", real=True),
    Scenario("multiclass", 400, 0.8, real=True),
]


def simulate(scenario, rows, rng, development_rows=None):
    """Rows of a group, or near in time, share part of their values, their noise and their interaction."""
    draws, marks = rng.normal(size=(scenario.columns + 2, rows)), {}
    shared = np.zeros_like(draws)
    if scenario.design == "group":
        marks["group"] = np.arange(rows) // GROUP_ROWS
    if scenario.design == "uneven groups":
        sizes = np.ceil(GROUP_ROWS / 1.6 * rng.lognormal(0, 1, rows)).astype(int)
        marks["group"] = np.searchsorted(np.cumsum(sizes), np.arange(rows), side="right")
    if "group" in marks:
        shared = rng.normal(size=draws.shape)[:, marks["group"]]
    if scenario.design == "time":
        marks["time"], memory = np.arange(rows), 0.97
        shocks = rng.normal(size=(len(draws), rows + 200))
        shared = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[:, 200:]
    if scenario.design == "weight":
        marks["weight"] = rng.lognormal(0, 0.7, rows)
    if development_rows:
        marks["test_column"] = np.arange(rows) >= development_rows
    *x, noise, _ = (draws + shared) / np.sqrt(2) if shared.any() else draws
    signal = x[0] + 0.7 * x[1] + scenario.strength * (1 + 0.5 * shared[-1]) * x[2] * x[3]
    y = signal + noise
    if scenario.task == "binary":
        y = (rng.random(rows) < expit(signal - 1)).astype(int)
    if scenario.task == "multiclass":
        y = np.digitize(y, [-0.8, 0.5])
    return Dataset(
        "simulated",
        pd.DataFrame(np.transpose(x), columns=[f"x{k}" for k in range(len(x))]),
        y,
        "y",
        task_named(scenario.task),
        CLASSES[scenario.task],
        np.arange(rows) + 1,
        Roles(**{name: name for name in marks}),
        marks,
    )
