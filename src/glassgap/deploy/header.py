"""The comment at the top of an export: the formula, and the input that it reads."""

from glassgap._version import __version__
from glassgap.deploy.schema import ModelFile
from glassgap.tables.typing.cleaning import Cleaning


def comment(mark: str, text: str) -> str:
    """One line of comment. A line break in a name would otherwise end it, and the rest would be run."""
    return f"{mark} {''.join(c if c.isprintable() else repr(c)[1:-1] for c in text)}".rstrip()


def header(model: ModelFile, mark: str, usage: list[str], inputs: list[str]) -> list[str]:
    # Python takes an encoding from the first two lines, so no name may stand there.
    lines = [f"A formula exported by glassgap {__version__}.", "", *usage, ""]
    if model.target is not None:
        lines.append(f"Target: {model.target!r}")
    lines += str(model.formula).split("\n")
    if inputs:
        lines += ["", "Input columns:", *(f"  {line}" for line in inputs)]
    return [comment(mark, line) for line in lines]


def raw_inputs(model: ModelFile) -> list[str]:
    lines = (f"{model.headings[name]!r}: {_form(rule)}" for name, rule in model.cleaning.items())
    return list(dict.fromkeys(lines))


def _form(rule: Cleaning) -> str:
    if rule.kind == "date":
        return "a date, or text in the form " + " or ".join((*rule.date_formats, "ISO 8601"))
    if rule.kind == "categorical":
        parts = ["a label or its code" if rule.labels else "a label"]
    else:
        parts = [f"a number, or text with the decimal mark {rule.decimal!r}"]
        if ignored := [*rule.symbols, *rule.thousands]:
            parts.append(f"{', '.join(map(repr, ignored))} dropped")
    if rule.missing_numbers:
        parts.append(f"{', '.join(map(repr, rule.missing_numbers))} read as missing")
    return "; ".join(parts)
