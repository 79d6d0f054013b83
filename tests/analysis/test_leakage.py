"""Nothing that is fitted, tuned or chosen sees the rows that score it."""

from dataclasses import replace

import numpy as np
import pytest
from small_runs import plan_of, run_plan, small_dataset

from glassgap.protocol.splits import Design

MODELS = ["ridge", "tree", "mars", "readable", "xgboost", "kernel_svm", "blend"]


def first_fold_only(plan, target):
    dataset = replace(plan.dataset, target=target)
    outer = replace(plan.outer, splits=plan.outer.splits[:1])
    return run_plan(replace(plan, dataset=dataset, design=Design.of(dataset, True), outer=outer))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_an_outer_folds_test_targets_change_nothing_but_its_scores(task):
    plan = plan_of(small_dataset(task, 240), models=MODELS, extractors=["kpca_rbf"], folds=3)
    target, test = plan.dataset.target.copy(), plan.outer.splits[0].test
    target[test] = -5 * target[test] if task == "regression" else (target[test] + 1) % (target.max() + 1)
    before, after = first_fold_only(plan, plan.dataset.target), first_fold_only(plan, target)

    for one, other in zip(before.entrants, after.entrants, strict=True):
        (old,), (new,) = one.folds, other.folds
        assert (old.params, old.inner_score) == (new.params, new.inner_score)
        assert old.details.get("formula") == new.details.get("formula")
        np.testing.assert_array_equal(old.prediction, new.prediction)
        assert old.metrics != new.metrics
    assert len(before.contenders) == 6
    for side, (champion,) in before.contenders.items():
        assert after.contenders[side][0].pair == champion.pair


def shuffled_scores(seed, **options):
    dataset = small_dataset("binary", 300, seed)
    noise = replace(dataset, target=np.random.default_rng(seed).permutation(dataset.target))
    sides = run_plan(plan_of(noise, **options)).sections()["sides"]
    return {side: found["score"] for side, found in sides.items()}


def test_on_shuffled_labels_every_side_scores_at_chance():
    runs = [shuffled_scores(seed, models=MODELS, extractors=["pca"], folds=2, draws=2) for seed in range(5)]
    assert set(runs[0]) == {"plain", "extracted", "shaped", "glass", "black"}
    for side in runs[0]:
        # The standard error of this mean is about 0.035.
        assert abs(np.mean([run[side] for run in runs])) < 0.07


def test_the_same_check_catches_the_optimism_of_the_dittgen_preset():
    options = {"models": ["ridge", "tree", "qda"], "extractors": ["pca", "kmeans", "random_projection"]}
    runs = [
        shuffled_scores(seed, preset="dittgen", folds=2, repeats=1, draws=4, **options) for seed in range(5)
    ]
    assert np.mean([run["extracted"] for run in runs]) > 0.07
