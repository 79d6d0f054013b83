import json

import numpy as np
import pandas as pd
import pytest

from glassgap.analysis.formula.advice import advise
from glassgap.analysis.formula.summary import summarize_readable
from glassgap.formula.formula import ColumnRule, Factor, Formula, Term
from glassgap.report.compare.readable import advice_in_words

RULES = {
    "age": ColumnRule("age", "numeric", 18, 70, 40),
    "debt": ColumnRule("debt", "numeric", 0, 1, 0.5),
    "job": ColumnRule("job", "categorical", levels=("clerk", "cook")),
}
COOK = Factor("job", "in", levels=("cook",))


def formula(*terms):
    made = tuple(Term(tuple(factors), (coefficient,), 1.0) for coefficient, *factors in terms)
    rules = {name: rule for name, rule in RULES.items() if any(name in term.columns for term in made)}
    return Formula("binary", ("no", "yes"), (0.0,), made, rules, dict.fromkeys(rules, 1 / max(len(rules), 1)))


FINAL = formula(
    (0.3, Factor("age", "below", 25)),
    (0.5, Factor("age", "missing")),
    (3.0, Factor("debt", "greater", 0.45)),
    (0.001, Factor("debt", "above", 0.8)),
    (2.0, Factor("debt", "linear"), COOK),
)
FOLDS = [FINAL, formula((-0.3, Factor("age", "above", 27))), formula((0.3, Factor("age", "below", 60)))]


def summary_of(final, folds, features):
    return summarize_readable(final, folds, features).to_json()


def advice_on(final, folds, features):
    return [advice_in_words(change).to_json() for change in advise(final, folds, features)]


@pytest.fixture(scope="module")
def features():
    random = np.random.default_rng(0)
    age = np.where(random.random(500) < 0.1, np.nan, random.uniform(18, 70, 500))
    job = pd.Categorical(random.choice(["clerk", "cook"], 500))
    return pd.DataFrame({"age": age, "debt": random.random(500), "job": job})


def test_advice_is_ranked_counted_and_leaves_out_what_is_negligible(features):
    advice = advice_on(FINAL, FOLDS, features)
    assert [(item["text"], item["folds"], item["of"]) for item in advice] == [
        ("Add a step in debt at 0.45.", 1, 3),
        ("Add a bend in age at 25.", 2, 3),
        ("Add an interaction of debt and job: debt × [job in {'cook'}].", 1, 3),
        ("Add a flag for rows where age is missing.", 1, 3),
    ]


def test_no_advice_rests_on_a_term_that_no_fold_found(features):
    advice = advice_on(FINAL, FOLDS[1:], features)
    assert advice == [{"text": "Add a bend in age at 25.", "folds": 1, "of": 2}]


def test_one_split_gives_advice_but_no_stability(features):
    summary = summary_of(FINAL, [FINAL], features)
    assert [item["of"] for item in advice_on(FINAL, [FINAL], features)] == [0] * 4
    assert summary["recurrence"] == []
    assert {column["recurrence"] for column in summary["columns"]} == {None}


def test_recurrence_counts_columns_and_pairs(features):
    summary = summary_of(FINAL, FOLDS, features)
    counts = {tuple(entry["columns"]): entry["folds"] for entry in summary["recurrence"]}
    assert counts == {("age",): 3, ("debt",): 1, ("job",): 1, ("debt", "job"): 1}
    assert summary["columns"][0] == {
        "name": "age",
        "importance": 1 / 3,
        "terms": 2,
        "recurrence": 1.0,
        "effect": "risk falls until 25, then is flat; is higher when missing than at 40",
    }


def test_a_column_that_the_folds_use_and_the_final_formula_lacks_is_listed(features):
    recurrence = summary_of(FOLDS[1], [FINAL, FINAL], features)["recurrence"]
    assert {"columns": ["debt"], "folds": 2, "of": 2, "share": 1.0, "in_final": False} in recurrence


def test_shapes_equal_partial_dependence_by_brute_force(features):
    summary = summary_of(FINAL, [], features)
    json.dumps(summary, allow_nan=False)
    for shape in summary["shapes"]:
        name, (series,) = shape["column"], shape["series"]

        def dependence(values, name=name):
            return np.array([FINAL.scores(features.assign(**{name: value})).mean() for value in values])

        expected = dependence(shape["x"])
        assert np.diff(series["y"]) == pytest.approx(np.diff(expected))
        if name == "age":
            assert series["missing"] - series["y"][0] == pytest.approx(dependence([np.nan])[0] - expected[0])
        else:
            assert series["missing"] is None
    job = summary["shapes"][2]
    assert job["interacts_with"] == ["debt"]
    assert np.dot(job["shares"], job["series"][0]["y"]) == pytest.approx(0)


def test_a_formula_without_terms_has_an_empty_summary(features):
    summary = summary_of(formula(), [formula()], features)
    assert (
        summary["terms"],
        advice_on(formula(), [formula()], features),
        summary["shapes"],
        summary["recurrence"],
    ) == (0, [], [], [])
