import pytest
from made_up_scores import scores, summary_of

from glassgap.analysis.study.ranks import alike_groups, critical_difference


def ranks(by_table):
    return summary_of(scores(by_table))["tasks"][0]["ranks"]


def ordered(tables):
    return {f"t{i}": {"xgboost": 0.9, "ridge": 0.8, "tree": 0.7} for i in range(tables)}


def test_friedmans_statistic_on_ranks_worked_by_hand():
    # Rank sums 7, 12 and 17 over six tables: 12 / (6·3·4) · (49 + 144 + 289) − 3·6·4 = 25/3.
    swapped = {
        "u": {"xgboost": 0.8, "ridge": 0.9, "tree": 0.7},
        "v": {"xgboost": 0.9, "ridge": 0.7, "tree": 0.8},
    }
    found = ranks(ordered(4) | swapped)
    assert [row["mean_rank"] for row in found["entrants"]] == pytest.approx([7 / 6, 2, 17 / 6])
    assert found["test"]["statistic"] == pytest.approx(25 / 3)
    assert found["test"]["p_value"] == pytest.approx(0.0155, abs=1e-4)
    assert found["groups"] == [[0, 1], [1, 2]]


def test_the_critical_difference_uses_the_tabulated_quantile():
    # The two-tailed Nemenyi value for four classifiers is 2.569.
    assert critical_difference(4, 14) == pytest.approx(2.569 * (4 * 5 / (6 * 14)) ** 0.5, abs=1e-3)


def test_a_group_inside_another_is_not_drawn():
    assert alike_groups([1.0, 1.2, 1.4, 4.0], 1.0) == [(0, 2)]


def test_too_few_tables_give_ranks_but_no_test():
    found = ranks(ordered(4))
    assert (found["test"], found["critical_difference"], len(found["entrants"])) == (None, None, 3)
    assert "Too few tables" in found["notes"][0]


def test_two_models_get_the_exact_sign_test():
    found = ranks({f"t{i}": {"xgboost": 0.9, "ridge": 0.8} for i in range(5)})
    assert found["test"]["p_value"] == pytest.approx(2 / 32)
    assert found["groups"] == [[0, 1]]


def test_a_model_that_missed_tables_is_left_out_by_name():
    by_table = ordered(6)
    by_table["t0"] |= {"qda": 1.0}
    found = ranks(by_table)
    assert (found["datasets"], len(found["entrants"])) == (6, 3)
    assert "qda" in found["notes"][0]


def test_models_that_always_tie_are_not_tested():
    assert ranks({f"t{i}": {"xgboost": 1, "ridge": 1, "tree": 1} for i in range(6)})["test"] is None
