"""Any source to a typed table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from glassgap.tables.builtin import load_builtin


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    target: str | None = None


def read_table(source: Any, **options: Any) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str) and source.startswith("builtin:"):
        builtin = load_builtin(source.removeprefix("builtin:"))
        return Table(builtin.frame, builtin.target)
    if isinstance(source, str | Path):
        return Table(pd.read_csv(source, keep_default_na=False, na_values=["", " ", "?"]))
    return Table(pd.DataFrame(source).rename(columns=str).reset_index(drop=True))
