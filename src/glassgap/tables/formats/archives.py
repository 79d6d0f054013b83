"""The bytes of a file, out of any gzip, bzip2, xz or zip around them."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from glassgap.errors import InputError, did_you_mean
from glassgap.tables import limits
from glassgap.tables.wording import quoted

_STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
_NOT_DATA = re.compile(
    r"(^|/)(__MACOSX/|\.|readme|licen[cs]e)|(/|\.(md|pdf|docx?|html?|names|png|jpg))$", re.I
)
_CHUNK = 2**27
_MAX_DEPTH = 3


@dataclass
class Contents:
    data: bytes
    name: str
    notes: list[str] = field(default_factory=list)
    is_workbook: bool = False


def unpack(path: Path, member: str | None) -> Contents:
    contents = Contents(_read_bytes(path), path.name)
    try:
        for _ in range(_MAX_DEPTH):
            if not _unwrap(contents, member):
                break
    except _DAMAGE as error:
        raise InputError(
            f"The file is cut off or damaged, and cannot be unpacked ({error}). Copy or save it again."
        ) from error
    return contents


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("This is a folder. Give the path of one file in it.")
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob("*")]
        advice = did_you_mean(path.name, neighbours) if neighbours else ""
        raise InputError(
            f"There is no file {path}. {advice if advice.endswith('?') else 'Check the path.'}"
        ) from None
    except OSError as error:
        raise InputError(
            f"The file cannot be opened: {error.strerror}. Check its path and permissions."
        ) from error


def _unwrap(contents: Contents, member: str | None) -> bool:
    """Take off one layer, if there is one."""
    for magic, opener in _STREAMS.items():
        if re.match(magic, contents.data):
            contents.data = _inflate(contents.data, opener)
            contents.name = re.sub(r"\.(gz|bz2|xz)$", "", contents.name, flags=re.I)
            return True
    if not contents.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return False
    with zipfile.ZipFile(io.BytesIO(contents.data)) as archive:
        names = archive.namelist()
        if "content.xml" in names or any(name.startswith("xl/") for name in names):
            _check_workbook(archive)
            contents.is_workbook = True
            return False
        chosen = archive.getinfo(_choose(names, member))
        limits.check_size(chosen.file_size)
        if chosen.flag_bits & 1:
            raise InputError("The zip file has a password. Unpack it first.")
        contents.data, contents.name = archive.read(chosen), PurePosixPath(chosen.filename).name
    contents.notes.append(f"Read {chosen.filename!r} from the zip file.")
    return True


def _inflate(data: bytes, opener: Any) -> bytes:
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with opener(packed) as stream:
        while chunk := stream.read(_CHUNK):
            unpacked.write(chunk)
            # These formats do not state their size. The ratio so far, halved for safety, refuses early.
            limits.check_size(unpacked.tell() * max(1, len(data) / packed.tell() / 2))
    return unpacked.getvalue()


def _choose(names: list[str], member: str | None) -> str:
    tables = [name for name in names if not _NOT_DATA.search(name)]
    asked = [name for name in names if member in (name, PurePosixPath(name).name)]
    if asked or len(tables) == 1:
        return (asked or tables)[0]
    if not tables:
        raise InputError("The zip file holds no table. Check that it is the right file.")
    raise InputError(f"The zip file holds {quoted(tables)}. Choose one with --sheet NAME.")


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far-away cell can cost all the memory."""
    limits.check_size(sum(entry.file_size for entry in archive.infolist()))
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                limits.check_shape(int(corner[2]), columns)
