"""Signs that a table is one of counts, amounts or times to an event. They never change the task."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from glassgap.core.wording import flag
from glassgap.tables.reading import Check

_TIME = re.compile(
    r"time|surv|duration|tenure|follow|^(fu|os|pfs|dfs|rfs|tte|t|stop)$|^(day|week|month|year)s?$"
)
_EVENT = re.compile(
    r"^(f?stat(us)?|events?|dead|deaths?|died|cens\w*|delta|fail\w*|relapse|recur\w*|churn\w*|arrest)$"
)
_COUNT = re.compile(r"^(n|nb|num\w*|count|cnt|claims?|visits?|freq\w*)$")
_EXPOSURE = re.compile(r"^(expo\w*|pyears|pyrs|offset)$")
_SKEWED_COUNT, _SKEWED_AMOUNT = 1.0, 1.5


def other_tasks(columns: Mapping[str, pd.Series], target: str | None) -> list[Check]:
    if pair := _time_and_event(columns, target):
        message = (
            f"{pair[0]!r} and {pair[1]!r} look like a time and whether it ended in an event. If some times "
            f"are censored, give --task survival {flag('target', pair[0])} {flag('event', pair[1])}."
        )
        return [Check(kind="likely_survival", column=pair[0], message=message)]
    if target is None or not _is_size(columns[target]):
        return []
    values = columns[target].dropna().to_numpy()
    skew = float(np.mean(((values - values.mean()) / values.std()) ** 3))
    exposure = next(
        (n for n in columns if n != target and _named(_EXPOSURE, n) and _is_size(columns[n])), None
    )
    over = (
        f" {flag('exposure', exposure)}" if exposure else ", with --exposure if rows differ in time at risk"
    )
    is_named = _named(_COUNT, target)
    # Costs in whole units are no counts, and nor are class codes that merely differ in frequency.
    if (
        not (values % 1).any()
        and (is_named or _falls_from_zero(values))
        and (skew > _SKEWED_COUNT or exposure)
    ):
        message = (
            f"{target!r} looks like a count. To model its rate on the log scale, give --task count{over}."
        )
        return [Check(kind="likely_count", column=target, message=message)]
    if skew > _SKEWED_AMOUNT and values.std() > 0.75 * values.mean() and len(np.unique(values)) > 20:
        message = (
            f"{target!r} looks like a skewed amount, whose largest rows would decide a squared error. To "
            f"model its mean on the log scale, give --task amount{over if exposure else ''}."
        )
        return [Check(kind="likely_amount", column=target, message=message)]
    return []


def _time_and_event(columns: Mapping[str, pd.Series], target: str | None) -> tuple[str, str] | None:
    """The target is one of the two, if there is a target. Of several pairs, the one nearest in the table."""
    times = [n for n in columns if _named(_TIME, n) and _is_size(columns[n]) and columns[n].nunique() > 5]
    events = [n for n in columns if _named(_EVENT, n) and 2 <= columns[n].nunique() <= 3]
    pairs = [(time, event) for time in times for event in events if target in (None, time, event)]
    names = list(columns)
    return min(pairs, key=lambda pair: abs(names.index(pair[0]) - names.index(pair[1])), default=None)


def _named(pattern: re.Pattern[str], name: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(map(pattern.search, words))


def _is_size(values: pd.Series) -> bool:
    return bool(values.dtype.kind == "f" and values.min() >= 0 and values.nunique() > 2)


def _falls_from_zero(values: np.ndarray) -> bool:
    """Whether 0, 1 and 2 all occur, and the upper half of the range is much the rarer."""
    return bool(np.isin([0, 1, 2], values).all() and np.mean(values > values.max() / 2) < 0.1)
