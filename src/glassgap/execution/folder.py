"""Open an output folder for a run, or refuse it untouched."""

import json
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from glassgap.core.errors import GlassgapError, InputError
from glassgap.core.types import Json
from glassgap.execution.store import FILE_NAME, Store
from glassgap.execution.versions import note_versions

OUTPUTS = ("result.json", "report.html", "scores.csv", "predictions.csv", "model.json", "tables.csv")
# Raised when a default changes, so that a stored run can keep those that it began with.
DEFAULTS = 2
_ADVICE = "Repeat its command to resume it, or choose another --out."


@contextmanager
def open_store(folder: Path | None, command: str, identities: Mapping[str, Json]) -> Iterator[Store]:
    """The store of a run of `command`, whose tables and protocol must agree with those stored by name.

    Without a folder, the store lasts only as long as the context.
    """
    with ExitStack() as stack:
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="glassgap-")))
        _prepare(folder)
        store = stack.enter_context(Store(folder))
        wanted = {"command": {"command": command}} | {
            f"table {name}": value for name, value in identities.items()
        }
        stored = {name: store.identity(name) for name in wanted}
        for name, identity in wanted.items():
            _check(folder, stored[name], identity)
        if stored["command"] is None:
            set_aside(folder, [*OUTPUTS, *stored_result(folder).get("files", [])])
            store.remember({"defaults": {"revision": DEFAULTS}})
        note_versions(store, stored_result(folder))
        store.remember({name: identity for name, identity in wanted.items() if stored[name] is None})
        yield store


def first_release_tables(folder: Path | None) -> set[str] | None:
    """The hashes of the tables of a run that began with the first release's defaults. None for any other."""
    if folder is None or not (folder / FILE_NAME).is_file():
        return None
    with Store(folder) as store:
        if store.identity("command") is None or store.identity("defaults"):
            return None
        identity = store.identity("table compared") or store.identity("table examined")
    studied = stored_result(folder).get("tables", [])
    return {identity["table"]} if identity else {table.get("data_hash") for table in studied}


def stored_result(folder: Path) -> Json:
    """The folder's `result.json`, or nothing if it has none that can be read."""
    try:
        found = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def set_aside(folder: Path, names: Iterable[str]) -> None:
    """Move files that do not describe this run into a new folder under `earlier`, and say so."""
    # Names may come from a stored file, so only what lies in the folder is matched.
    present = {path.relative_to(folder).as_posix() for path in (*folder.glob("*"), *folder.glob("figures/*"))}
    if not (found := sorted(present.intersection(names))):
        return
    place = next(path for number in count(1) if not (path := folder / "earlier" / str(number)).exists())
    try:
        for name in found:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(place / name)
    except OSError as error:
        raise GlassgapError(
            f"Could not move an earlier run's files to {place}: {error.strerror}. Choose another --out."
        ) from error
    what = found[0] if len(found) == 1 else f"{len(found)} files"
    print(f"Moved {what} of an earlier run to {place}.", file=sys.stderr)


def _prepare(folder: Path) -> None:
    if not (folder / FILE_NAME).exists() and (
        found := [name for name in OUTPUTS if (folder / name).exists()]
    ):
        raise InputError(
            f"{folder} holds {found[0]} but no run to resume, and it would be overwritten. "
            "Choose another --out."
        )
    make_folder(folder)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Could not make the folder {folder}: {error.strerror}. Choose another --out."
        ) from error


def _check(folder: Path, stored: Json | None, wanted: Json) -> None:
    if stored is None:
        return
    if stored.get("command") != wanted.get("command"):
        raise InputError(
            f"{folder} holds the results of `glassgap {stored['command']}`. Choose another --out."
        )
    changed = [name for name in wanted if name != "table" and stored.get(name) != wanted[name]]
    if stored.get("table") != wanted.get("table") and not set(changed) & {"rows", "seed", "preset"}:
        raise InputError(f"{folder} holds a run on a different table, or one read in another way. {_ADVICE}")
    if changed:
        differences = "; ".join(
            f"{name.replace('_', ' ')} {_shown(stored.get(name))}, not {_shown(wanted[name])}"
            for name in changed
        )
        raise InputError(
            f"{folder} holds a run with a different table or protocol ({differences}). {_ADVICE}"
        )


def _shown(value: object) -> str:
    return "unset" if value in (None, {}) else str(value)
