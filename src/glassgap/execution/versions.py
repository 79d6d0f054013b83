"""The releases and libraries that a folder's fits were made with."""

import platform
from importlib.metadata import version

import xgboost

from glassgap._version import __version__
from glassgap.core.types import Json
from glassgap.execution.store import Store

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "numba")


def versions() -> dict[str, str]:
    own = {"glassgap": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES} | {"xgboost": xgboost.__version__}


def note_versions(store: Store, result: Json) -> None:
    """Add today's versions to those that have worked in this store."""
    stored = store.identity("versions")
    # The first release kept its versions in the result alone, which an interrupted run lacks.
    unlisted = [result.get("manifest", {}).get("versions", {})] if len(store) else []
    used = stored["used"] if stored and len(store) else unlisted
    listed = {"used": used if versions() in used else [*used, versions()]}
    if listed != stored:
        store.remember({"versions": listed})


def other_versions(store: Store) -> list[dict[str, str]]:
    """For each other set-up that worked in this store, the versions that differ, or none if unknown."""
    today, used = versions(), (store.identity("versions") or {"used": []})["used"]
    changes = [
        {name: number for name, number in old.items() if today.get(name, number) != number} for old in used
    ]
    return [changed for changed, old in zip(changes, used, strict=True) if changed or not old]
