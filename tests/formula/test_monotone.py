import numpy as np
import pandas as pd
import pytest

from glassgap import InputError, ReadableClassifier, ReadableRegressor


@pytest.fixture(scope="module")
def wavy():
    """Effects that break both directions, alone and in interactions."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(700, 3)), columns=["up", "down", "free"])
    X["group"] = random.choice(["a", "b"], 700)
    score = X["up"] + 1.5 * np.sin(3 * X["up"]) + X["up"] * X["free"] + X["free"] ** 2
    score += X["down"] * np.where(X["group"] == "a", -2, 0.5) + 0.5 * X["up"] * X["down"]
    X.loc[::15, "up"] = np.nan
    return X, score + 0.3 * random.normal(size=700)


def changes(score, X, column):
    """How the score of 200 rows, some far outside the data, changes as the column rises in small steps."""
    rows = X[:200].assign(free=3 * X["free"][:200])
    grid = np.linspace(-6, 6, 121)
    swept = rows.loc[rows.index.repeat(len(grid))].assign(**{column: np.tile(grid, len(rows))})
    return np.diff(score(swept).reshape(len(rows), -1))


@pytest.mark.parametrize("kind", [ReadableRegressor, ReadableClassifier])
def test_directions_hold_for_every_row(wavy, kind):
    X, y = wavy
    y = y if kind is ReadableRegressor else y > 1

    def fit(monotone):
        model = kind(monotone=monotone, effort="quick", random_state=0).fit(X, y)
        return getattr(model, "decision_function", model.predict)

    free, held = fit(None), fit({"up": "+", 1: -1})
    assert changes(free, X, "up").min() < -0.01
    assert changes(held, X, "up").min() >= -1e-12
    assert changes(held, X, "up").max() > 0.01
    assert changes(held, X, "down").max() <= 1e-12
    assert changes(held, X, "down").min() < -0.01


@pytest.mark.parametrize(
    ("monotone", "message"),
    [({"upp": 1}, "Did you mean 'up'"), ({"group": 1}, "categorical"), ({"up": "rising"}, "Use 1 or '\\+'")],
)
def test_bad_directions_are_refused(wavy, monotone, message):
    with pytest.raises(InputError, match=message):
        ReadableRegressor(monotone=monotone).fit(*wavy)


def test_three_classes_have_no_direction(wavy):
    with pytest.raises(InputError, match="three or more classes"):
        ReadableClassifier(monotone={"up": 1}).fit(wavy[0], np.arange(700) % 3)
