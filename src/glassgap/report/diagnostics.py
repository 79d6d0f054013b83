"""The figures and tables of a diagnostics section, for any page that holds one."""

from markupsafe import Markup

from glassgap.report.compare.summary import LABELS
from glassgap.report.figures import diagnostics as figures
from glassgap.report.figures import pricing, survival
from glassgap.report.html import render
from glassgap.results.diagnostics import Diagnostics
from glassgap.tasks.diagnostics.confusion import Confusion
from glassgap.tasks.diagnostics.discrimination import Discrimination
from glassgap.tasks.diagnostics.pricing import Pricing
from glassgap.tasks.diagnostics.residuals import Residuals
from glassgap.tasks.diagnostics.survival import AtHorizon

_TEMPLATES = {
    Discrimination: ("diagnostics/discrimination.html", figures),
    Confusion: ("diagnostics/confusion.html", figures),
    Residuals: ("diagnostics/residuals.html", figures),
    Pricing: ("diagnostics/pricing.html", pricing),
    AtHorizon: ("diagnostics/survival.html", survival),
}
_ORDER = ("black", "baseline", "glass", "readable", "plain", "incumbent")


def diagnostics_part(found: Diagnostics, target: str, without: str | None = None) -> Markup:
    """The `main` models are drawn in full, and the `others` are folded away where room is short."""
    found = found.model_copy(update={"models": {k: v for k, v in found.models.items() if k != without}})
    order = [label for label in _ORDER if label in found.models]
    main = [label for label in order if label in ("black", "baseline", "glass")] or order[:2]
    others = [label for label in order if label not in main]
    template, drawing = _TEMPLATES[type(found)]
    context = {"order": order, "main": main, "others": others, "labels": LABELS, "draw": drawing}
    return Markup(render(template, found=found, target=target, **context))
