"""Dittgen's four medal tables."""

import pandas as pd

from glassgap.analysis.study.scores import ENTRANT, Scale
from glassgap.arrays import Json
from glassgap.catalog.extractors import NO_EXTRACTOR

PLACES = ("gold", "silver", "bronze")


def medal_tables(means: pd.DataFrame, scale: Scale) -> list[Json]:
    """The winners in each of the four rankings, from one task's table means on one metric."""
    merit = means.assign(score=scale.sign * means["score"])
    white = merit[merit["side"] != "black"]
    fields = {
        "overall": (merit, ENTRANT),
        "extractors": (white.groupby(["dataset", "extractor"], as_index=False)["score"].max(), ["extractor"]),
        "white_raw": (white[white["extractor"] == NO_EXTRACTOR], ENTRANT),
        "white_all": (white, ENTRANT),
    }
    return [
        {"ranking": ranking, "model": None, "extractor": None, "side": None} | winner
        for ranking, (field, names) in fields.items()
        for winner in _winners(field, names)
    ]


def _winners(field: pd.DataFrame, names: list[str]) -> list[Json]:
    # As in sport: two who tie for first both take gold, and the next takes bronze.
    place = field.groupby("dataset")["score"].rank(method="min", ascending=False)
    won = field[names].assign(**{medal: place == rank for rank, medal in enumerate(PLACES, 1)})
    counts = won[place <= len(PLACES)].groupby(names, as_index=False).sum()
    return list(counts.sort_values(list(PLACES), ascending=False, kind="stable").to_dict("records"))


def medal_share(medals: list[Json]) -> Json:
    """How the overall medals divide between white and black boxes."""
    won = {"white": 0, "black": 0}
    for row in medals:
        if row["ranking"] == "overall":
            won["black" if row["side"] == "black" else "white"] += sum(row[medal] for medal in PLACES)
    total = sum(won.values())
    return won | {"white_share": won["white"] / total, "black_share": won["black"] / total}
