"""What a reader of the verdict should be told at once, though no model is at fault."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.core.types import Floats, Ints
from glassgap.protocol.splits import Split
from glassgap.tables.dataset import Dataset
from glassgap.tables.periods import period_of

# A finding must be this many standard errors from chance, and also large enough to matter.
_CLEAR = 2.5
_BLOCKS = 20
_LOST_SKILL = 0.25
_WRONG_LOG_ODDS = np.log(1.5)
_WRONG_SPREADS = 0.25
_WRONG_SHARE = 0.15


@dataclass(frozen=True)
class Collapse:
    """`scores` holds each side's mean in the earlier periods, and its score in the last."""

    period: tuple[str, str]
    metric: str
    scores: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Miscalibration:
    """The incumbent's mean prediction against the mean outcome, or a slope where the means agree."""

    column: str
    predicted: float
    observed: float
    are_shares: bool
    slope: float | None = None


@dataclass(frozen=True)
class OtherUnits:
    """The mean and standard deviation of the incumbent, and of the target."""

    column: str
    own: tuple[float, float]
    target: tuple[float, float]
    in_percent: bool = False


@dataclass(frozen=True)
class UnseenLevels:
    share: float
    columns: list[str]
    last_period_only: bool


# A task puts its own doubts in words.
Caution = Collapse | Miscalibration | OtherUnits | UnseenLevels | str


def find_cautions(comparison: Comparison) -> list[Caution]:
    dataset, splits = comparison.contest.dataset, comparison.contest.first_repeat
    divisions = [(split.train, split.test) for split in splits]
    found = [*collapse(comparison), *unseen_levels(dataset, splits)]
    found += dataset.task.doubts_of_splits(dataset.target, dataset.by_row.get("weight"), divisions)
    outsiders = [comparison.held_out(other.folds) for other in comparison.competitors if not other.pair]
    return found + [fault for values in outsiders for fault in incumbent_faults(dataset, values)]


def collapse(comparison: Comparison) -> Iterator[Caution]:
    """The last period lost over a quarter of the skill that the earlier ones showed over guessing."""
    contest = comparison.contest
    dataset, splits, metric = contest.dataset, contest.first_repeat, contest.metric
    period = period_of(dataset, splits[-1].test)
    if period is None or len(splits) < 2:
        return

    def score(rows: Ints, prediction: Floats) -> float:
        return metric.score(dataset.target[rows], prediction, dataset.weights(rows))

    def variance(rows: Ints, prediction: Floats) -> float:
        units = dataset.by_row["group"][rows] if "group" in dataset.by_row else rows
        blocks = pd.factorize(units)[0] % _BLOCKS
        kept = [rows[blocks != block] for block in np.unique(blocks)]
        return np.var([score(r, prediction[r]) for r in kept]) * (len(kept) - 1) if kept[1:] else np.nan

    *earlier, last = (split.test for split in splits)
    guess, fallen = comparison.series(comparison.guessing).folds[:-1].mean(), {}
    for side, prediction in comparison.shown.items():
        if side not in ("glass", "black"):
            continue
        before, after = np.mean([score(r, prediction[r]) for r in earlier]), score(last, prediction[last])
        fall = metric.sign * (before - after)
        if fall > _LOST_SKILL * metric.sign * (before - guess) > 0:
            noise = (
                variance(last, prediction) + sum(variance(r, prediction) for r in earlier) / len(earlier) ** 2
            )
            if fall > _CLEAR * np.sqrt(noise):
                fallen[side] = (float(before), after)
    if fallen:
        yield Collapse(period, metric.label, fallen)


def unseen_levels(dataset: Dataset, splits: list[Split]) -> Iterator[Caution]:
    """Most test rows, in all or in the last period, hold a level that their training rows lack."""
    codes = {
        name: column.cat.codes.to_numpy()
        for name, column in dataset.features.select_dtypes("category").items()
    }
    for tested in [splits, splits[-1:]] if "time" in dataset.by_row else [splits]:
        unseen = pd.DataFrame(
            {
                name: np.concatenate([~np.isin(levels[s.test], levels[s.train]) for s in tested])
                for name, levels in codes.items()
            }
        )
        if (share := unseen.any(axis=1).mean()) > 0.5:
            shares = unseen.mean().sort_values(ascending=False, kind="stable")
            named = shares.index[shares >= shares.iloc[0] / 5]
            yield UnseenLevels(float(share), list(named), tested is not splits)
            return


def incumbent_faults(dataset: Dataset, prediction: Floats) -> Iterator[Caution]:
    rows = np.flatnonzero(np.isfinite(prediction))
    task, weights = dataset.task, dataset.weights(rows)
    y, own = task.exposures(dataset.target[rows]) * [task.outcome(dataset.target[rows]), prediction[rows]]
    shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
    column, predicted, observed = str(dataset.roles.incumbent), float(shares @ own), float(shares @ y)
    spread, target_spread = (float(np.sqrt(shares @ (v - shares @ v) ** 2)) for v in (own, y))
    bias = abs(predicted - observed)
    is_biased = bias > _CLEAR * np.linalg.norm(shares * (y - own - observed + predicted))
    slope, error = _slope(own - predicted, y - observed, shares)
    # The slope of the outcome on the prediction is 1 where predictions mean what they say.
    is_timid, is_bold = slope - _CLEAR * error > 1.5, slope + _CLEAR * error < 0.5
    units = OtherUnits(column, (predicted, spread), (observed, target_spread), task.predicts_probability)
    if not task.predicts_probability:
        # No sound prediction varies more than its target does.
        if is_timid or spread > 2 * target_spread or bias > target_spread:
            yield units
            return
        # Rare claims spread so widely that a rate could be twice too high, and still be near.
        by_ratio = task.family.link.is_positive
        is_biased &= bias > (_WRONG_SHARE * observed if by_ratio else _WRONG_SPREADS * target_spread)
    elif own.min() < 0 or own.max() > 1:
        if own.min() >= 0 and own.max() <= 100 and 2 / 3 < predicted / 100 / observed < 3 / 2:
            yield units
        return
    else:
        is_biased &= abs(special.logit(predicted) - special.logit(observed)) > _WRONG_LOG_ODDS
    if is_biased or is_timid or is_bold:
        yield Miscalibration(
            column, predicted, observed, task.predicts_probability, None if is_biased else slope
        )


def _slope(x: Floats, y: Floats, shares: Floats) -> tuple[float, float]:
    """Least squares on centred values, and its sandwich standard error."""
    if not (spread := shares @ x**2):
        return np.nan, np.nan
    slope = shares @ (x * y) / spread
    return float(slope), float(np.linalg.norm(shares * x * (y - slope * x)) / spread)
