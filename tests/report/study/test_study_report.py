import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up_scores import scores
from rich.console import Console

from glassgap.core.errors import InputError
from glassgap.report.grid import Grid
from glassgap.report.study.exports import latex_tables
from glassgap.report.study.findings import cautions
from glassgap.report.study.grids import correlation_grid, table_grid
from glassgap.report.study.latex import escape, latex_table
from glassgap.report.study.row_figures import best_of_each
from glassgap.report.study.terminal import print_study
from glassgap.results.study import Study
from glassgap.results.summary import NormalizedMean
from glassgap.workflows.study.result import StudyResult, open_study

SAMPLE = Path(__file__).parents[2] / "workflows" / "samples" / "study_result.json"
SCRIPT, MARKUP = "<script>alert(1)</script>", "[red]$x$ & 50%_{a}"


def sample():
    """A stored study of generated tables, whose names are those above and =1+1."""
    return json.loads(SAMPLE.read_text(encoding="utf-8"))


def typed(stored):
    return Study.load(stored, "the sample")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    StudyResult(sample(), scores({"=1+1": {"ridge": 0.5}})).save(folder)
    return folder


def test_a_stored_result_of_format_1_is_drawn_whole(saved):
    page = (saved / "report.html").read_text(encoding="utf-8")
    sections = ("gaps", "medals", "normalized", "ranks", "extractors", "pairs", "delta", "tables", "method")
    assert all(f'<section id="{name}"' in page for name in sections)
    for text in (
        "Forest plot",
        "Critical-difference diagram",
        "The S-curve: pca",
        "Importance in the black box",
    ):
        assert text in page
    assert "Too few tables for a rank test" in page


def test_an_absent_correlation_names_its_metric_and_traits():
    notes = correlation_grid(typed(sample())).notes
    assert any(n.startswith("None for accuracy against n, p") and n.endswith("this has 5.") for n in notes)
    assert any(n.startswith("None for explained variance") and n.endswith("this has 1.") for n in notes)


def test_a_sampled_table_is_announced_and_shows_its_full_size():
    result = sample()
    assert not any("cut to" in title for title, _ in cautions(typed(result)))
    first = next(table for table in result["tables"] if table["status"] == "done")
    first["rows_available"] = 45_211
    assert f"1 table cut to {first['n']} rows." in dict(cautions(typed(result)))
    assert "45,211" in table_grid(typed(result)).rows[0]


def test_a_stored_study_loses_nothing_on_loading_and_a_missing_key_is_named(saved):
    def within(stored, loaded):
        if isinstance(stored, dict):
            return all(within(value, loaded[key]) for key, value in stored.items())
        if isinstance(stored, list):
            return all(within(*pair) for pair in zip(stored, loaded, strict=True))
        return stored == loaded

    result = sample()
    assert within(result, typed(result).to_json())
    del result["medals"][0]["gold"]
    with pytest.raises(InputError, match=r"lacks 'medals\.0\.gold'"):
        open_study(saved, result)


def test_a_newer_format_is_refused(saved):
    assert open_study(saved, sample()).scores["dataset"].tolist() == ["=1+1"]
    with pytest.raises(InputError, match="Upgrade glassgap"):
        open_study(saved, sample() | {"format": 2})


def test_names_stay_text_in_the_page_and_its_figures(saved):
    page = (saved / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<b>lost" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page
    figure = ElementTree.parse(saved / "figures" / "gaps-1.svg").getroot()
    assert MARKUP in figure.itertext()


def test_names_stay_text_in_csv_and_latex(saved):
    for name in ("scores.csv", "tables.csv", "gaps.csv"):
        assert "'=1+1" in pd.read_csv(saved / name)["dataset"].tolist()
    assert r"{[}red]\$x\$ \& 50\%\_\{a\} & " in (saved / "gaps.tex").read_text(encoding="utf-8")
    assert escape(r"\input{x}") == r"\textbackslash{}input\{x\}"


def test_names_stay_text_in_the_terminal():
    result, text = sample(), io.StringIO()
    result["tables"][3]["name"] = "\x1b[2Jwiped"
    print_study(typed(result), Console(file=text, width=120, color_system=None))
    assert MARKUP in text.getvalue()
    assert "\x1b" not in text.getvalue()


def test_an_optimistic_study_says_so_first_and_in_every_latex_caption():
    result = sample()
    assert "Optimistic" not in str(dict(cautions(typed(result)))) + str(latex_tables(typed(result)))
    result["protocol"]["optimistic"] = True
    assert next(cautions(typed(result)))[0] == "Optimistic."
    assert all(
        text.count(r"\caption") == text.count("Optimistic") for text in latex_tables(typed(result)).values()
    )


def test_the_verdicts_of_a_quick_study_are_provisional_wherever_they_appear(saved):
    for name in ("report.html", "gaps.tex", "figures/gaps-1.svg"):
        assert "Provisional verdict" in (saved / name).read_text(encoding="utf-8")
    assert pd.read_csv(saved / "gaps.csv")["provisional"].all()
    result = sample()
    assert repr(StudyResult(result, None)).startswith("Provisional.")
    result["protocol"]["preset"] = "standard"
    assert "rovisional" not in repr(StudyResult(result, None)) + str(latex_tables(typed(result)))


def test_a_long_latex_table_breaks_over_pages():
    assert r"\begin{longtable}{lr}" in latex_table(Grid("Title", ["Name", ">Score"], [["a", "1"]] * 41))


def test_an_extractor_cannot_become_the_best_by_missing_tables():
    rows = [
        NormalizedMean.model_construct(
            model="ridge", extractor=extractor, side="extracted", mean=mean, datasets=tables
        )
        for extractor, mean, tables in [("lle", 0.99, 2), ("pca", 0.9, 5), ("kmeans", 0.8, 5)]
    ]
    assert [row.extractor for row in best_of_each(rows)] == ["pca"]
