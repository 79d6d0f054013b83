import pandas as pd
import pytest

from glassgap.formula.effects import in_words
from glassgap.formula.formula import ColumnRule, Factor, Formula, Term
from glassgap.formula.search.spelling import plainest
from glassgap.tasks.classes import BINARY

RULES = {
    "x": ColumnRule("x", "numeric", 0, 100, 40, special=(0.0,)),
    "z": ColumnRule("z", "numeric", -5, 5, 0),
    "kind": ColumnRule("kind", "categorical", levels=tuple("abcd")),
    "band": ColumnRule("band", "categorical", levels=("low", "middle", "high"), ordered=True),
}


def x(kind, knot=0.0):
    return Factor("x", kind, knot)


def levels(column, *names):
    return Factor(column, "in", levels=names)


def formula_of(*terms):
    return Formula(BINARY, ("0", "1"), (0.0,), tuple(Term(tuple(t[1:]), t[:1]) for t in terms), RULES)


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ([(-0.4, x("below", 25))], "risk rises until 25, then is flat"),
        ([(-1, x("linear"))], "risk falls with it"),
        ([(0.3, x("linear")), (-0.3, x("above", 30))], "risk rises until 30, then is flat"),
        ([(-1, x("linear")), (3, x("above", 30))], "risk falls until 30, then rises"),
        ([(1, x("greater", 20)), (1, x("greater", 60))], "risk steps up above 20 and 60"),
        ([(1, x("at_most", 20))], "risk steps down above 20"),
        ([(1, x("linear"), x("below", 100))], "risk rises until 50, then falls"),
        ([(1, x("linear")), (-2, x("equals"))], "risk rises with it; is lower at the code 0 than at 40"),
        ([(1, x("missing"))], "risk is higher when missing"),
        ([(-1, levels("kind", "a", "b", "c"))], "risk is higher for 'd'"),
        (
            [(1, levels("kind", "a")), (-1, levels("kind", "c"))],
            "risk is highest for 'a', and lowest for 'c'",
        ),
        ([(-1, levels("band", "middle", "high"))], "risk steps down at 'middle'"),
    ],
)
def test_words_say_what_the_terms_do(terms, words):
    formula = formula_of(*terms)
    assert f": {words}\n" in str(formula)


def test_a_product_is_described_only_on_average_over_rows():
    formula = formula_of((1, x("linear")), (-1, x("linear"), Factor("z", "linear")))
    assert in_words(formula, "x") == "its effect depends on z"
    rows = pd.DataFrame({"x": [1.0, 2.0], "z": [2.0, 4.0]})
    assert in_words(formula, "x", rows) == "on average risk falls with it; it depends on z"


def test_an_effect_that_reverses_with_another_column_is_given_no_direction():
    rows = pd.DataFrame({"kind": list("aabb") * 2, "z": [-2.0, 2.1] * 4})
    crossing = (1, levels("kind", "a"), Factor("z", "linear"))
    assert in_words(formula_of(crossing), "kind", rows) == "the direction of its effect depends on z"
    assert in_words(formula_of(crossing, (3, levels("kind", "a"))), "kind", rows).startswith(
        "on average risk is higher for 'a'"
    )


def test_mirrored_bends_become_a_slope_and_bends_that_read_from_left_to_right():
    terms = [(x("below", 10),), (x("above", 30),), (x("below", 30),)]
    assert set(plainest(terms, ())) == {(x("linear"),), (x("above", 10),), (x("above", 30),)}
    assert plainest(terms, ["x"]) == terms
