"""How many rows and how wide a search each level of effort gives a formula."""

from dataclasses import dataclass

from glassgap.formula.search.stepwise import Breadth
from glassgap.learners.training import Effort


@dataclass(frozen=True)
class Budget:
    """The most rows that a teacher trains on, that a search reads, and that are made up for it."""

    sample_rows: int
    search_rows: int
    synthetic_rows: int
    # Up to this many rows, a teacher that makes its own splits makes more of them.
    few_rows: int
    breadth: Breadth


BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(
        16_000, 5_000, 2_500, 0, Breadth(rounds=1, partners=12, rescans=15, leaders=3, retunes=False)
    ),
    "full": Budget(50_000, 12_000, 7_000, 1_500, Breadth(rounds=2, partners=24, rescans=50, leaders=7)),
}
