"""What `glassgap dependence` prints."""

from rich.console import Console
from rich.text import Text

from glassgap.arrays import Json
from glassgap.report.dependence.page import LISTED_COLUMNS, dependence_lines, score_table, table_facts
from glassgap.report.terminal import print_checks, print_table
from glassgap.report.wording import compact, number, percent, printable


def print_dependence(result: Json, console: Console, errors: Console) -> None:
    dependence, table = result["dependence"], result["table"]
    print_checks(result, errors)
    _say(errors, *(f"Warning: {text}" for text in result["warnings"] + dependence["warnings"]))
    figures = (f"{key} {compact(dependence[key], 3)}" for key in ("delta", "delta_over_p", "disagreement"))
    _say(console, f"{table['target']} in {table['name']}: {table_facts(table)}", "")
    _say(console, " · ".join(figures), *dependence_lines(result))
    features = dependence["features"]
    rows = [
        [
            entry["name"],
            percent(entry["importance"], 1),
            number(entry["delta"], 4),
            percent(entry["share"], 1),
        ]
        for entry in features[:LISTED_COLUMNS]
    ]
    title = (
        "The columns" if len(rows) == len(features) else f"The top {len(rows)} of {len(features):,} columns"
    )
    print_table(console, title, ["Column", ">Importance", ">Distance", ">Share of delta"], rows)
    print_table(console, "Cross-validated scores", *score_table(result))
    _say(console, "", *result["statements"], *dependence["notes"])


def _say(console: Console, *lines: str) -> None:
    for line in lines:
        console.print(Text(printable(line)))
