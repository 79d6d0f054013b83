"""Columns of labels: one spelling for each, and whether NA and None are labels too."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgap.tables import markers
from glassgap.tables.cells import Cells
from glassgap.tables.cleaning import Cleaning
from glassgap.tables.column import Column
from glassgap.tables.raw import Declared
from glassgap.tables.spellings import WHOLE_WITH_POINT, merging_keys, spelled_twice
from glassgap.tables.wording import quoted

_ANSWERS = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f"])


@dataclass(frozen=True)
class Habits:
    """How the table marks a missing number or date, where no marker can be a label."""

    markers: frozenset[str]
    uses_blanks: bool


def label_column(base: Cleaning, cells: Cells, habits: Habits, is_target: bool, declared: Declared) -> Column:
    """`base.missing` holds the user's own markers. The usual ones are added, unless they are declared."""
    exact = frozenset(level.lower() for level in declared.levels)
    doubtful = cells.among(markers.SOMETIMES) & ~cells.among(exact)
    absent = {m for m in cells.folded[doubtful] if _means_missing(m, cells, habits, is_target)}
    unmet = habits.markers.intersection(markers.SOMETIMES).difference(cells.folded[doubtful])
    among_numbers = [m for m in markers.SOMETIMES if m != "none" and base.from_numbers]
    usual = [m for m in (*markers.ALWAYS, *sorted(absent | unmet), *among_numbers) if m not in exact]
    rule, remarks = _with_levels(replace(base, missing=(*usual, *base.missing)), cells, declared)
    column = Column(rule, rule.to_levels(cells), remarks)
    is_absent = np.zeros(len(cells.text), dtype=bool)
    is_absent[cells.codes[column.values.isna()]] = True
    column.markers = [text for text in cells.text[is_absent] if text]
    for label in cells.text[doubtful & ~is_absent]:
        column.remarks.append(f"{quoted([label])} was kept as a label in {{}}; --missing changes that.")
    return column


def _with_levels(rule: Cleaning, cells: Cells, declared: Declared) -> tuple[Cleaning, list[str]]:
    """Of several spellings of one label, the commonest is the level. Gives the remarks too."""
    twice = list(spelled_twice(rule, cells)) if rule.from_numbers or _has_whole_with_point(cells) else []
    is_exact = _declares_look_alikes(declared)
    if twice or (is_exact and not rule.labels):
        rule = replace(rule, from_numbers=False)
    rows = pd.Series(cells.counts).groupby(rule.level_texts(cells)).sum()
    texts = pd.Series(rows.sort_values(ascending=False, kind="stable").index, dtype="str")
    keys = texts if is_exact else merging_keys(texts, are_codes=bool(twice))
    is_variant = keys.duplicated()
    levels, merged = texts[~is_variant], {}
    if is_variant.any():
        level_of = dict(zip(keys[~is_variant], levels, strict=True))
        merged = {text: level_of[key] for text, key in zip(texts[is_variant], keys[is_variant], strict=True)}
    aliases = {text.lower(): level for text, level in merged.items() if text.lower() != level.lower()}
    remarks = []
    if any(text.lower() == level.lower() for text, level in merged.items()):
        remarks.append("Labels that differ only in letter case were merged in {}.")
    if aliases:
        remarks.append("Spellings of one label, as 1.0 and 1 or two encodings of é are, were merged in {}.")
    if twice:
        remarks.append(f"{quoted(twice[:2])} are the same number, but were kept apart as labels in {{}}.")
    if not is_exact and _holds_look_alikes(levels):
        remarks.append("Labels that only look alike, as m² and m2 do, were kept apart in {}.")
    return replace(rule, levels=tuple(sorted(levels.tolist())), aliases=aliases), remarks


def _has_whole_with_point(cells: Cells) -> bool:
    return bool(cells.text.str.fullmatch(WHOLE_WITH_POINT).any())


def _declares_look_alikes(declared: Declared) -> bool:
    levels = pd.Series(list(set(declared.levels)), dtype="str") if declared.levels else None
    return levels is not None and bool(merging_keys(levels, are_codes=False).duplicated().any())


def _holds_look_alikes(levels: pd.Series) -> bool:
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
