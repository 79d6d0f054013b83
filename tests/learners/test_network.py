import numpy as np
import pytest

from glassgap.learners.network import Network
from glassgap.learners.training import Training
from glassgap.tasks.registry import TASKS


def network(task, alpha=0.01):
    return Network(Training(TASKS[task], (), 0, 0, splits=None), units=32, layers=2, alpha=alpha, steps=500)


@pytest.fixture(scope="module")
def rows():
    return np.random.default_rng(0).normal(size=(2, 1000, 2))


def test_it_learns_a_product_that_no_line_can(rows):
    train, test = rows
    errors = network("regression").fit(train, train.prod(axis=1)).predict(test) - test.prod(axis=1)
    assert errors.var() < 0.05
    chances = network("binary").fit(train, (train.prod(axis=1) > 0).astype(int)).predict_proba(test)
    assert (chances.argmax(axis=1) == (test.prod(axis=1) > 0)).mean() > 0.95


def test_under_a_heavy_penalty_it_predicts_each_classs_weighted_share(rows):
    y, weights = np.arange(1000) % 3, np.array([0.5, 1.0, 1.5])
    chances = network("multiclass", alpha=100).fit(rows[0], y, weights[y]).predict_proba(rows[1])
    np.testing.assert_allclose(chances.mean(axis=0), weights / 3, atol=0.02)
