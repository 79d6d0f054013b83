"""What a resumed run is told, where its stored settings or fits differ from today's."""

from glassgap.report.wording import compact


def _kept(setting: str) -> str:
    remedy = "For today's settings, give a new --out."
    return f"This run was stored by an earlier release, and keeps {setting}. {remedy}"


KEPT_SPLITS = _kept(
    "splits that may put copies of a row on both sides, which flatters flexible models, or test large groups "
    "together"
)
KEPT_UNORDERED = _kept("its labels in no order, where today bands and ordered categories have one")
KEPT_PRESET = _kept("the models, tuning and repeats that its preset had then")
KEPT_REFIT = _kept("a saved formula that is refitted on the test rows too")


def kept_positive(stored: str, today: str) -> str:
    return _kept(f"{stored!r} as its positive class, where today it would be {today!r}")


def kept_margin(stored: float | None, today: float | None) -> str:
    return _kept(f"the margin {compact(stored)}, where today it would be {compact(today)}")


def mixed_versions(others: list[dict[str, str]], today: dict[str, str]) -> str:
    named = [f"{name} {number} (now {today[name]})" for old in others for name, number in old.items()]
    unknown = ["versions that were not recorded"] if {} in others else []
    return (
        "This folder's stored fits were reused, and some or all were made with "
        f"{', '.join(dict.fromkeys(named + unknown))}. "
        "To fit everything with today's versions, give a new --out."
    )
