"""Every limit on rows is lowered, so that a small table takes the paths that a large one does."""

from dataclasses import replace

import numpy as np
import other_tasks
import pytest
from small_runs import small_table

import glassgap
from glassgap.analysis.dependence.summary import Budget
from glassgap.catalog.model import SIDES
from glassgap.formula import distil
from glassgap.formula.budgets import BUDGETS
from glassgap.protocol.presets import HOLDOUT, PRESETS
from glassgap.workflows.dependence.run import run_dependence

ROWS = 1200
KINDS = ["binary", "multiclass", "regression", *other_tasks.KEYWORDS]
LIMITS = {
    "analysis.dependence.curves._BALANCED_ROWS": 100,
    "analysis.dependence.curves._BATCH_ROWS": 300,
    "analysis.dependence.extrapolation._MOST_ROWS": 100,
    "analysis.dependence.fits.IMPORTANCE_ROWS": 100,
    "analysis.dependence.fits._FEWEST_IMPORTANCE_ROWS": 50,
    "analysis.dependence.summary._INTERACTION_ROWS": 20,
    "analysis.dependence.summary._SCATTER_ROWS": 50,
    "analysis.formula.section._MOST_ROWS": 100,
    "analysis.slices.confirm._MOST_SEARCH_ROWS": 150,
    "catalog.teacher._ONE_SPLIT_ROWS": 100,
    "engines.shortcuts.eigen._FEWEST_ROWS": 20,
    "formula.baseline.estimator.SEARCH_ROWS": 100,
    "formula.mars.passes.MAX_ROWS": 100,
    "formula.teacher.blend._BLOCK": 128,
    "formula.teacher.members._KERNEL_ROWS": 50,
    "formula.teacher.members._QUICK_TERM_ROWS": 80,
    "formula.teacher.synthetic._CANDIDATES": 60,
    "learners.kernel_svm._CHUNK_ROWS": 50,
    "protocol.jobs._NOISY_ROWS": 10,
    "tables.checks.leaks._MOST_ROWS": 150,
    "tables.checks.units._MOST_ROWS": 150,
    "tables.threads._FEWEST_ROWS": 150,
    "tasks.diagnostics.proportional._MOST_ROWS": 150,
    "tasks.diagnostics.residuals._SAMPLE_POINTS": 50,
    "workflows.compare.explain._BUDGETS": {"quick": Budget(rows=30, predictions=2000)},
    "workflows.compare.explain._FIT_ROWS": {"quick": 160},
    "workflows.dependence.run._FOREST_BUDGET": Budget(rows=30, predictions=2000),
    "workflows.dependence.run._OTHER_BUDGET": Budget(rows=30, predictions=2000),
}


@pytest.fixture
def low_limits(monkeypatch):
    for name, limit in LIMITS.items():
        monkeypatch.setattr(f"glassgap.{name}", limit)
    budget = replace(BUDGETS["quick"], sample_rows=150, search_rows=60, synthetic_rows=100)
    monkeypatch.setitem(BUDGETS, "quick", budget)
    # The formula is asked to lean on its teacher, which it otherwise does only on large tables.
    monkeypatch.setattr(distil, "further_skill", lambda *_: 2.0)
    preset = replace(
        PRESETS["quick"],
        fit_rows=dict.fromkeys(SIDES, 180),
        tuning_rows=lambda rows: 170,
        landmarks=40,
        halves_small_samples=True,
        inner_folds=lambda rows: HOLDOUT,
        draws=dict.fromkeys(SIDES, 1),
    )
    monkeypatch.setitem(PRESETS, "quick", preset)


def table_and_keywords(kind, design):
    rng = np.random.default_rng(0)
    if kind in other_tasks.KEYWORDS:
        table = other_tasks.table_for(kind, ROWS)
        keywords = other_tasks.keywords_for(kind, table, **design)
    else:
        table, keywords = small_table(kind, ROWS)[["a", "gappy", "colour", "y"]], {"target": "y", **design}
    if design:
        table = table.assign(w=rng.uniform(0.5, 3, ROWS), unit=rng.permutation(ROWS) // 4)
    return table, keywords


@pytest.mark.parametrize("design", [{}, {"weight": "w", "group": "unit"}], ids=["bare", "weights and groups"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_table_above_every_limit_gets_a_verdict_and_a_formula(in_process, low_limits, kind, design):
    table, keywords = table_and_keywords(kind, design)
    result = glassgap.compare(
        table,
        models="linear,readable,mars,xgboost,kernel_svm,teacher",
        extractors="kpca_rbf",
        baseline="a",
        preset="quick",
        max_rows=450,
        max_terms=4,
        folds=2,
        jobs=1,
        **keywords,
    )
    data = result.data
    assert data["defects"] == []
    assert {
        row["model"]: row["reason"] for row in data["models"] if row["status"] in ("failed", "timed_out")
    } == {}
    assert data["table"]["rows"] == 450
    assert "on a sample of" in data["readable"]["teacher"]
    assert "a" in [column["name"] for column in data["readable"]["columns"]]
    assert np.isfinite([result.verdict.low, result.verdict.high, data["baseline"]["extended"]["score"]]).all()
    assert data["dependence"]
    assert data["diagnostics"]
    assert len(result.model.predict(table)) == ROWS


@pytest.mark.parametrize("kind", ["multiclass", "count", "survival"])
def test_a_table_above_every_limit_gets_its_curves(in_process, low_limits, tmp_path, kind):
    table, keywords = table_and_keywords(kind, {})
    table.to_csv(path := tmp_path / "table.csv", index=False)
    keywords |= {"black": "xgboost", "max_rows": 300, "folds": 2, "jobs": 1}
    result = run_dependence(str(path), keywords.pop("target"), tmp_path / "run", keywords, None)
    assert result.table.rows == 300
    assert result.dependence.delta > 0
