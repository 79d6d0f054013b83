"""Open an output folder for a run, or refuse it untouched."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from glassgap.arrays import Json
from glassgap.errors import InputError
from glassgap.store.store import FILE_NAME, Store

OUTPUTS = ("result.json", "report.html", "scores.csv", "predictions.csv", "model.json", "tables.csv")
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
        store.remember({name: identity for name, identity in wanted.items() if stored[name] is None})
        yield store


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
