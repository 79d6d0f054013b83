"""Cox regression, on the solver that every linear model uses."""

from glassgap.core.types import Floats, Ints
from glassgap.learners.newton import minimise
from glassgap.tasks.partial_likelihood import PartialLikelihood


def fit_cox(
    X: Floats,
    likelihood: PartialLikelihood,
    l1: Floats,
    l2: Floats,
    start: Floats,
    signs: Ints | None = None,
    tolerance: float = 1e-8,
) -> Floats:
    """The log hazard ratios. The likelihood's weights sum to 1, so that penalties are on its mean."""

    def loss(scores: Floats, events: Floats, share: Floats) -> tuple[float, Floats, Floats]:
        value, expected = likelihood.loss(scores[0])
        return value, expected - events, expected[None]

    if not len(start):
        return start
    events, share, centred = likelihood.events[None], likelihood.weights, X - X.mean(axis=0)
    found = minimise(centred, events, share, loss, l1, l2, start[None], signs, tolerance, likelihood.coupling)
    return found.ravel()
