"""The releases and libraries that a folder's fits were made with."""

import platform
from importlib.metadata import version

import xgboost

from glassgap._version import __version__
from glassgap.arrays import Json
from glassgap.store.store import Store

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


def mixed_versions(store: Store) -> list[str]:
    """A warning, if the store may hold fits that other versions made."""
    today, used = versions(), (store.identity("versions") or {"used": []})["used"]
    others = [
        f"{name} {old[name]} (now {now})" if old else "versions that were not recorded"
        for old in used
        for name, now in today.items()
        if not old or old.get(name, now) != now
    ]
    if not others:
        return []
    return [
        f"This folder's stored fits were reused, and some or all were made with "
        f"{', '.join(dict.fromkeys(others))}. To fit everything with today's versions, give a new --out."
    ]
