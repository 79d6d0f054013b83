"""The largest table that is read. Anything beyond is refused before it fills the memory."""

from glassgap.core.errors import InputError

MAX_CELLS = 2_000_000_000
MAX_COLUMNS = 100_000
MAX_BYTES = 32 * 2**30
# Tree libraries compute in float32, which ends near 3e38. Codes for missing start at 1e30.
LARGEST = 1e30


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer, with one row for each case."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table has about {rows:,} rows of {columns:,} columns, and the limit is {MAX_CELLS:,} "
            "cells. Save a sample of the rows."
        )


def check_size(size: float) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds about {size / 2**30:,.0f} GiB unpacked, and the limit is "
            f"{MAX_BYTES / 2**30:,.0f} GiB. Save a sample of the rows."
        )
