"""Open the folder of a finished run, without fitting anything."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from glassgap.catalog.shaped import READABLE
from glassgap.core.errors import InputError, check_format
from glassgap.core.files import from_text_cell, write_text
from glassgap.core.section import Section
from glassgap.core.types import Json
from glassgap.execution.store import FILE_NAME
from glassgap.report.compare.page import comparison_html
from glassgap.report.dependence.page import dependence_html
from glassgap.report.study.page import study_html
from glassgap.results.compare import CompareResult
from glassgap.results.dependence import DependenceResult
from glassgap.results.study import Study
from glassgap.workflows.compare.result import FORMAT, Result
from glassgap.workflows.study.result import StudyResult, open_study

_TEXT = ("dataset", "task", "model", "extractor", "side", "metric")
_PAGES: dict[str, tuple[type[Section], Callable[[Any], str]]] = {
    "compare": (CompareResult, comparison_html),
    "dependence": (DependenceResult, dependence_html),
    "study": (Study, study_html),
}


def open_run(folder: str | os.PathLike[str]) -> Result | StudyResult:
    """The result that `compare`, `study` or `summarize` wrote to this folder."""
    folder = Path(folder)
    data = _result_json(folder)
    if data["kind"] == "study":
        return open_study(folder, data)
    if data["kind"] != "compare":
        raise InputError(
            f"{folder} holds the output of `glassgap {data['kind']}`. Read its result.json directly."
        )
    found = CompareResult.load(data, str(folder / "result.json"))
    # The first release could leave the model of an earlier run beside a result.
    ran = any(row.model == READABLE and row.status != "skipped" for row in found.models)
    model = _json(folder / "model.json") if ran and (folder / "model.json").exists() else None
    scores = _csv(folder / "scores.csv", _TEXT)
    predictions = _csv(folder / "predictions.csv", ("actual",) if found.table.classes else ())
    return Result(data, scores, predictions, model, folder / FILE_NAME)


def redraw(folder: Path) -> Path:
    data = _result_json(folder)
    schema, draw = _PAGES[data["kind"]]
    write_text(folder / "report.html", draw(schema.load(data, str(folder / "result.json"))))
    return folder / "report.html"


def _result_json(folder: Path) -> Json:
    path = folder / "result.json"
    if not path.exists():
        if (folder / FILE_NAME).exists():
            raise InputError(f"The run in {folder} has not finished. Repeat its command to resume it.")
        raise InputError(f"There is no result.json in {folder}. Give the folder that --out named.")
    data = _json(path)
    check_format(data.get("format"), FORMAT, str(path))
    if data.get("kind") not in _PAGES:
        raise InputError(f"glassgap did not write {path}. Give the folder that --out named.")
    return data


def _json(path: Path) -> Json:
    found = _read(path, lambda: json.loads(path.read_text(encoding="utf-8")))
    return found if isinstance(found, dict) else {}


def _csv(path: Path, text_columns: tuple[str, ...]) -> pd.DataFrame:
    return _read(path, lambda: pd.read_csv(path, converters=dict.fromkeys(text_columns, from_text_cell)))


def _read(path: Path, parse: Callable[[], Any]) -> Any:
    try:
        return parse()
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not read {path}: {error}. Repeat the run's command to write it again."
        ) from error
