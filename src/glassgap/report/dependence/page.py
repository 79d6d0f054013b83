"""Where two models differ, as parts of a page, as a page of its own, and as lines of text."""

from markupsafe import Markup

from glassgap.analysis.dependence.summary import DRAWN_COLUMNS
from glassgap.arrays import Json
from glassgap.catalog.metrics import METRICS
from glassgap.report.dependence import figures
from glassgap.report.html import render
from glassgap.report.wording import (
    ABSENT,
    compact,
    count,
    interval,
    number,
    percent,
    plural,
    signed,
)

LISTED_COLUMNS = 12
_SHOWN_METRICS = {
    "binary": ("accuracy", "auc", "brier"),
    "multiclass": ("accuracy", "f1_weighted", "brier"),
    "regression": ("r2", "rmse", "mae"),
}


def dependence_section(result: Json) -> Markup:
    """The body of a comparison's section on curves, interactions and slices."""
    dependence, slices = result.get("dependence"), result.get("slices")
    note, search = result.get("dependence_note"), result.get("slice_search")
    if slices is None and not (dependence or note or search):
        return Markup()
    context = _context(dependence) if dependence else {"dependence": None}
    rows = None if slices is None else [_slice_cells(entry) for entry in slices]
    return Markup(render("dependence/section.html", **context, slices=rows, search=search, note=note))


def case_view(dependence: Json) -> Markup:
    """The leading columns' curves, the scatter of the first two, and the importances."""
    labels = {role: "true curve" if role == "truth" else name for role, name in dependence["models"].items()}
    leading = [
        entry
        for entry in dependence["features"][:DRAWN_COLUMNS]
        if entry["curves"] and len(entry["grid"]) > 1
    ]
    limits = figures.shared_limits(leading)
    panels = [_curve_panel(entry, dependence, labels, limits) for entry in leading]
    if scatter := dependence["scatter"]:
        svg = figures.scatter_figure(scatter, dependence["classes"], dependence["target"])
        caption = (
            f"{count(len(scatter['x']))} of {count(dependence['rows'])} rows, by {dependence['target']}."
        )
        panels.append((svg, "The two most important columns", caption))
    more = len(dependence["features"]) - figures.MOST_BARS
    caption = f"{plural(more, 'more column')} not shown." if more > 0 else ""
    panels.append((figures.importance_figure(dependence["features"]), "Importance in the black box", caption))
    return Markup(render("dependence/case.html", panels=panels))


def dependence_html(result: Json) -> str:
    """The page that `glassgap dependence` writes."""
    headings, rows = score_table(result)
    return render(
        "dependence/page.html",
        result=result,
        section=dependence_section(result),
        facts=table_facts(result["table"]),
        headings=headings,
        rows=rows,
    )


def dependence_lines(result: Json) -> list[str]:
    """A short summary for the terminal."""
    lines = []
    if dependence := result.get("dependence"):
        lines.append(_headline(dependence))
        if pairs := dependence["interactions"][:3]:
            named = "; ".join(" × ".join(pair["columns"]) for pair in pairs)
            lines.append(f"Strongest interactions in the black box: {named}.")
    elif note := result.get("dependence_note"):
        lines.append(note)
    if (search := result.get("slice_search")) and not search["searched"]:
        lines.append(search["note"])
    elif result.get("slices") == []:
        lines.append("No slice stands out where the black box gains more on the glass box than elsewhere.")
    for cells in map(_slice_cells, (result.get("slices") or [])[:2]):
        lines.append(
            f"Where {cells['rule']} ({count(cells['rows'])} rows), the black box's {cells['loss']} is "
            f"lower by {cells['gap']} ({cells['interval']}), against {cells['rest']} elsewhere."
        )
    return lines


def _headline(dependence: Json) -> str:
    models, delta = dependence["models"], dependence["delta"]
    unit = "standard deviations of the target" if dependence["task"] == "regression" else "in probability"
    text = (
        f"The partial dependence curves of {models['black']} and {models['glass']} lie "
        f"{compact(delta, 3)} {unit} apart on average (delta)"
    )
    first = max(dependence["features"], key=lambda entry: entry["share"])
    return f"{text}; {first['name']} accounts for {percent(first['share'])} of that." if delta else f"{text}."


def _context(dependence: Json) -> Json:
    return {
        "dependence": dependence,
        "headline": _headline(dependence),
        "case": case_view(dependence),
        "listed": LISTED_COLUMNS,
    }


def _curve_panel(
    feature: Json, dependence: Json, labels: dict[str, str], limits: tuple[float, float]
) -> tuple[Markup, str, str]:
    drawn = figures.drawn_class(feature)
    caption = [f"Importance {percent(feature['importance'], 1)}, distance {number(feature['delta'])}."]
    if dependence["task"] == "regression":
        unit = dependence["target"]
    else:
        unit = f"P({dependence['target']} = {dependence['classes'][1 if drawn is None else drawn]})"
    if drawn is not None:
        caption.append(f"Drawn for class {dependence['classes'][drawn]}, on which the models differ most.")
    if feature["histogram"] and feature["histogram"]["trimmed"]:
        caption.append("The middle 98% of values is drawn.")
    if feature["kind"] == "categorical" and len(feature["grid"]) > figures.MOST_LEVELS:
        caption.append(f"The {figures.MOST_LEVELS} commonest levels are drawn.")
    if tie := feature["extrapolation"]:
        partner = tie["with"] or "the other columns together"
        caption.append(f"Extrapolates: correlation {number(tie['correlation'], 2)} with {partner}.")
    return figures.curve_figure(feature, labels, unit, limits), feature["name"], " ".join(caption)


def _slice_cells(entry: Json) -> Json:
    """A squared error can be of any size, so the decimals follow the gap."""
    digits = next((digits for digits in range(12) if entry["gap"] * 10**digits >= 20), 12)
    return entry | {
        "gap": number(entry["gap"], digits),
        "interval": interval(entry["low"], entry["high"], digits, sign=False),
        "rest": number(entry["rest_gap"], digits),
        "excess": signed(entry["excess"], digits),
        "excess_interval": interval(entry["excess_low"], entry["excess_high"], digits),
    }


def table_facts(table: Json) -> str:
    return f"{plural(table['rows'], 'row')} · {plural(table['features'], 'column')} · {table['task']}"


def score_table(result: Json) -> tuple[list[str], list[list[str]]]:
    metrics = _SHOWN_METRICS[result["table"]["task"]]
    rows = [
        [
            f"{entry['model']} ({entry['role']})",
            *((compact if name in ("rmse", "mae") else number)(entry["metrics"][name]) for name in metrics),
            {True: "yes", False: "no", None: ABSENT}[entry["converged"]],
        ]
        for entry in result["models"]
    ]
    return ["Model", *(f">{METRICS[name].label}" for name in metrics), ">converged"], rows
