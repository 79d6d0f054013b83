"""What a result says of the table, and of how it was read."""

from typing import Self

import numpy as np

from glassgap.core.section import Section
from glassgap.tables.dataset import Dataset
from glassgap.tables.reading import ColumnReading


class Table(Section):
    name: str
    rows: int
    # Before any sampling.
    rows_available: int
    features: int
    task: str
    target: str
    classes: list[str]
    class_counts: list[int]
    positive: str | None

    @classmethod
    def of(cls, dataset: Dataset, rows_available: int) -> Self:
        classes = dataset.classes
        return cls(
            name=dataset.name,
            rows=len(dataset),
            rows_available=rows_available,
            features=dataset.features.shape[1],
            task=dataset.task.name,
            target=dataset.target_name,
            classes=list(classes),
            class_counts=[int(np.sum(dataset.target == code)) for code in range(len(classes))],
            positive=dataset.task.positive(classes),
        )


class TableReading(Section):
    columns: list[ColumnReading]
    notes: list[str]

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(columns=dataset.reading["columns"], notes=dataset.reading["notes"])
