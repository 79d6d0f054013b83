import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from glassgap import InputError
from glassgap.tasks.registry import metric_named, task_named

RNG = np.random.default_rng(0)
WEIGHTS = [None, RNG.uniform(0.2, 5, 300)]


@pytest.mark.parametrize("weights", WEIGHTS, ids=["plain", "weighted"])
def test_binary_metrics_equal_scikit_learns_with_tied_predictions(weights):
    p = RNG.uniform(0.06, 0.94, 300).round(1)
    y = (RNG.random(300) < p).astype(int)
    auc = metrics.roc_auc_score(y, p, sample_weight=weights)
    assert task_named("binary").all_scores(y, p, weights) == pytest.approx(
        {
            "auc": auc,
            "somers_d": 2 * auc - 1,
            "accuracy": metrics.accuracy_score(y, p > 0.5, sample_weight=weights),
            "f1_weighted": metrics.f1_score(y, p > 0.5, average="weighted", sample_weight=weights),
            "brier": metrics.brier_score_loss(y, p, sample_weight=weights),
            "log_loss": metrics.log_loss(y, p, sample_weight=weights),
        }
    )


@pytest.mark.parametrize("weights", WEIGHTS, ids=["plain", "weighted"])
def test_multiclass_metrics_equal_scikit_learns(weights):
    p, y = softmax(RNG.normal(size=(300, 4)), axis=1), RNG.integers(4, size=300)
    assert task_named("multiclass").all_scores(y, p, weights) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, p.argmax(1), sample_weight=weights),
            "f1_weighted": metrics.f1_score(y, p.argmax(1), average="weighted", sample_weight=weights),
            "brier": metrics.brier_score_loss(y, p, sample_weight=weights),
            "log_loss": metrics.log_loss(y, p, sample_weight=weights),
        }
    )


@pytest.mark.parametrize("weights", WEIGHTS, ids=["plain", "weighted"])
def test_regression_metrics_equal_scikit_learns(weights):
    y = RNG.normal(size=300)
    p = y + RNG.normal(0.5, 1, 300)
    assert task_named("regression").all_scores(y, p, weights) == pytest.approx(
        {
            "explained_variance": metrics.explained_variance_score(y, p, sample_weight=weights),
            "r2": metrics.r2_score(y, p, sample_weight=weights),
            "rmse": metrics.root_mean_squared_error(y, p, sample_weight=weights),
            "mae": metrics.mean_absolute_error(y, p, sample_weight=weights),
        }
    )


def test_a_metric_that_the_rows_do_not_define_is_nan():
    assert np.isnan(task_named("binary").all_scores(np.ones(5, int), np.linspace(0.1, 0.9, 5), None)["auc"])
    assert np.isnan(task_named("regression").all_scores(np.ones(5), np.arange(5.0), None)["r2"])


def test_gini_is_somers_d_and_a_misspelling_gets_the_nearest_name():
    assert metric_named("Gini").name == "somers_d"
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        metric_named("acuracy")
