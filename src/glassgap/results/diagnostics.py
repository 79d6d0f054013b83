"""The kinds of diagnostics that a result can hold. Each is defined beside the task that makes it."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag

from glassgap.tasks.diagnostics.confusion import Confusion
from glassgap.tasks.diagnostics.discrimination import Discrimination
from glassgap.tasks.diagnostics.residuals import Residuals


def _own_key(section: Any) -> str | None:
    """A stored section does not name its kind, so each is known by a key that only it has."""
    keys = section if isinstance(section, dict) else getattr(section, "__dict__", {})
    return next((key for key in keys if key in ("decision", "pooled", "edges")), None)


Diagnostics = Annotated[
    Annotated[Discrimination, Tag("decision")]
    | Annotated[Confusion, Tag("pooled")]
    | Annotated[Residuals, Tag("edges")],
    Discriminator(_own_key, custom_error_type="kind", custom_error_message="its kind cannot be told"),
]
