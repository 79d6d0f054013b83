"""Extractors that see only the numeric columns or only the categorical ones.

Such a candidate's settings name each block that is extracted, with its extractor and that one's own settings:
`{"numeric": {"name": "pca", "n_components": 8}}`. A block that they leave out passes through as it is.
"""

from collections.abc import Iterator

import pandas as pd

from glassgap.catalog.extractors import EXTRACTORS, Extractor
from glassgap.catalog.preprocessing import Recipe, encoded_width, split_columns
from glassgap.catalog.spaces import Params

BLOCKS = ("numeric", "categorical")


def block_widths(frame: pd.DataFrame, recipe: Recipe) -> dict[str, int]:
    """The most encoded columns in each block. Flags for missing numbers are in the numeric one."""
    return {
        block: encoded_width(frame[names], recipe)
        for block, names in zip(BLOCKS, split_columns(frame), strict=True)
    }


def is_by_block(params: Params) -> bool:
    return any(block in params for block in BLOCKS)


def blocks_of(params: Params, numeric_width: int) -> Iterator[tuple[str, slice, Extractor | None, Params]]:
    """Each block's name, its columns in the standard encoding, its extractor, and that one's settings."""
    for block, columns in zip(BLOCKS, (slice(numeric_width), slice(numeric_width, None)), strict=True):
        own = dict(params.get(block, {}))
        yield block, columns, EXTRACTORS[own.pop("name")] if own else None, own
