import numpy as np
import pytest
from small_runs import plan_of, small_dataset

from glassgap import InputError
from glassgap.protocol.options import Options


def names(plan):
    return [pair.name for pair in plan.pairs]


def test_dittgen_runs_his_whole_catalogue_and_nothing_else():
    plan = plan_of(small_dataset(), preset="dittgen")
    assert len(plan.pairs) == 9 * 10 + 1 + 6
    assert not {"blend", "readable", "ebm"} & set(names(plan))
    assert max(map(len, plan.candidates.values())) == 60


def test_named_extractors_apply_to_the_named_plain_models_only():
    plan = plan_of(small_dataset(), models="tree, xgboost,mars", extractors="isomap")
    assert names(plan) == ["tree", "mars", "xgboost", "tree + isomap"]


def test_couronne_tunes_nothing():
    plan = plan_of(small_dataset(), preset="couronne")
    assert not any(map(plan.needs_tuning, plan.candidates))
    assert [tried[0].model.get("n_estimators") for tried in plan.candidates.values()] == [None, 500]


def test_standard_refits_xgboost_on_all_rows_however_many():
    plan = plan_of(small_dataset(), preset="standard", models=["xgboost"])
    assert plan.settings.row_limit(plan.pairs[0]) is None
    assert plan.outer.folds >= 5


def test_a_models_candidates_do_not_depend_on_the_other_models():
    alone = plan_of(small_dataset(), models=["lasso"], draws=12)
    among = plan_of(small_dataset(), draws=12)
    assert alone.candidates[alone.pairs[0]] == among.candidates[alone.pairs[0]]


def test_monotone_names_may_hold_commas_and_colons():
    assert Options.from_keywords(monotone="x,y:+, a:b:-").monotone == {"x,y": 1, "a:b": -1}
    assert Options.from_keywords(monotone={"age": -1}).monotone == {"age": -1}


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("binary", {"preset": "quik"}, "Did you mean 'quick'"),
        ("binary", {"models": "xgbost"}, "Did you mean 'xgboost'"),
        ("binary", {"models": "xgboost", "extractors": "pca"}, "--models names none"),
        ("binary", {"folds": 1}, "--folds cannot be 1"),
        ("binary", {"margin": -0.1}, "--margin cannot be"),
        ("binary", {"metric": "r2"}, "does not apply to two classes"),
        ("binary", {"monotone": "a"}, "no direction for 'a'"),
        ("binary", {"monotone": "a:+,a:-"}, "both directions"),
        ("binary", {"monotone": "gapy:+"}, "Did you mean 'gappy'"),
        ("binary", {"monotone": "colour:+"}, "colour"),
        ("regression", {"metric": "rmse"}, "Give --margin"),
        ("regression", {"models": "lda"}, "No model asked for can run"),
    ],
)
def test_bad_options_are_refused_with_the_remedy(task, options, message):
    with pytest.raises(InputError, match=message):
        plan_of(small_dataset(task), **options)


def test_a_large_table_has_fewer_folds_only_if_it_is_split_at_random():
    rows = 20_000
    folds = {
        name: plan_of(small_dataset(rows=count, **marks), preset="standard", **options).outer.folds
        for name, count, marks, options in [
            ("large", rows, {}, {}),
            ("smaller", rows - 1, {}, {}),
            ("asked", rows, {}, {"folds": 5}),
            ("timed", rows, {"time": np.arange(rows)}, {}),
            ("grouped", rows, {"group": np.arange(rows) // 10}, {}),
        ]
    }
    assert folds == {"large": 3, "smaller": 5, "asked": 5, "timed": 5, "grouped": 5}


@pytest.mark.parametrize(("rows", "tuned_on"), [(5_000, 2_700), (6_000, 1_350)])
def test_a_model_that_sees_under_half_of_the_table_is_tuned_on_half_as_many_rows(rows, tuned_on):
    plan = plan_of(small_dataset(rows=rows), preset="standard", models=["kernel_svm"])
    [pair] = plan.pairs
    assert (plan.tuning_settings.row_limit(pair), plan.settings.row_limit(pair)) == (tuned_on, 2_700)


@pytest.mark.parametrize(("rows", "inner_folds"), [(600, 3), (1_000, 2), (1_800, 1)])
def test_the_default_tunes_on_no_more_inner_folds_than_hold_400_rows(rows, inner_folds):
    tuning = plan_of(small_dataset(rows=rows), preset="standard", models=["ridge"]).rounds[0].tuning
    assert [len(split.test) for split in tuning] == pytest.approx([0.8 * rows / 3] * inner_folds, abs=1)


def test_the_default_tunes_extractors_on_fewer_landmarks_than_it_scores_them_on():
    plan = plan_of(small_dataset(rows=1_000), preset="standard", models=["ridge"])
    assert (plan.tuning_settings.landmarks, plan.settings.landmarks) == (300, 600)
