"""`glassgap summarize`: a study's analysis of scores that were made anywhere."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from glassgap._version import __version__
from glassgap.analysis.study.scores import metric_key
from glassgap.analysis.study.summary import summarize_scores
from glassgap.arrays import Json
from glassgap.errors import InputError, did_you_mean
from glassgap.protocol.other_options import SummaryOptions
from glassgap.store.folder import make_folder, stored_result
from glassgap.store.store import FILE_NAME
from glassgap.tables.wording import listed
from glassgap.workflows.study.files import read_scores, read_tables
from glassgap.workflows.study.result import (
    StudyResult,
    new_result,
    scores_hash,
    table_entries,
    write_study,
)

_RANGES = {
    "somers_d": (-1, 1),
    "brier": (0, 2),
    **dict.fromkeys(("auc", "accuracy", "f1_weighted"), (0, 1)),
    **dict.fromkeys(("explained_variance", "r2"), (-float("inf"), 1)),
    **dict.fromkeys(("log_loss", "rmse", "mae"), (0, float("inf"))),
}


def summarize(scores_file: Path, tables_file: Path | None, out: Path, choices: SummaryOptions) -> StudyResult:
    choices = replace(choices, metrics=tuple(map(metric_key, choices.metrics)))
    scores = read_scores(scores_file)
    tables = read_tables(tables_file) if tables_file else None
    warnings = _impossible_scores(scores) + ([] if tables is None else _unmatched(scores, tables))
    summary = summarize_scores(scores, tables, choices)
    _claim(out, scores_file)
    digest = scores_hash(scores)
    result = new_result(
        "summarize",
        scores_file.name,
        summary,
        scores,
        tables=table_entries(scores, tables),
        protocol=_protocol_beside(scores_file, digest),
        warnings=warnings + summary["warnings"],
        manifest={"scores_hash": digest, "seed": choices.seed, "versions": {"glassgap": __version__}},
    )
    write_study(result, out, inputs=filter(None, (scores_file, tables_file)))
    return result


def _protocol_beside(scores_file: Path, digest: str) -> Json | None:
    """The protocol of the study that wrote exactly these scores, so that an optimistic label is not lost."""
    stored = stored_result(scores_file.parent)
    return stored.get("protocol") if stored.get("manifest", {}).get("scores_hash") == digest else None


def _claim(out: Path, scores_file: Path) -> None:
    """Make the folder, unless writing there would replace anything but an earlier summary."""
    stored = stored_result(out)
    own = [*stored.get("files", []), "result.json"] if stored.get("source") == "summarize" else []
    for name in ("result.json", "report.html", "scores.csv", FILE_NAME):
        if (out / name).exists() and name not in own and not (out / name).samefile(scores_file):
            raise InputError(
                f"{out} holds a {name} that `glassgap summarize` did not write. Choose another --out."
            )
    make_folder(out)


def _impossible_scores(scores: pd.DataFrame) -> list[str]:
    warnings = []
    for metric, own in scores.groupby("metric"):
        if metric in _RANGES:
            low, high = _RANGES[metric]
            outside = own[~own["score"].between(low - 1e-9, high + 1e-9)]
            if len(outside):
                warnings.append(
                    f"{metric} cannot be {outside['score'].iloc[0]:g}, yet such scores are used as given, on "
                    f"{listed(outside['dataset'].unique().tolist())}. Are they percentages, or negated?"
                )
    return warnings


def _unmatched(scores: pd.DataFrame, tables: pd.DataFrame) -> list[str]:
    scored, described = set(scores["dataset"]), set(tables["dataset"])
    if not scored & described:
        example = min(described)
        raise InputError(
            f"--tables names none of the datasets in the scores; it has {example!r}. "
            + did_you_mean(example, sorted(scored))
        )
    lacking = sorted(scored - described)
    return [f"Not in --tables, and so in no subgroup: {listed(lacking)}."] if lacking else []
