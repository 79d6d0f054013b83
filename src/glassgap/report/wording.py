"""Numbers and names as every page and terminal summary writes them."""

import math
from collections.abc import Sequence

ABSENT = "–"


def _absent(value: float | None) -> bool:
    return value is None or not math.isfinite(value)


def number(value: float | None, digits: int = 3) -> str:
    """Fixed decimals, with a real minus sign and never a negative zero."""
    if value is None or _absent(value):
        return ABSENT
    return f"{value:z,.{digits}f}".replace("-", "−")


def signed(value: float | None, digits: int = 3) -> str:
    text = number(value, digits)
    return f"+{text}" if value is not None and not _absent(value) and round(value, digits) > 0 else text


def interval(low: float | None, high: float | None, digits: int = 3, sign: bool = True) -> str:
    if _absent(low) or _absent(high):
        return ABSENT
    write = signed if sign else number
    return f"{write(low, digits)} to {write(high, digits)}"


def percent(share: float | None, digits: int = 0) -> str:
    return ABSENT if share is None or _absent(share) else f"{number(100 * share, digits)}%"


def count(value: float | None) -> str:
    return number(value, 0)


def compact(value: float | None, figures: int = 4) -> str:
    """A quantity of unknown size, to a few significant figures."""
    if value is None or _absent(value):
        return ABSENT
    if 10 ** (figures - 1) <= abs(value) < 1e12:
        return number(value, 0)
    return f"{value:z,.{figures}g}".replace("-", "−")


def ratio(value: float | None) -> str:
    """With figures enough to tell it from 1, which a ratio for one small unit comes near."""
    distance = abs(value - 1) if value is not None else 0
    return compact(value, min(2 - math.floor(math.log10(distance)), 9) if 0 < distance < 0.1 else 3)


def model_name(model: str, extractor: str | None = None) -> str:
    return model if extractor in (None, "none") else f"{model} + {extractor}"


def some_names(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
