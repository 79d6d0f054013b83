"""Tables on which a firm outcome would be a wrong one."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from small_runs import dataset_of, plan_of, run_plan, sections_of, small_dataset

RNG = np.random.default_rng(0)


def run(dataset, models="ridge,xgboost", **options):
    return sections_of(plan_of(dataset, models=models, extractors="none", draws=1, **options))


def noise(task, rows):
    dataset = small_dataset(task, rows)
    return replace(dataset, target=np.random.default_rng(0).permutation(dataset.target))


def test_a_model_that_breaks_a_stated_direction_is_listed_but_stands_for_nobody():
    frame = pd.DataFrame(RNG.normal(size=(300, 2)), columns=["x", "other"])
    dataset = dataset_of(frame, (RNG.normal(size=300) > 2 * frame["x"]).astype(int), "binary")
    models = "ridge,lda,xgboost,extra_trees,kernel_svm,blend"
    plan = plan_of(dataset, models=models, extractors="pca", monotone="x:+", folds=2)
    comparison = run_plan(plan)
    sections = sections_of(plan, comparison)
    rows = {row["model"]: row for row in sections["models"] if row["extractor"] == "none"}
    assert {name for name, row in rows.items() if row["breaks_directions"]} == {"lda", "kernel_svm"}
    assert rows["lda"]["score"] > 0.7
    assert sections["sides"].pop("extracted")["score"] is None
    assert max(side["score"] for side in sections["sides"].values()) < 0.35
    assert set(rows["blend"]["params"][0]) == {"xgboost", "extra_trees"}
    assert comparison.best("plain").name == "ridge"
    assert comparison.best("black").name != "kernel_svm"


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_where_no_model_beats_guessing_the_verdict_says_so(task):
    verdict = run(noise(task, 400))["verdict"]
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
    sections = run(dataset)
    for gap in (sections["verdict"], sections["gaps"]["plain"]):
        assert gap["outcome"] == "inconclusive"
        assert re.search(reason, gap["withheld"])
