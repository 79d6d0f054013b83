"""Directed columns as plain numbers, for the models that can hold a direction only in those."""

from collections.abc import Mapping

import pandas as pd

from glassgap.formula.constraints import Code


def as_directed(
    frame: pd.DataFrame, monotone: Mapping[str, int], special: Mapping[str, tuple[Code, ...]]
) -> pd.DataFrame:
    """Ordered labels become positions, and special codes become missing, each with a flag that is free.

    A rival that had to keep a code in the column's order would be weaker than the formula for no reason.
    """
    changed = {}
    for name in monotone:
        column, codes = frame[name], special.get(name, ())
        numbers = column.cat.codes if isinstance(column.dtype, pd.CategoricalDtype) else column
        changed[name] = numbers.astype(float).mask(column.isna() | column.isin(codes))
        # The reader trims every heading, so no feature has such a name.
        changed |= {f" {name} = {code}": (column == code).astype(float) for code in codes}
    return pd.DataFrame(dict(frame.items()) | changed) if changed else frame
