"""What someone who was not there needs in order to repeat a run."""

import platform
from dataclasses import fields
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import xgboost

from glassgap._version import __version__
from glassgap.arrays import Json
from glassgap.protocol.plan import Plan

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "numba")


def versions() -> dict[str, str]:
    own = {"glassgap": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES} | {"xgboost": xgboost.__version__}


def given(*option_sets: Any) -> Json:
    """The options that are set, from their dataclasses."""
    values = {
        option.name: getattr(options, option.name) for options in option_sets for option in fields(options)
    }
    if "custom" in values:
        values["custom"] = [f"{model.name} ({model.side}): {model.estimator!r}" for model in values["custom"]]
    # A seed or margin of 0 is set, and a flag that is off is not.
    return {name: value for name, value in values.items() if value or type(value) in (int, float)}


def manifest(plan: Plan, options: Json, engine: str, command: str | None) -> Json:
    entries = [part for pair in plan.candidates for part in (pair.model, pair.extractor) if part]
    return {
        "data_hash": plan.dataset.fingerprint,
        "seed": plan.options.seed,
        "splits": [
            {"fold": fold, "train_rows": len(split.train), "test_rows": len(split.test), "hash": split.hash}
            for fold, split in enumerate(plan.outer.splits)
        ],
        "search_spaces": {entry.name: {name: str(s) for name, s in entry.space.items()} for entry in entries},
        "candidates": {pair.name: [c.to_json() for c in tried] for pair, tried in plan.candidates.items()},
        "versions": versions(),
        "command": command,
        "options": options,
        "engine": engine,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }
