"""The spellings of levels as a table, which is all that an export needs to know of them."""

import pandas as pd

from glassgap.tables.typing.cleaning import Cleaning


def level_spellings(rule: Cleaning) -> dict[str, str]:
    """The level that the reader makes of each text in lower case, where it makes one."""
    texts = [text for level in rule.levels for text in (level.lower(), level.lower().lstrip("0") or "0")]
    found = Cleaning(rule.column, "categorical", levels=rule.levels).apply(pd.Series(texts, dtype="str"))
    return {text: level for text, level in zip(texts, found, strict=True) if level in rule.levels}
