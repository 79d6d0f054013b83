"""Dittgen's illustration of what each extractor does."""

import warnings
from collections.abc import Collection

from sklearn.datasets import make_s_curve

from glassgap.catalog.extractors import EXTRACTORS
from glassgap.results.study import SCurve

_POINTS = 800


def s_curve(extractors: Collection[str]) -> SCurve | None:
    """Two components of an S-shaped sheet from each of these extractors that the catalogue has."""
    points, position = make_s_curve(_POINTS, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        found = {
            name: extractor.build(extractor.start | {"n_components": 2}, 0).fit_transform(points).T.round(3)
            for name, extractor in EXTRACTORS.items()
            if name in extractors
        }
    drawn = {"points": points.T.round(3), "position": position.round(2), "embeddings": found}
    return SCurve.model_validate(drawn) if found else None
