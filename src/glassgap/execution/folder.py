"""Open an output folder for a run, or refuse it untouched."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from glassgap.core.errors import InputError
from glassgap.core.types import Json
from glassgap.execution.outputs import LEDGER, make_folder, set_aside, stored_json
from glassgap.execution.store import FILE_NAME, Store
from glassgap.execution.versions import note_versions

OUTPUTS = (
    "result.json",
    "report.html",
    "scores.csv",
    "predictions.csv",
    "model.json",
    "linear_model.json",
    "tables.csv",
)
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
            set_aside(
                folder, [*OUTPUTS, *stored_result(folder).get("files", []), *stored_json(folder / LEDGER)]
            )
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
    return stored_json(folder / "result.json")


def _prepare(folder: Path) -> None:
    if not (folder / FILE_NAME).exists() and (
        found := [name for name in OUTPUTS if (folder / name).exists()]
    ):
        raise InputError(
            f"{folder} holds {found[0]} but no run to resume, and it would be overwritten. "
            "Choose another --out."
        )
    make_folder(folder)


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
