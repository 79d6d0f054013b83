"""Invented results of `compare`, to reach the corners of the report without fitting anything."""

import numpy as np
from scipy.special import expit, softmax

from glassgap.analysis.diagnostics import diagnose
from glassgap.tasks.registry import task_named

CLASSES = {"binary": ["good", "bad"], "multiclass": ["bus", "opel", "saab", "van"], "regression": []}


def gap(value, reach=0.015, outcome="inconclusive"):
    return {
        "gap": value,
        "low": value - reach,
        "high": value + reach,
        "margin": 0.02,
        "outcome": outcome,
        "sentence": "The data cannot tell: the black box leads a little, and the interval holds the margin.",
        "rows_needed": 12000,
        "withheld": None,
    }


def side(score, *champions):
    return {
        "score": score,
        "low": score - 0.03,
        "high": score + 0.03,
        "champions": dict.fromkeys(champions, 2),
        "fold_champions": [],
        "fold_scores": [],
        "metrics": {},
    }


def model(name, side, score, extractor="none", status="done", reason=None):
    done = status == "done"
    return {
        "model": name,
        "extractor": extractor,
        "side": side,
        "status": status,
        "reason": reason,
        "score": score,
        "sd": 0.02 if done else None,
        "metrics": {"somers_d": score, "brier": 0.12} if done else {},
        "champion_folds": 2 if done else 0,
        "convergence_warnings": int(name == "lasso"),
        "seconds": 1.5,
        "params": [{"alpha": 0.123456}] * 4 if done else [],
        "notes": ["It takes no weights."] if name == "lda" else [],
    }


def diagnostics(task, classes):
    rng, kind = np.random.default_rng(0), task_named(task)
    signal = rng.normal(-1, 1.5, (600, len(classes)) if task == "multiclass" else 600)
    noisy = {
        label: signal + rng.normal(0, spread, signal.shape)
        for label, spread in {"black": 0.3, "glass": 0.5, "readable": 0.5, "plain": 0.9}.items()
    }
    if task == "regression":
        return diagnose(kind, classes, signal + rng.normal(size=600), noisy)
    if task == "multiclass":
        y = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
        return diagnose(kind, classes, y, {label: softmax(s, axis=1) for label, s in noisy.items()})
    predictions = {label: expit(s) for label, s in noisy.items()} | {
        "incumbent": signal + rng.normal(size=600)
    }
    return diagnose(
        kind, classes, (rng.random(600) < expit(signal)).astype(int), predictions, None, {"incumbent"}
    )


def readable(name, classes):
    labels = classes if len(classes) > 2 else [None]

    def shape(column, kind, x):
        series = [
            {"label": label, "y": [0.4 * np.sin(k + i) for i in range(len(x))], "missing": 0.3}
            for k, label in enumerate(labels)
        ]
        spread = (
            {"deciles": x, "shares": None} if kind == "numeric" else {"deciles": None, "shares": [1 / 3] * 3}
        )
        return {"column": column, "kind": kind, "unit": "log-odds", "x": x, "series": series} | spread

    return {
        "formula": f"log-odds = -1.2\n  + 0.03 * max(0, {name} - 25)",
        "terms": 12,
        "columns": [{"name": name, "importance": 1.0, "terms": 12, "recurrence": None}],
        "recurrence": [{"columns": [name, "age"], "folds": 3, "of": 4, "share": 0.75, "in_final": True}],
        "advice": [{"text": f"Add a bend in {name} at 25.", "folds": 3, "of": 4}],
        "shapes": [
            shape(name, "numeric", [18, 25, 70]) | {"interacts_with": [name]},
            shape("purpose", "categorical", [name, "car", "house"]) | {"interacts_with": []},
        ],
        "teacher": "boosted trees",
        "size_curve": [{"terms": 4, "score": 0.55}, {"terms": 12, "score": 0.6}],
        "closed": {"share": 0.7, "low": 0.4, "high": 0.95},
        "closed_note": None,
    }


def result(task="binary", name="income"):
    """A result with every section filled, and `name` wherever a user's text can stand."""
    classes = [*CLASSES[task][:-1], name] if CLASSES[task] else []
    lead = {"gap": 0.11, "low": 0.07, "high": 0.15}
    return {
        "format": 1,
        "kind": "compare",
        "metric": "somers_d",
        "metric_label": "Somers' D (Gini)",
        "higher_is_better": True,
        "table": {
            "name": name,
            "rows": 600,
            "rows_available": 5000,
            "features": 20,
            "task": task,
            "target": name,
            "classes": classes,
            "class_counts": [600 // len(classes) for _ in classes],
            "positive": name if task == "binary" else None,
        },
        "reading": {
            "columns": [
                {"name": name, "kind": "numeric", "missing": 3, "used": True, "reason": None, "notes": []}
            ],
            "notes": [f"Read {name} as numbers."],
        },
        "checks": [{"kind": "leak", "column": name, "message": f"{name} alone predicts the target."}],
        "verdict": gap(0.017)
        | {
            "method": "corrected t",
            "optimistic": False,
            "glass_champion": "readable",
            "black_champion": "blend",
        },
        "gaps": {"plain": gap(0.07, outcome="black_box_better"), "readable": gap(0.017)},
        "sides": {
            "plain": side(0.55, "ridge", "lasso", "lda"),
            "extracted": side(0.57, "ridge + kpca_rbf"),
            "shaped": side(0.603, "readable"),
            "glass": side(0.603, "readable"),
            "black": side(0.62, "blend", "xgboost"),
        },
        "models": [
            model("xgboost", "black", 0.62),
            model("readable", "shaped", 0.603),
            model("ridge", "extracted", 0.57, "kpca_rbf"),
            model(name, "plain", 0.56),
            model("lasso", "plain", 0.55),
            model("lda", "plain", 0.54),
            model("qda", "plain", None, status="skipped", reason="A class has too few rows."),
            model("mlp", "black", None, status="timed_out", reason=f"A fit on {name} took too long."),
        ],
        "incumbent": {
            "column": name,
            "direction": "lower",
            "is_probability": False,
            "metric": "somers_d",
            "score": 0.51,
            **lead,
            "against_glass": {"gap": 0.093, "low": -0.01, "high": 0.19},
            "against_black": lead,
            "notes": ["Scores fitted on these rows are flattered."],
        },
        "readable": readable(name, classes),
        "dependence": None,
        "slices": None,
        "diagnostics": diagnostics(task, classes).to_json(),
        "protocol": {
            "preset": "quick",
            "nested": True,
            "optimistic": False,
            "design": "random",
            "folds": 4,
            "repeats": 1,
            "statements": ["Four folds, once."],
        },
        "warnings": [],
        "jobs": {"computed": 10, "reused": 0},
        "manifest": {
            "data_hash": "ab12" * 16,
            "seed": 0,
            "splits": [{"fold": 0, "train_rows": 450, "test_rows": 150, "hash": "cd34" * 4}],
            "search_spaces": {"ridge": {"alpha": "0.001 to 1000"}, "lda": {}},
            "candidates": {},
            "versions": {"glassgap": "0.1.0"},
            "command": f"glassgap compare loans.csv --target '{name}'",
            "options": {"target": name, "drop": [name], "margin": None},
            "engine": "shared",
            "created": "2026-01-05T10:00:00+00:00",
        },
    }
