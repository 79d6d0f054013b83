"""Tables on which a firm outcome would be a wrong one."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_runs import dataset_of, plan_of, run_plan, small_dataset

RNG = np.random.default_rng(0)


def sections_of(dataset, models="ridge,xgboost", **options):
    return run_plan(plan_of(dataset, models=models, extractors="none", draws=1, **options)).sections()


def noise(task, rows):
    dataset = small_dataset(task, rows)
    return replace(dataset, target=np.random.default_rng(0).permutation(dataset.target))


def test_a_model_that_breaks_a_stated_direction_is_listed_but_stands_for_nobody():
    frame = pd.DataFrame(RNG.normal(size=(300, 2)), columns=["x", "other"])
    dataset = dataset_of(frame, (RNG.normal(size=300) > 2 * frame["x"]).astype(int), "binary")
    models = "ridge,lda,xgboost,extra_trees,kernel_svm,blend"
    comparison = run_plan(plan_of(dataset, models=models, extractors="pca", monotone="x:+", folds=2))
    sections = comparison.sections()
    rows = {row["model"]: row for row in sections["models"] if row["extractor"] == "none"}
    assert {name for name, row in rows.items() if row["breaks_directions"]} == {"lda", "kernel_svm"}
    assert rows["lda"]["score"] > 0.7
    assert sections["sides"].pop("extracted")["score"] is None
    assert max(side["score"] for side in sections["sides"].values()) < 0.35
    assert set(rows["blend"]["params"][0]) == {"xgboost", "extra_trees"}
    assert comparison.best("plain").pair.name == "ridge"
    assert comparison.best("black").pair.name != "kernel_svm"


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_where_no_model_beats_guessing_the_verdict_says_so(task):
    verdict = sections_of(noise(task, 400))["verdict"]
    assert verdict["outcome"] == "inconclusive"
    assert "beats guessing" in verdict["withheld"]


@pytest.mark.parametrize(
    ("dataset", "reason"),
    [
        (small_dataset("regression", 300, group=np.maximum(np.arange(300) - 284, 0)), "count as only 1.1"),
        (small_dataset("regression", 300, weight=np.r_[1e9, np.ones(299)]), "'weight'.* count as only 1,"),
        (
            small_dataset(
                "regression", 300, weight=np.r_[1e9, np.ones(299)], test_column=np.arange(300) > 150
            ),
            "'weight'.* count as only 1,",
        ),
        (noise("regression", 20), "count as only 20"),
    ],
    ids=["one group", "one weight", "one weight in development", "twenty rows"],
)
def test_where_too_little_is_left_every_outcome_is_withheld(dataset, reason):
    sections = sections_of(dataset)
    for gap in (sections["verdict"], sections["gaps"]["plain"]):
        assert gap["outcome"] == "inconclusive"
        assert re.search(reason, gap["withheld"])
