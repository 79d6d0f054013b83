"""The first and last time of some rows, written as the time column has them."""

import pandas as pd

from glassgap.core.types import Ints
from glassgap.core.wording import number_text
from glassgap.tables.dataset import Dataset


def period_of(dataset: Dataset, rows: Ints) -> tuple[str, str] | None:
    if "time" not in dataset.by_row:
        return None
    times = dataset.by_row["time"][rows]
    return _time_text(dataset, times.min()), _time_text(dataset, times.max())


def _time_text(dataset: Dataset, time: float) -> str:
    column = next((c for c in dataset.reading.get("columns", ()) if c["name"] == dataset.roles.time), None)
    if column and column["kind"] == "date":
        moment = pd.Timestamp(round(time), unit="s")
        return str(moment).removeprefix("1900-01-01 ").removesuffix(" 00:00:00")
    if column and column["kind"] == "categorical":
        # 2024Q1 is held as 202401.
        return f"{time // 100:.0f}{column['examples'][0].strip('0123456789')}{time % 100:.0f}"
    return number_text(time)
