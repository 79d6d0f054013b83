import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from glassgap import ReadableClassifier
from glassgap.formula.assemble import assemble
from glassgap.formula.card_maker import CardMaker
from glassgap.formula.columns import SearchRows
from glassgap.formula.distil import distil
from glassgap.formula.neutral import can_estimate, neutral_flags
from glassgap.formula.sample import take_sample
from glassgap.formula.search.basis import Problem
from glassgap.formula.teacher.trained import train_teacher
from glassgap.formula.terms import Factor
from glassgap.tasks.registry import task_named

ROWS = 2000


def card(X, y, **parameters):
    model = ReadableClassifier(form="scorecard", effort="quick", random_state=0, **parameters)
    return model.fit(X, y).formula_


def effect(formula, X, name, values=None):
    """The score as one column takes these values, or else its own."""
    values = X[name] if values is None else values
    return formula.scores(X.iloc[[0] * len(values)].assign(**{name: list(values)}))[:, 0]


def directions(formula, X, name):
    moves = np.sign(np.diff(effect(formula, X, name, np.sort(X[name].dropna()))).round(9))
    moves = moves[moves != 0]
    return [int(move) for at, move in enumerate(moves) if not at or move != moves[at - 1]]


@pytest.fixture(scope="module")
def book():
    """Each column tempts the search in its own way."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((ROWS, 5)), columns=["tail", "valley", "wave", "thin", "gappy"])
    X["shop"] = random.choice(list("abcde"), ROWS, p=[0.015, 0.2, 0.2, 0.285, 0.3])
    X["grade"] = pd.Categorical.from_codes(
        random.choice(4, ROWS, p=[0.45, 0.4, 0.135, 0.015]), list("ABCD"), ordered=True
    )
    score = 5 * (X["tail"] > 0.985) + 2 * (abs(X["valley"] - 0.5) > 0.25) + 1.5 * (X["wave"] * 4 // 1 % 2)
    score += 5 * (X["shop"] == "a") + (X["shop"] == "b") + np.array([0, 0.5, 1, 6])[X["grade"].cat.codes]
    score += 2 * (X["thin"] > 0.7) + 2 * (X["gappy"] > 0.7)
    X.loc[:16, "thin"], X.loc[100:159, "gappy"], X.loc[200:209, "thin"] = np.nan, np.nan, -1
    y = random.random(ROWS) < expit(score + 3 * X["thin"].isna() - 5.5)
    return X, y, card(X, y, special={"thin": -1})


@pytest.mark.parametrize("name", ["tail", "valley", "wave", "shop", "grade"])
def test_a_band_holds_a_twentieth_of_the_rows_or_fifty_events(book, name):
    X, y, formula = book
    bands = y.groupby(effect(formula, X, name).round(9)).agg(["size", "sum"])
    assert len(bands) > 1
    assert ((bands["size"] >= ROWS / 20) | (bands["sum"] >= 50)).all()


def test_a_clear_valley_stays_and_a_wave_loses_a_turn(book):
    X, _, formula = book
    assert directions(formula, X, "valley") == [-1, 1]
    assert len(directions(formula, X, "wave")) in (1, 2)


@pytest.mark.parametrize(("dip", "expected"), [(0.0, [1]), (2.0, [1, -1])])
def test_a_turn_needs_the_labels_to_confirm_it(dip, expected):
    random = np.random.default_rng(1)
    X = pd.DataFrame({"a": random.random(1000)})
    y = (random.random(1000) < expit(3 * (X["a"] > 0.3) - dip * (X["a"] > 0.7) - 2)).to_numpy(dtype=int)
    sample = take_sample(X, y, task_named("binary"), ("0", "1"), None, 1000, random)
    rows = SearchRows(sample.columns, sample.matrix, 1000)
    problem = Problem(rows, sample.targets, sample.weights, sample.family, 1e-6, 0.0)
    steps = [(Factor("a", "greater", knot),) for knot in (0.3, 0.6, 0.7)]
    maker = CardMaker(X, problem, 1 / 1000, {Factor("a", "missing")}, 30)
    assert len(directions(assemble(problem, steps, sample.scale), X, "a")) > 1
    assert directions(maker.assemble(problem, steps, sample.scale), X, "a") == expected


@pytest.mark.parametrize(
    ("name", "value"), [("thin", np.nan), ("thin", -1), ("valley", np.nan), ("shop", None), ("grade", None)]
)
def test_a_band_with_few_rows_or_none_scores_the_average_of_its_column(book, name, value):
    X, _, formula = book
    known = X[name][X[name].notna() & (X[name] != -1)]
    average = effect(formula, X, name, known).mean()
    assert effect(formula, X, name, [value]) == pytest.approx(average, abs=1e-3)


def test_neutral_bands_leave_the_card_calibrated(book):
    X, y, formula = book
    assert expit(formula.scores(X)).mean() == pytest.approx(y.mean(), abs=0.005)


def test_a_missing_band_with_enough_rows_is_estimated_within_the_budget(book):
    X, y, formula = book
    assert Factor("gappy", "missing") in set(formula.leaves()) - set(neutral_flags(formula))
    short = card(X, y, max_terms=3, require="gappy")
    assert short.size == 3
    assert Factor("gappy", "missing") in set(short.leaves()) - set(neutral_flags(short))


@pytest.mark.parametrize(
    ("rows", "seen", "elsewhere", "expected"),
    [(29, 20, 200, False), (30, 5, 5, True), (40, 0, 20, False), (40, 0, 200, True)],
)
def test_an_estimate_needs_rows_and_events_seen_or_expected(rows, seen, elsewhere, expected):
    place = np.arange(1000)
    assert can_estimate(place < rows, (place < seen) | (place >= 1000 - elsewhere)) is expected


def test_a_band_of_a_rate_table_is_sized_by_exposure():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"power": random.random(ROWS)})
    exposure = np.where(X["power"] > 0.9, 0.05, 1.0)
    claims = random.poisson(exposure * np.where(X["power"] > 0.9, 5, 0.1 + 0.2 * (X["power"] > 0.5)))
    teacher = train_teacher(X, claims / exposure, task_named("count"), (), weights=exposure, effort="quick")
    formula = distil(teacher, form="scorecard", with_path=False).formula
    bands = pd.DataFrame({"share": exposure / exposure.sum(), "events": claims > 0})
    bands = bands.groupby(formula.scores(X)[:, 0]).sum()
    assert len(bands) > 1
    assert ((bands["share"] >= 0.05) | (bands["events"] >= 50)).all()
