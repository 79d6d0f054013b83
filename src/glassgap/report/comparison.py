"""The report of a comparison, drawn from `result.json` alone."""

from collections import Counter, defaultdict

from glassgap.arrays import Json
from glassgap.catalog.shaped import READABLE
from glassgap.report.dependence.page import dependence_section
from glassgap.report.figures import diagnostics, readable
from glassgap.report.html import render
from glassgap.report.scale import Scale
from glassgap.report.summary import LABELS, Summary, metric_label
from glassgap.report.wording import compact, printable, some_names


def comparison_html(result: Json) -> str:
    """One page that needs no network and no script."""
    summary = Summary(result)
    return render(
        "compare.html",
        **_shared(summary),
        differences=dependence_section(result),
        figures={"diagnostics": diagnostics, "readable": readable},
        **_diagnostics(summary),
        model_notes=_model_notes(summary.models),
        usual_settings=_usual_settings,
        setting=_setting,
    )


def comparison_fragment(result: Json) -> str:
    """The verdict, the ladder, the best models and the formula, styled so as to leave a notebook alone."""
    return render("compare_notebook.html", **_shared(Summary(result)))


def _shared(summary: Summary) -> Json:
    return {
        "result": summary.result,
        "summary": summary,
        "digits": summary.digits,
        "labels": LABELS,
        "metric_label": metric_label,
        "some_names": some_names,
        "Scale": Scale,
    }


def _diagnostics(summary: Summary) -> Json:
    """`twin` names a model that was the glass box in every fold, and would only be drawn over it."""
    found, sides = summary.section("diagnostics"), summary.section("sides")
    glass, plain = ((sides.get(side) or {}).get("fold_champions") for side in ("glass", "plain"))
    twin = None
    if glass and (glass == plain or set(glass) == {READABLE}):
        twin = "plain" if glass == plain else READABLE
    models = {label: model for label, model in found.get("models", {}).items() if label != twin}
    return {"found": found | {"models": models}, "twin": twin}


def _model_notes(models: list[Json]) -> dict[str, list[str]]:
    """Each note once, with the models that it is about."""
    names = defaultdict(list)
    for model in models:
        for note in model.get("notes") or []:
            names[note].append(model["name"])
    return dict(names)


def _usual_settings(model: Json) -> tuple[str, int]:
    """The tuned values chosen in most folds, and in how many."""
    chosen = Counter(_setting(params) for params in model.get("params") or [] if params)
    return chosen.most_common(1)[0] if chosen else ("", 0)


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{name} ({_setting(item)})" if isinstance(item, dict) else f"{name} = {_setting(item)}"
            for name, item in value.items()
            if item != {}
        )
    if isinstance(value, list):
        return ", ".join(map(_setting, value))
    return compact(value) if isinstance(value, float) else printable(value)
