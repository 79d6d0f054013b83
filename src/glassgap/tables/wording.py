"""Small pieces of the reader's messages."""

import shlex
from collections.abc import Iterable

from glassgap.arrays import Bools


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def rows_where(chosen: Bools) -> str:
    return f"{counted(int(chosen.sum()), 'row')}, first in data row {chosen.argmax() + 1:,}"


def shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def quoted(texts: Iterable[str], most: int = 6) -> str:
    return listed([repr(shortened(text)) for text in texts], most)


def listed(items: list[str], most: int = 6) -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most:,} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def flag(option: str, value: str) -> str:
    """An option as it can be pasted into a shell."""
    return f"--{option} {shlex.quote(value[:200])}"
