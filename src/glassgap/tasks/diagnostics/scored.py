"""One model's held-out predictions, with the weighted summaries that all diagnostics use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Bools) -> "Scored":
        return replace(self, y=self.y[rows], prediction=self.prediction[rows], weights=self.weights[rows])

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def quantiles(self, values: Floats, shares: Sequence[float] | Floats) -> Floats:
        return np.quantile(values, shares, weights=self.weights, method="inverted_cdf")

    def bins(self) -> list["Scored"]:
        """Groups of about equal weight, by rising prediction. Equal predictions stay together."""
        edges = self.quantiles(self.prediction, np.arange(1, _BINS) / _BINS)
        codes = np.searchsorted(edges, self.prediction)
        return [self.take(codes == code) for code in np.unique(codes)]
