import numpy as np
import pandas as pd
import pytest

from glassgap.analysis.slices.confirm import Units, find_slices
from glassgap.report.dependence.notes import slice_search
from glassgap.tasks.regression import REGRESSION


def table(rng, rows=2000):
    return pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows).astype(float),
            "income": np.where(rng.random(rows) < 0.2, np.nan, rng.lognormal(size=rows)),
            "housing": pd.Categorical(rng.choice(["free", "own", "rent"], rows)),
        }
    )


def slices(features, glass_error, black_error=0.0, **keywords):
    """The target is 0, so each prediction is its own error."""
    zeros = np.zeros(len(features))
    return find_slices(REGRESSION, features, zeros, zeros + black_error, zeros + glass_error, **keywords)


def young_renters(features):
    return ((features["age"] <= 35) & (features["housing"] == "rent")).to_numpy()


def test_a_planted_subgroup_is_found_with_its_size_and_gap():
    rng = np.random.default_rng(0)
    features = table(rng)
    inside = young_renters(features)
    (found,) = slices(features, 2 * inside + rng.normal(0, 0.3, 2000), rng.normal(0, 0.3, 2000)).found
    assert found.rule == "age <= 35 and housing in {rent}"
    assert found.rows == inside.sum()
    assert found.low < 4 < found.high
    assert found.confirming_rows < 0.6 * found.rows


def test_missing_values_can_be_the_slice_even_among_many_columns():
    rng = np.random.default_rng(0)
    features = pd.concat(
        [pd.DataFrame(rng.normal(size=(600, 60))).add_prefix("noise"), table(rng, 600)], axis=1
    )
    error = 2 * features["income"].isna().to_numpy() + rng.normal(0, 0.3, 600)
    assert slices(features, error).found[0].rule == "income is missing"


@pytest.mark.parametrize("bias", [0, 1])
def test_a_gap_that_is_the_same_everywhere_seldom_gives_a_slice(bias):
    rng = np.random.default_rng(bias)
    outcomes = [
        slices(table(rng, 400), bias + rng.normal(0, 0.5, 400), rng.normal(0, 0.5, 400), seed=seed)
        for seed in range(30)
    ]
    assert sum(outcome.tried for outcome in outcomes) >= 15
    assert sum(bool(outcome.found) for outcome in outcomes) <= 3


def test_rows_where_the_black_box_merely_loses_less_are_no_slice():
    features = table(np.random.default_rng(0))
    assert slices(features, 0, np.where(young_renters(features), 0.1, 2)).found == []


def test_copies_of_a_row_do_not_confirm_each_other():
    rng = np.random.default_rng(0)
    copies = np.repeat(np.arange(80), 25)
    features, error = table(rng, 80).iloc[copies], rng.normal(size=80)[copies]
    assert slices(features, error).found
    assert slices(features, error, groups=copies).found == []


def test_the_gap_is_a_weighted_mean():
    rng = np.random.default_rng(0)
    features, heavy = table(rng), rng.random(2000) < 0.5
    error = young_renters(features) * np.where(heavy, 3, 2)
    found = slices(features, error, weights=np.where(heavy, 9.0, 1.0)).found[0]
    assert found.gap == pytest.approx(0.9 * 9 + 0.1 * 4, abs=0.25)


def test_rows_that_were_never_scored_are_left_out():
    features = table(np.random.default_rng(0))
    inside = young_renters(features)
    error = np.where(np.arange(2000) < 800, np.nan, 2.0 * inside)
    assert slices(features, error).found[0].rows == inside[800:].sum()


def test_too_few_rows_are_not_searched_and_the_note_says_so():
    outcome = slices(table(np.random.default_rng(0), 60), 1)
    search = slice_search(outcome, Units(None, "rows"))
    assert (outcome.found, search.searched) == ([], False)
    assert "at least 100 scored rows" in search.note
