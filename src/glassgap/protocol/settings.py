"""What a fit needs to know beyond its rows and its candidate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from glassgap.catalog.preprocessing import PUBLISHED, USUAL, Recipe
from glassgap.core.options import Form
from glassgap.formula.constraints import Code
from glassgap.learners.training import Effort
from glassgap.protocol.candidates import Pair
from glassgap.protocol.identity import ONLY_IF_SET


@dataclass(frozen=True)
class FitSettings:
    seed: int = 0
    recipe: Recipe = USUAL
    keeps_repeats: bool = True
    monotone: Mapping[str, int] = field(default_factory=dict)
    max_terms: int = 30
    effort: Effort = "full"
    landmarks: int | None = None
    fit_rows: Mapping[str, int] = field(default_factory=dict)
    form: Form = field(default="free", metadata=ONLY_IF_SET)
    special: Mapping[str, tuple[Code, ...]] | None = field(default=None, metadata=ONLY_IF_SET)
    require: tuple[str, ...] = field(default=(), metadata=ONLY_IF_SET)
    level_means: bool = field(default=True, metadata=ONLY_IF_SET)

    def gives_level_means(self, pair: Pair) -> bool:
        """Whether the pair sees a column with many levels as level means. No published protocol does."""
        takes = pair.model.takes_level_means and not pair.extractor
        return takes and self.level_means and self.recipe != PUBLISHED

    def row_limit(self, pair: Pair) -> int | None:
        """The most rows that one fit of this pair may use, or None for no limit."""
        if pair.model.custom or pair.model.fit_group:
            return None
        return self.fit_rows.get(pair.budget_name, self.fit_rows.get(pair.side))
