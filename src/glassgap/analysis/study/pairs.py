"""One black box against one glass box, table by table."""

from itertools import product

import pandas as pd

from glassgap.analysis.study.resampling import difference_summary
from glassgap.analysis.study.scores import Scale
from glassgap.arrays import Json
from glassgap.catalog.extractors import NO_EXTRACTOR
from glassgap.errors import InputError
from glassgap.tables.wording import listed

_USUAL_BLACK = ("random_forest", "xgboost")
_USUAL_GLASS = ("linear", "ridge")


class Pairings:
    """Table means of the models that ran without an extractor, ready to subtract."""

    def __init__(self, means: pd.DataFrame) -> None:
        raw = means[means["extractor"] == NO_EXTRACTOR]
        self.black = sorted(set(raw.loc[raw["side"] == "black", "model"]))
        self.glass = sorted(set(raw.loc[raw["side"] != "black", "model"]))
        self._by_metric = {
            metric: rows.pivot(index="dataset", columns="model", values="score")
            for metric, rows in raw.groupby("metric")
        }

    def differences(self, black: str, glass: str, metric: str) -> pd.Series:
        """Black minus glass in the metric's own sign, on the tables that have both."""
        wide = self._by_metric.get(metric, pd.DataFrame())
        if black not in wide or glass not in wide:
            return pd.Series(dtype=float)
        return (wide[black] - wide[glass]).dropna()

    def summaries(self, scales: dict[str, Scale], seed: int) -> list[Json]:
        rows = []
        for black, glass, scale in product(self.black, self.glass, scales.values()):
            differences = self.differences(black, glass, scale.name)
            if len(differences):
                names = {"black": black, "glass": glass, "metric": scale.name}
                rows.append(names | difference_summary(differences.to_numpy(), scale.sign, seed))
        return rows

    def focus(self, summaries: list[Json], asked: tuple[str, ...] | None) -> tuple[str, str] | None:
        """The pair to examine closely. It is chosen by name, never by how it scored."""
        tables: dict[tuple[str, str], int] = {}
        for row in summaries:
            pair = (row["black"], row["glass"])
            tables[pair] = max(tables.get(pair, 0), row["datasets"])
        if asked is None:
            usual = (pair for pair in product(_USUAL_BLACK, _USUAL_GLASS) if pair in tables)
            return next(usual, max(tables, key=tables.__getitem__, default=None))
        if asked not in tables:
            raise InputError(
                f"--pair {','.join(asked)} is not a black box and a glass box scored on the same tables. "
                f"Give BLACK,GLASS from ({listed(self.black, 20)}) and ({listed(self.glass, 20)})."
            )
        return asked[0], asked[1]
