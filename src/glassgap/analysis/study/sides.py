"""The sides of the catalogue across tables: what extractors, shapes and black boxes each add."""

import numpy as np
import pandas as pd

from glassgap.analysis.study.resampling import difference_summary
from glassgap.analysis.study.scores import Scale
from glassgap.arrays import Json

SIDES = ("plain", "extracted", "shaped", "readable", "glass", "black")
_CONTRASTS = (
    ("extracted", "plain"),
    ("shaped", "plain"),
    ("readable", "plain"),
    ("black", "plain"),
    ("black", "extracted"),
    ("black", "readable"),
    ("black", "glass"),
)


def hindsight_sides(means: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Each side's best mean score on each table. Chosen on the scoring rows, it favours large sides."""
    merit = means.assign(score=scale.sign * means["score"])
    members = {side: merit["side"] == side for side in SIDES} | {
        "readable": merit["model"] == "readable",
        "glass": merit["side"].isin(("plain", "shaped", "glass")),
    }
    best = {side: merit[chosen].groupby("dataset")["score"].max() for side, chosen in members.items()}
    return scale.sign * pd.DataFrame(best).dropna(axis=1, how="all")


def side_means(sides: pd.DataFrame) -> list[Json]:
    """Each side's mean, all over the same tables, so that they can be compared."""
    complete = sides.dropna()
    if complete.empty:
        return []
    return [{"side": side, "mean": complete[side].mean(), "datasets": len(complete)} for side in complete]


def side_contrasts(sides: pd.DataFrame, scale: Scale, seed: int) -> list[Json]:
    """Mean gain of one side over another, signed so that positive favours `side`."""
    rows = []
    for side, over in _CONTRASTS:
        if side in sides and over in sides:
            gains = scale.sign * np.asarray((sides[side] - sides[over]).dropna(), dtype=float)
            if len(gains):
                rows.append({"side": side, "over": over} | difference_summary(gains, 1, seed))
    return rows
