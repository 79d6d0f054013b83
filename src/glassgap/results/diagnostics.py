"""The kinds of diagnostics that a result can hold. Each is defined beside the task that makes it."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag

from glassgap.tasks.diagnostics.confusion import Confusion
from glassgap.tasks.diagnostics.discrimination import Discrimination
from glassgap.tasks.diagnostics.pricing import Pricing
from glassgap.tasks.diagnostics.residuals import Residuals
from glassgap.tasks.diagnostics.survival import AtHorizon


def _own_key(section: Any) -> str | None:
    """A stored section does not name its kind, so each is known by the first of these keys that it has."""
    keys = section if isinstance(section, dict) else getattr(section, "__dict__", {})
    return next(
        (key for key in ("horizon", "double_lifts", "decision", "pooled", "edges") if key in keys), None
    )


Diagnostics = Annotated[
    Annotated[Discrimination, Tag("decision")]
    | Annotated[Confusion, Tag("pooled")]
    | Annotated[Residuals, Tag("edges")]
    | Annotated[Pricing, Tag("double_lifts")]
    | Annotated[AtHorizon, Tag("horizon")],
    Discriminator(_own_key, custom_error_type="kind", custom_error_message="its kind cannot be told"),
]
