"""Columns of labels: one spelling for each, and whether NA and None are labels too."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgap.core.wording import quoted
from glassgap.tables.typing import markers
from glassgap.tables.typing.cells import Cells
from glassgap.tables.typing.cleaning import Cleaning
from glassgap.tables.typing.column import Column

_ANSWERS = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f"])


@dataclass(frozen=True)
class Habits:
    """How the table marks a missing number or date, where no marker can be a label."""

    markers: frozenset[str]
    uses_blanks: bool


def label_column(base: Cleaning, cells: Cells, habits: Habits, is_target: bool) -> Column:
    """`base.missing` holds the user's own markers. The usual ones are added here."""
    doubtful = cells.among(markers.SOMETIMES) & (cells.text != "").to_numpy()
    absent = {m for m in cells.folded[doubtful] if _means_missing(m, cells, habits, is_target)}
    unmet = habits.markers.intersection(markers.SOMETIMES).difference(cells.folded[doubtful])
    rule = replace(base, missing=(*markers.ALWAYS, *sorted(absent | unmet), *base.missing))
    texts = rule.level_texts(cells)
    spellings = pd.DataFrame({"text": texts, "rows": cells.counts}).dropna()
    spellings = (
        spellings.groupby("text", as_index=False).sum().sort_values("rows", ascending=False, kind="stable")
    )
    is_variant = spellings["text"].str.lower().duplicated()
    levels = spellings["text"][~is_variant]
    rule = replace(rule, levels=tuple(sorted(levels.tolist())))
    column = Column(rule, rule.to_levels(cells), markers=[text for text in cells.text[texts.isna()] if text])
    if is_variant.any():
        column.remarks.append("Labels that differ only in letter case were merged in {}.")
    if _holds_look_alikes(levels):
        column.remarks.append(
            "Labels that look alike but are encoded differently, as accents can be, were kept apart in {}."
        )
    for label in cells.text[doubtful & texts.notna().to_numpy()]:
        column.remarks.append(f"{quoted([label])} was kept as a label in {{}}; --missing changes that.")
    return column


def _holds_look_alikes(levels: pd.Series) -> bool:
    """They are not merged, because the exported SQL could not do the same in most databases."""
    if levels.empty or levels.str.isascii().all():
        return False
    return bool(levels.str.normalize("NFKC").str.lower().duplicated().any())


def _means_missing(marker: str, cells: Cells, habits: Habits, is_target: bool) -> bool:
    others = cells.text[~cells.among((*markers.ALWAYS, *markers.SOMETIMES))]
    if others.str.contains(r"^\+", regex=True).any() and not marker.isalpha():
        return False  # Plus and minus, as in test results.
    answers = others.str.lower()
    is_answer = answers.nunique() > 1 and bool(answers.isin(_ANSWERS).all())
    if marker == "na" and len(others) > 1 and not is_answer and others.str.fullmatch("[A-Z]{2}").all():
        return False  # North America, or Namibia.
    has_blanks = bool((cells.text == "").any())
    if is_answer or not len(others):
        return is_answer or marker in habits.markers
    if marker == "none":
        # "None" is a common answer, so the table must mark its gaps in no other way.
        return habits.markers == {marker} and not habits.uses_blanks and not has_blanks
    if is_target or marker in habits.markers:
        return is_target or habits.uses_blanks or not has_blanks
    is_rare = np.sum(cells.counts[cells.folded == marker]) < 0.2 * len(cells.codes)
    return bool(is_rare) and not (has_blanks or habits.uses_blanks or habits.markers)
