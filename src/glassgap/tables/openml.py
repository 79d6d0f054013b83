"""Fetch datasets and suites from OpenML's JSON API (version 1) into a local cache."""

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import Request, urlopen

from glassgap._version import __version__
from glassgap.arrays import Json
from glassgap.errors import GlassgapError, InputError

_SERVER = "https://www.openml.org/api/v1/json"
_TIMEOUT_SECONDS = 60.0
_PAUSES = (1.0, 4.0, 10.0)
# Time-out and rate limit: the only refusals that asking again can cure.
_PASSING_REFUSALS = (408, 429)
# OpenML answers 412 to any request it cannot meet. This code within it means that its database is busy.
_DATABASE_BUSY = "107"

T = TypeVar("T")


@dataclass(frozen=True)
class OpenMLFile:
    """A verified ARFF file, its default target, and the columns (row id included) that are not features."""

    path: Path
    name: str
    target: str | None
    ignored: tuple[str, ...]
    notes: tuple[str, ...] = ()


class _BadAnswer(Exception):
    """The server answered, but not with what it should have. Another try may do better."""


def fetch_dataset(dataset_id: int | str) -> OpenMLFile:
    """Download a dataset, unless the cache holds a copy that matches its checksum."""
    if not re.fullmatch(r"[0-9]+", str(dataset_id).strip()):
        raise InputError(f"openml:{dataset_id} is not a dataset id. Give its number, as in openml:31.")
    number = int(dataset_id)
    subject = f"OpenML dataset {number}"
    folder = _cache_folder()
    path, described = folder / f"{number}.arff", folder / f"{number}.json"
    description = _cached(described, _description)
    if description is None or not _matches(path, description["md5_checksum"]):
        description = _ask(f"data/{number}", subject, _description, described)
        url = urljoin(_server() + "/", description["url"])
        _request(url, subject, lambda response: _save(response, path, description["md5_checksum"]))
    targets = _names(description.get("default_target_attribute"))
    ignored = _names(description.get("ignore_attribute")) + _names(description.get("row_id_attribute"))
    notes = []
    if description.get("status", "active") != "active":
        notes.append(
            f"OpenML marks dataset {number} as {description['status']}, so it may have known faults."
        )
    if len(targets) > 1:
        # Whichever the user picks, the other targets would leak it.
        ignored += targets
        notes.append(f"{subject} has several targets ({', '.join(targets)}). None of them is a feature.")
    return OpenMLFile(
        path=path,
        name=str(description.get("name") or f"openml_{number}"),
        target=targets[0] if len(targets) == 1 else None,
        ignored=tuple(dict.fromkeys(ignored)),
        notes=tuple(notes),
    )


def fetch_suite(suite_id: int | str) -> list[int]:
    """The dataset ids of a suite, given by number or alias. Once cached, a suite's list stays as it is."""
    suite = str(suite_id).strip()
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", suite):
        raise InputError(
            f"openml-suite:{suite} is not a suite. Give its number or alias, as in openml-suite:99."
        )
    path = _cache_folder() / f"suite-{suite}.json"
    ids = _cached(path, _suite_ids) or _ask(f"study/{suite}", f"OpenML suite {suite}", _suite_ids, path)
    if not ids:
        raise InputError(f"OpenML suite {suite} lists no datasets. Check its id.")
    return ids


def _server() -> str:
    server = os.environ.get("GLASSGAP_OPENML_URL", "").rstrip("/") or _SERVER
    if not server.startswith(("http://", "https://")):
        raise InputError(f"GLASSGAP_OPENML_URL is {server!r}. Give a web address such as {_SERVER}.")
    return server


def _cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "glassgap"
    # One id means different data on different servers.
    server = re.sub(r"[^\w.-]+", "_", _server().partition("://")[2])
    folder = Path(os.environ.get("GLASSGAP_CACHE") or usual) / "openml" / server
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GlassgapError(
            f"Could not make the cache {folder}: {error.strerror}. Set GLASSGAP_CACHE to another folder."
        ) from error
    return folder


def _description(answer: Any) -> Json:
    description = dict(answer["data_set_description"])
    return description | {
        "url": description["url"].strip(),
        "md5_checksum": description["md5_checksum"].lower(),
    }


def _suite_ids(answer: Any) -> list[int]:
    ids = _names(answer["study"].get("data", {}).get("data_id"))
    return list(dict.fromkeys(map(int, ids)))


def _names(value: object) -> list[str]:
    """OpenML gives several values as a list or joined by commas, at times in quotation marks."""
    parts = value if isinstance(value, list) else str(value or "").split(",")
    return [name for part in parts if (name := str(part).strip().strip('"'))]


def _understand(content: bytes, extract: Callable[[Any], T]) -> T:
    try:
        return extract(json.loads(content))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _BadAnswer("the answer was not the JSON that OpenML sends") from error


def _cached(path: Path, extract: Callable[[Any], T]) -> T | None:
    try:
        return _understand(path.read_bytes(), extract)
    except (FileNotFoundError, _BadAnswer):
        return None


def _ask(endpoint: str, subject: str, extract: Callable[[Any], T], cache: Path) -> T:
    def read(response: HTTPResponse) -> T:
        content = response.read()
        found = _understand(content, extract)
        if found:
            with _entering_cache(cache) as scratch:
                scratch.write_bytes(content)
        return found

    return _request(f"{_server()}/{endpoint}", subject, read)


def _matches(path: Path, checksum: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() == checksum


@contextmanager
def _entering_cache(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` once whole. It is private, since runs may share the cache."""
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            scratch = Path(folder) / path.name
            yield scratch
            os.replace(scratch, path)
    except OSError as error:
        raise GlassgapError(
            f"Could not write {path}: {error.strerror}. Set GLASSGAP_CACHE to a folder with room to write."
        ) from error


def _save(response: HTTPResponse, path: Path, checksum: str) -> None:
    with _entering_cache(path) as scratch:
        with scratch.open("wb") as file:
            while chunk := _next_chunk(response):
                file.write(chunk)
        if not _matches(scratch, checksum):
            raise _BadAnswer("the file did not match its MD5 checksum")


def _next_chunk(response: HTTPResponse) -> bytes:
    try:
        return response.read(1 << 20)
    except (OSError, IncompleteRead) as error:
        # Left as an OSError, this would be taken for a failure to write the file.
        raise _BadAnswer(f"the download broke off ({error})") from error


def _request(url: str, subject: str, read: Callable[[HTTPResponse], T]) -> T:
    if urlsplit(url).scheme not in ("http", "https"):
        raise GlassgapError(f"{subject} points to {url!r}, which is not a web address. Report it to OpenML.")
    request = Request(quote(url, safe="%/:?=&@+[]"), headers={"User-Agent": f"glassgap/{__version__}"})
    for pause in (0.0, *_PAUSES):
        time.sleep(pause)
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return read(response)
        except HTTPError as error:
            code, problem = _refusal(error)
            if error.code < 500 and error.code not in _PASSING_REFUSALS and code != _DATABASE_BUSY:
                raise InputError(
                    f"{subject} was refused: {problem}. Check the id, and that it is public."
                ) from error
        except (OSError, HTTPException, _BadAnswer) as error:
            problem = str(getattr(error, "reason", error))
    raise GlassgapError(
        f"Could not fetch {subject} from {urlsplit(url).netloc} in {len(_PAUSES) + 1} tries: {problem}. "
        "Check the connection and repeat the command; finished downloads are kept."
    )


def _refusal(error: HTTPError) -> tuple[str | None, str]:
    """OpenML's own code and message, where the answer has them."""
    try:
        with error:
            return _understand(
                error.read(), lambda body: (str(body["error"]["code"]), str(body["error"]["message"]))
            )
    except (OSError, HTTPException, _BadAnswer):
        return None, f"HTTP {error.code} {error.reason}"
