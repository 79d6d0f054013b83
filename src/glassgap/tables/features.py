"""Which columns become features, and why the others do not."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgap.core.wording import flag
from glassgap.tables.raw import unused_name
from glassgap.tables.reading import Check
from glassgap.tables.typing.cleaning import DATE_PARTS, Cleaning, date_part
from glassgap.tables.typing.column import Column

MANY_LEVELS = 50
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
# These also end the names of real quantities, so they count only if nearly every value differs.
_NUMBER_WORDS = {"no", "nr", "num", "number", "key", "code", "ref"}
_COUNTER = re.compile(
    r"index|idx|row ?(names?|id|num)?|obs|unnamed: \d+|(customer|user|patient|loan)id", re.I
)


@dataclass(frozen=True)
class Unused:
    reason: str
    is_text: bool = False
    check: Check | None = None


def why_unused(column: Column, values: pd.Series, is_kept: bool) -> Unused | None:
    """`values` are those of the rows that have a target."""
    if column.kind == "numeric":
        present = values.to_numpy()
        present = present[~np.isnan(present)]
    else:
        present = values.array.dropna()
    if not len(present):
        return Unused("empty")
    # One value with gaps is a tick box, and says something.
    if len(present) == len(values) and (present == present[0]).all():
        return Unused("constant")
    if is_kept or column.kind == "date" or (column.kind == "numeric" and (present != present.round()).any()):
        return None
    distinct, override = len(pd.unique(present)), "--keep uses it"
    share, is_text = distinct / len(present), column.kind == "categorical"
    if is_text and distinct >= 10 and share > 0.5 and _words_per_cell(present) >= 4:
        return Unused(f"free text; {override}", is_text=True)
    if _is_identifier(column, present, distinct):
        return Unused(
            f"an identifier; {override}", is_text, _repeated_ids(column.name, len(present) - distinct)
        )
    return None


def is_named_as_id(name: str) -> bool:
    words = _words(name)
    return bool(_ID_WORDS & {*words[:1], *words[-1:]} or _COUNTER.fullmatch(name))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _words_per_cell(present: pd.Categorical) -> float:
    return float(np.mean([len(text.split()) for text in present[:500]]))


def _is_identifier(column: Column, present: np.ndarray, distinct: int) -> bool:
    rows = len(present)
    if is_named_as_id(column.name) and (
        distinct == rows > 2 or distinct > np.clip(rows / 2, 10, MANY_LEVELS)
    ):
        return True
    if column.kind == "categorical":
        return rows >= 10 and distinct >= 0.95 * rows
    if distinct < rows or rows < 20:
        return False
    low, high = present.min(), present.max()
    if low >= 1800 and high <= 2100:
        return False  # One row for each year.
    # A quantity would tie about rows² / (2 × range) times by chance. Only a numbering never does.
    return bool(rows**2 >= 20 * (high - low + 1) or _NUMBER_WORDS & set(_words(column.name)[-1:]))


def _repeated_ids(name: str, repeats: int) -> Check | None:
    message = (
        f"The identifier {name!r} repeats an earlier value in {repeats:,} of the rows. If such rows are "
        f"about the same subject, give {flag('group', name)}, or black boxes gain by recognising it."
    )
    return (
        Check(kind="repeated_id", column=name, message=message) if repeats and is_named_as_id(name) else None
    )


def features_of(column: Column, values: pd.Series, taken: set[str]) -> dict[str, tuple[Cleaning, pd.Series]]:
    """The column itself or, for a date, each part that varies. Their names avoid those `taken`."""
    if column.kind == "numeric":
        return {column.name: (column.rule, values)}
    if column.kind == "categorical":
        if len(values) < len(column.values):
            values = values.cat.remove_unused_categories()
        return {column.name: (replace(column.rule, levels=tuple(values.cat.categories.tolist())), values)}
    parts = {part: date_part(values, part) for part in DATE_PARTS}
    varying = [part for part in parts if parts[part].nunique() > 1]
    if "day" not in varying and "weekday" in varying:
        varying.remove("weekday")  # Monthly dates, whose weekday is an accident.
    return {
        unused_name(f"{column.name} ({part})", taken): (replace(column.rule, part=part), parts[part])
        for part in varying or (["year"] if values.hasnans else [])
    }
