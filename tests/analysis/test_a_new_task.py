"""A task that these analyses have never heard of, with a target of two columns and a log link."""

import numpy as np
import pandas as pd
import pytest
from made_up_scores import scores, summary_of

from glassgap.analysis.dependence.curves import Predictor
from glassgap.analysis.dependence.importance import Importance, permutation_importance
from glassgap.analysis.dependence.summary import Budget, summarize_dependence
from glassgap.analysis.slices.confirm import find_slices
from glassgap.report.dependence.page import dependence_section
from glassgap.results.dependence import Differences
from glassgap.tables.dataset import Dataset
from glassgap.tasks import registry
from glassgap.tasks.families import Gaussian
from glassgap.tasks.links import LOG
from glassgap.tasks.metrics import Metric
from glassgap.tasks.task import Task


class LogLink(Gaussian):
    link = LOG


class Rate(Task):
    """Events, and the time in which they happened."""

    name = description = "rate"
    family = LogLink()
    metrics = (Metric("nearness", "nearness", lambda y, p, w: 1 - w @ abs(p - y[:, 0] / y[:, 1])),)
    loss_name, distance_unit, score_floor = "squared miss", "spreads of the rate", -0.25

    def outcome(self, y):
        return y[:, 0] / y[:, 1]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(registry.TASKS, "rate", Rate())


def test_it_gets_curves_importances_and_slices():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(800, 3)), columns=["a", "b", "unused"])
    black = Predictor("black", lambda X: np.exp(1 + 2 * (X["a"] > 0.8) + X["b"]).to_numpy())
    glass = Predictor("glass", lambda X: np.exp(1 + X["b"]).to_numpy())
    time = rng.uniform(1, 3, 800)
    y = np.column_stack([rng.poisson(time * black.predict(X)), time])
    dataset = Dataset("claims", X, y, "claims", Rate(), (), np.arange(800))

    importance = Importance(permutation_importance(black.predict, dataset, 1, rng), "given_rows", "")
    found = summarize_dependence(dataset, {"black": black, "glass": glass}, importance, Budget(800, 10**6), 0)
    assert [(entry.name, entry.importance > 0) for entry in found.features] == [
        ("a", 1),
        ("b", 1),
        ("unused", 0),
    ]
    assert found.interactions == [], "effects that multiply add up on the scale of this link"
    slices = find_slices(Rate(), X, y, black.predict(X), glass.predict(X)).found
    assert slices[0].rule.startswith("a > 0.8")

    page = dependence_section(Differences(dependence=found, slices=slices))
    assert "spreads of the rate apart" in page
    assert "squared miss" in page


def test_its_scores_are_ranked_on_its_own_metric_and_raised_to_its_own_floor():
    summary = summary_of(scores({"a": {"xgboost": [1, 1], "ridge": [-0.9, 0.75]}}, "rate", "nearness"))
    assert summary["medals"][0]["model"] == "xgboost"
    assert [row["mean"] for row in summary["normalized"]] == [1, 0.25]
