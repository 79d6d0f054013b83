import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import glassgap
from glassgap.core.errors import InputError
from glassgap.deploy.backends.python.module import to_python
from glassgap.deploy.backends.sql.query import to_sql
from glassgap.deploy.options import Outputs, SqlOptions
from glassgap.deploy.scorecard import scorecard_table
from glassgap.formula.constraints import UNCONSTRAINED, Constraints
from glassgap.formula.distil import distil
from glassgap.formula.fit import fit_formula
from glassgap.formula.formula import ColumnRule, Factor, Formula, Term
from glassgap.formula.level_table import table_terms
from glassgap.formula.tabling import with_level_tables
from glassgap.formula.teacher.trained import train_teacher
from glassgap.inference.sampling import Sampling
from glassgap.tasks.registry import task_named

LEVELS = 120


def book(rows=2400, seed=0):
    """Features, each postcode's true effect, and each row's true score. Brokers are noise."""
    rng = np.random.default_rng(seed)
    effects = pd.Series(rng.normal(0, 0.8, LEVELS), [f"P{k}" for k in range(LEVELS)])
    codes, x = rng.integers(LEVELS, size=rows), rng.normal(size=rows).round(2)
    frame = pd.DataFrame(
        {
            "x": x,
            "postcode": pd.Categorical(effects.index[codes]),
            "broker": pd.Categorical([f"B{k}" for k in rng.integers(80, size=rows)]),
        }
    )
    return frame, effects, 0.6 * x + effects.to_numpy()[codes]


def outcome(task, scores, seed=1):
    rng = np.random.default_rng(seed)
    return {
        "regression": scores + rng.normal(size=len(scores)),
        "binary": (rng.random(len(scores)) < expit(scores)).astype(int),
        "count": rng.poisson(np.exp(scores - 1)).astype(float),
        "multiclass": (np.outer(scores, [1, 0, -1]) + rng.gumbel(size=(len(scores), 3))).argmax(axis=1),
    }[task]


def with_slope(task, slope=0.1):
    classes = {"binary": ("0", "1"), "multiclass": ("0", "1", "2")}.get(task, ())
    outputs = 3 if task == "multiclass" else 1
    term, rule = Term((Factor("x", "linear"),), (slope,) * outputs), ColumnRule("x", "numeric", -9, 9)
    return Formula(task_named(task), classes, (0.0,) * outputs, (term,), {"x": rule}, {"x": 1.0})


def tabled(formula, frame, y, weights=None, units=None, constraints=UNCONSTRAINED, max_terms=30):
    return with_level_tables([formula], frame, y, weights, units, constraints, max_terms)[-1]


def likeness(table, effects):
    return np.corrcoef([table.by_level.get(level, 0) for level in effects.index], effects)[0, 1]


@pytest.mark.parametrize("task", ["regression", "binary", "count", "multiclass"])
def test_a_column_with_signal_gets_one_term_and_a_column_of_noise_none(task):
    frame, effects, scores = book()
    found = tabled(with_slope(task), frame, outcome(task, scores))
    assert {table.column for table in found.tables} == {"postcode"}
    assert found.size == 2
    assert likeness(found.tables[0], effects) > 0.75
    assert found.terms[-1].coefficients[0] == pytest.approx(0.6, abs=0.15)
    assert Formula.from_json(found.to_json()) == found


def test_shuffled_labels_leave_the_formula_as_it_was():
    frame, _, scores = book()
    formula, y = with_slope("binary"), outcome("binary", scores)
    for seed in range(10):
        assert tabled(formula, frame, np.random.default_rng(seed).permutation(y)) is formula


def test_an_effect_of_groups_is_not_taken_for_one_of_levels():
    people, _, _ = book(rows=400)
    units = np.repeat(np.arange(400), 6)
    frame, y = people.iloc[units], np.random.default_rng(2).normal(size=400)[units]
    formula = with_slope("regression")
    assert tabled(formula, frame, y).tables
    assert tabled(formula, frame, y, units=units) is formula


def test_rows_without_weight_and_levels_of_one_row_get_no_effect():
    frame, _, scores = book()
    weights = np.where(frame["postcode"].isin(["P1", "P2"]), 0.0, 2.0)
    weights[np.argmax(frame["postcode"] == "P2")] = 2.0
    y = outcome("regression", scores) + 50 * frame["postcode"].isin(["P1", "P2"]).to_numpy()
    (table,) = tabled(with_slope("regression"), frame, y, weights).tables
    assert list(table.values(pd.Series(["P1", "P2", "unseen", None]))) == [0, 0, 0, 0]


def test_a_table_keeps_to_the_number_of_terms_and_to_directions():
    frame, _, scores = book()
    y = outcome("regression", scores)
    assert list(tabled(with_slope("regression"), frame, y, max_terms=1).rules) == ["postcode"]
    falling = Constraints({"x": -1}, require=("x",))
    assert tabled(with_slope("regression", -0.1), frame, y, constraints=falling).terms[-1].coefficients == (
        0,
    )


def test_the_search_puts_a_table_in_place_of_sets_of_levels():
    frame, _, scores = book(rows=1200)
    found = distil(
        train_teacher(frame, outcome("regression", scores), task_named("regression"), (), effort="quick")
    )
    assert [term.product for term in found.formula.terms if term.columns == ("postcode",)] == [
        "shrunk(postcode)"
    ]
    assert [formula.size for formula in found.path] == sorted({formula.size for formula in found.path})


def test_the_error_of_a_column_that_is_constant_within_levels_counts_the_levels():
    frame, _, scores = book()
    y = outcome("regression", scores - 0.6 * frame["x"].to_numpy())
    frame["x"] = np.random.default_rng(3).normal(size=LEVELS)[frame["postcode"].cat.codes]
    plain = with_slope("regression")
    rules = plain.rules | {"postcode": ColumnRule("postcode", "categorical")}
    formula = Formula(plain.task, (), (0.0,), (*plain.terms, *table_terms("postcode", ())), rules)
    ((_, slope),) = fit_formula(formula, frame, y, None).estimates(frame, y, Sampling.of(len(y), None, None))
    assert slope.error == pytest.approx(np.sqrt((0.8**2 + LEVELS / len(y)) / LEVELS), rel=0.25)


@pytest.fixture(scope="module")
def loans():
    frame, _, scores = book(rows=1500)
    frame = frame.astype({"postcode": object}).assign(y=outcome("binary", scores))
    frame.loc[:60, "postcode"] = None
    return frame


@pytest.fixture(scope="module")
def card(loans, tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    glassgap.fit('y ~ bands(x, "up to 0", "over 0") + shrunk(postcode)', loans, out=folder)
    return folder


def test_exports_score_as_the_model_does(card, loans):
    model = glassgap.load_model(card)
    rows = pd.concat([loans[50:90], pd.DataFrame({"x": [0.5], "postcode": ["new"]})])[["x", "postcode"]]
    expected, module = model.predict_proba(rows)[:, 1], {}
    exec(to_python(model.file, Outputs(reasons=2)), module)
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    assert list(map(module["predict"], records)) == pytest.approx(list(expected))
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("applications", database, index=False)
        scored = pd.read_sql(to_sql(model.file, Outputs(), SqlOptions(table="applications")), database)
    assert list(scored["prediction"]) == pytest.approx(list(expected))


def test_an_edited_card_keeps_a_fixed_level_and_shrinks_the_rest_again(card, loans, tmp_path):
    model = glassgap.load_model(card).file
    table = scorecard_table(model, model.scale)
    first, second = table.index[table["column"] == "postcode"][:2]
    table.loc[first, ["points", "fixed"]], table.loc[second, "points"] = [7, "yes"], 500
    table.to_csv(tmp_path / "card.csv", index=False)
    glassgap.fit(tmp_path / "card.csv", loans, "y", out=tmp_path / "run")
    refitted = scorecard_table(glassgap.load_model(tmp_path / "run").file, model.scale)
    assert list(refitted.loc[first, ["band", "points", "fixed"]]) == [table.loc[first, "band"], 7, "yes"]
    assert refitted.loc[second, "fixed"] == "shrunk"
    assert refitted.loc[second, "points"] < 0


def test_stability_is_measured_in_deciles_of_the_effects(card):
    frame, effects, _ = book(rows=400)
    frame = frame.astype({"postcode": object})
    frame.loc[:15, "postcode"] = None

    def psi(rows):
        columns = glassgap.validate(card, rows).data["stability"]["columns"]
        return next(column["psi"] for column in columns if column["name"] == "postcode")

    assert psi(frame) < 0.1 < psi(frame[~(frame["postcode"].map(effects) > 0.3)])


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("shrunk(x)", "--categorical"),
        ("x:shrunk(postcode)", "stands by itself"),
        ("log(shrunk(postcode))", "stands by itself"),
        ('shrunk(postcode, fixed("Q1", score=1))', "no row of the table"),
        ('shrunk(postcode, fixed("any other level", score=1))', "is the average"),
        ('shrunk(postcode) + shrunk(postcode, fixed("P1", score=1))', "two tables"),
    ],
)
def test_a_table_that_cannot_be_fitted_is_refused(loans, terms, message):
    with pytest.raises(InputError, match=message):
        glassgap.fit(f"y ~ {terms}", loans)
