"""One model's held-out predictions, with the weighted summaries that all diagnostics use."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from glassgap.core.quantiles import equal_cuts
from glassgap.core.types import Bools, Floats

_BINS = 10


@dataclass(frozen=True)
class Scored:
    """The rows for which the model has a prediction. The weights have mean 1."""

    y: Floats
    prediction: Floats
    weights: Floats
    # Whether the predictions merely rank the rows, as credit scores do.
    ranks_only: bool = False
    features: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Bools) -> "Scored":
        """Without their features."""
        return Scored(self.y[rows], self.prediction[rows], self.weights[rows], self.ranks_only)

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def quantiles(self, values: Floats, shares: Sequence[float] | Floats) -> Floats:
        return np.quantile(values, shares, weights=self.weights, method="inverted_cdf")

    def bins(self, count: int = _BINS) -> list["Scored"]:
        """Groups of about equal weight, by rising prediction. Equal predictions stay together."""
        codes = np.searchsorted(equal_cuts(self.prediction, self.weights, count), self.prediction)
        return [self.take(codes == code) for code in np.unique(codes)]
