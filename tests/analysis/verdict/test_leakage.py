"""Nothing that is fitted, tuned or chosen sees the rows that score it."""

from dataclasses import replace

import numpy as np
import pytest
from small_runs import plan_of, run_plan, sections_of, small_dataset

from glassgap.protocol.splits import Design

MODELS = ["ridge", "tree", "mars", "readable", "xgboost", "kernel_svm", "teacher", "blend"]
BASELINE = "rcs(a, 4) + scale(gappy) + b + c + colour"


def first_fold_only(plan, **changes):
    dataset = replace(plan.dataset, **changes)
    outer = replace(plan.outer, splits=plan.outer.splits[:1])
    return run_plan(replace(plan, dataset=dataset, design=Design.of(dataset, True), outer=outer))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_an_outer_folds_test_rows_change_nothing_but_their_own_scores(task):
    dataset = small_dataset(task, 240, weight=np.linspace(1, 2, 240))
    plan = plan_of(dataset, models=MODELS, extractors=["kpca_rbf"], folds=3, baseline=BASELINE)
    target, test = dataset.target.copy(), plan.outer.splits[0].test
    target[test] = -5 * target[test] if task == "regression" else (target[test] + 1) % (target.max() + 1)
    weights = dataset.by_row["weight"].copy()
    weights[test] *= np.linspace(5, 50, len(test))
    # Half of the test rows keep their features, and so must keep their predictions.
    features, moved = dataset.features.copy(), test[1::2]
    features.loc[moved, ["a", "b", "sum", "gappy"]] = 30 * features.loc[moved, ["a", "b", "sum", "gappy"]] + 9
    features.loc[moved, "c"], features.loc[moved, "colour"] = np.nan, "z"
    before = first_fold_only(plan)
    after = first_fold_only(plan, target=target, features=features, by_row={"weight": weights})

    for one, other in zip(before.competitors, after.competitors, strict=True):
        (old,), (new,) = one.folds, other.folds
        assert (old.params, old.inner_score) == (new.params, new.inner_score)
        assert old.details.get("formula") == new.details.get("formula")
        assert old.details.get("additions") == new.details.get("additions")
        np.testing.assert_array_equal(old.prediction[::2], new.prediction[::2])
        assert old.metrics != new.metrics
    assert len(before.contenders) == 8
    assert before.contenders["extended"][0].details["additions"]
    for side, (champion,) in before.contenders.items():
        assert after.contenders[side][0].name == champion.name
    assert (before.contenders["black"][0].prediction != after.contenders["black"][0].prediction).any()


def shuffled_scores(seed, **options):
    dataset = small_dataset("binary", 300, seed)
    noise = replace(dataset, target=np.random.default_rng(seed).permutation(dataset.target))
    sides = sections_of(plan_of(noise, **options))["sides"]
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
