import numpy as np
import pandas as pd
import pytest

from glassgap import ReadableRegressor, load_model
from glassgap.formula.distil import Problems
from glassgap.formula.earning import earned_terms, least_earned
from glassgap.formula.formula import Factor, Formula
from glassgap.formula.sample import take_sample
from glassgap.tasks.regression import REGRESSION

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(2000, 25))).add_prefix("x")


@pytest.mark.parametrize(("rows", "kept"), [(2000, ["x0"]), (50, ["x0", "x1"])])
def test_a_term_that_held_out_predictions_do_not_need_goes_unless_rows_are_too_few_to_tell(rows, kept):
    y = X["x0"].to_numpy() + np.random.default_rng(1).normal(size=2000)
    sample = take_sample(X, y, REGRESSION, (), None, 2000, random)
    labels = Problems(sample, np.arange(2), sample.matrix, sample.targets, sample.weights, 1e-6).on()
    terms = [(Factor(name, "linear"),) for name in ("x0", "x1")]
    price = 0.5 / 2000 * least_earned(rows, 0.5) ** 2
    found = earned_terms(terms, labels, labels, X[["x0"]].to_numpy().T / y.std(), price)
    assert [factor.column for (factor,) in found] == kept


def test_a_term_must_earn_more_where_little_is_left_to_explain():
    assert least_earned(2000, 0.9) < 1.5 < 2 < least_earned(2000, 0.1) == least_earned(50_000, 0.1)


def test_each_term_says_why_it_is_there_in_print_and_in_its_file(tmp_path):
    y = (X["x0"] + 0.11 * X.iloc[:, 1:24].sum(axis=1) + np.random.default_rng(1).normal(size=2000))[:500]
    model = ReadableRegressor(effort="quick", require=["x24"], random_state=0).fit(X[:500], y)
    marks = {term.product: term.support for term in model.terms_}
    assert (marks["x0"], marks["x24"]) == ("confirmed", "required")
    assert list(marks.values()).count("suggested") > 10
    model.save(tmp_path / "model.json")
    assert [term.support for term in load_model(tmp_path).terms_] == list(marks.values())
    assert all(f" × {product}  # {mark}\n" in str(load_model(tmp_path)) for product, mark in marks.items())
    stored = model.formula_.to_json()
    unmarked = [{key: term[key] for key in term.keys() - {"support"}} for term in stored["terms"]]
    assert "confirmed" not in str(Formula.from_json(stored | {"terms": unmarked}))
