from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from other_tasks import dataset_for, policies

from glassgap.engines.final_formula import fit_readable
from glassgap.formula.budgets import BUDGETS
from glassgap.formula.distil import distil
from glassgap.formula.fit import fit_formula
from glassgap.formula.formula import Formula
from glassgap.formula.sample import take_sample
from glassgap.formula.teacher.trained import train_teacher
from glassgap.protocol.settings import FitSettings
from glassgap.tasks.classes import BINARY, MULTICLASS
from glassgap.tasks.pricing import Count
from glassgap.tasks.regression import REGRESSION


def test_a_sample_of_rates_keeps_the_rare_claims_and_the_mean_rate():
    rng = np.random.default_rng(0)
    rates, features = (np.arange(5000) % 100 == 0) * 2.0, pd.DataFrame({"age": rng.normal(size=5000)})
    sample = take_sample(features, rates, Count(None), (), None, 500, rng)
    assert len(sample) < 600
    assert np.count_nonzero(rates[sample.positions]) == 50
    assert sample.weights @ rates[sample.positions] == pytest.approx(rates.mean())


def test_the_rows_that_are_searched_keep_rare_events_and_get_credit_for_them():
    y, features = (np.arange(6000) % 50 == 0).astype(int), pd.DataFrame({"age": np.arange(6000.0)})
    sample = take_sample(features, y, BINARY, ("0", "1"), None, 1000, np.random.default_rng(0))
    rows, inflation = sample.thinned(400)
    assert (len(sample), len(rows), sample.targets[0, rows].sum()) == (1000, 400, 120)
    assert np.average(sample.targets[0, rows], weights=sample.weights[rows] * inflation) == pytest.approx(
        0.02
    )
    assert 4000 < sample.effective_rows < 6000


@pytest.mark.parametrize("task", [BINARY, MULTICLASS, REGRESSION], ids=lambda task: task.name)
def test_coefficients_come_from_all_the_rows_where_the_search_took_a_sample(monkeypatch, task):
    monkeypatch.setitem(BUDGETS, "quick", replace(BUDGETS["quick"], sample_rows=400))
    rng = np.random.default_rng(0)
    X, weights = pd.DataFrame(rng.normal(size=(5000, 2)), columns=["a", "b"]), rng.uniform(1, 2, 5000)
    y = (2 * X["a"] - X["b"] + rng.logistic(size=5000)).to_numpy()
    cuts = {BINARY: [0], MULTICLASS: [-1, 1]}.get(task)
    y, classes = (np.digitize(y, cuts), tuple("xyz"[: len(cuts) + 1])) if cuts else (50 + 10 * y, ())
    found = distil(train_teacher(X, y, task, classes, weights=weights, effort="quick"), max_terms=3).formula
    assert found.predict(X) == pytest.approx(
        fit_formula(found, X, y, weights).formula.predict(X), abs=0.004 if cuts else 0.2
    )


@pytest.mark.parametrize("kind", ["count", "severity", "cost"])
def test_the_saved_formula_of_a_count_or_an_amount_adds_up_to_the_total(kind):
    dataset = dataset_for(kind, policies(900).assign(w=np.arange(900) % 3 + 1.0), weight="w")
    formula = Formula.from_json(fit_readable(dataset, FitSettings(effort="quick", max_terms=3))["formula"])
    sizes = dataset.by_row["weight"] * dataset.task.exposures(dataset.target)
    actual = sizes @ dataset.task.outcome(dataset.target)
    assert sizes @ formula.predict(dataset.features) == pytest.approx(actual, rel=1e-6)
