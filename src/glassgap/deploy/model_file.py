"""Making a model.json, opening one, and predicting with it from Python."""

import json
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glassgap._version import __version__
from glassgap.core.errors import InputError
from glassgap.core.files import jsonable, write_json
from glassgap.core.types import Floats, Json
from glassgap.deploy.schema import FORMAT, ModelFile
from glassgap.deploy.scoring import read_inputs
from glassgap.formula.formula import Formula
from glassgap.formula.terms import ColumnRule, Term
from glassgap.tables.dataset import Dataset
from glassgap.tables.typing import markers
from glassgap.tables.typing.cleaning import Cleaning


@dataclass(frozen=True, repr=False, eq=False)
class ReadableModel:
    """A fitted formula that reads raw tables as its training table was read. Printing it gives the formula.

    Attributes
    ----------
    terms_ : list
        The terms in printing order, each with `factors` and `coefficients`.
    classes_ : ndarray
        The classes in the order of `predict_proba`. Of two, the second is the positive one.
    fitted_on : str or None
        From `compare`: all_rows or, under `test_column`, development_rows or development_and_test_rows.
    """

    file: ModelFile

    formula = property(lambda self: self.file.formula)
    cleaning = property(lambda self: self.file.cleaning)
    headings = property(lambda self: self.file.headings)
    target = property(lambda self: self.file.target)
    fitted_on = property(lambda self: self.file.fitted_on)

    @property
    def terms_(self) -> list[Term]:
        return list(self.file.formula.terms)

    @property
    def classes_(self) -> np.ndarray:
        # Classes are stored as text, yet predictions should compare equal to a target of 0 and 1.
        classes = self.file.classes
        if set(classes) == {"False", "True"}:
            return np.array([label == "True" for label in classes])
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in classes):
            return np.array([int(label) for label in classes])
        return np.array(classes, dtype=object)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's value or likeliest class. `X` is a frame or a path; unused columns may be absent."""
        if not self.file.classes:
            return self._predictions(X)
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        if not self.file.classes:
            raise InputError("This model predicts a number, so it has no probabilities. Use predict.")
        chances = self._predictions(X)
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write model.json, for `load_model`, `glassgap predict` and `glassgap export`."""
        write_json(Path(path), self.file.to_json())

    def _predictions(self, X: Any) -> Floats:
        features = read_inputs(self.file, X)
        for note in features.attrs["notes"]:
            warnings.warn(note, stacklevel=3)
        return self.file.formula.predict(features)

    def __str__(self) -> str:
        return str(self.file.formula)

    __repr__ = __str__


def load_model(source: str | os.PathLike[str] | Json) -> ReadableModel:
    """Open a saved formula. Nothing in the file is run.

    Parameters
    ----------
    source : path or dict
        A model.json, the folder that holds it, or its parsed contents.
    """
    if isinstance(source, dict):
        return ReadableModel(ModelFile.load(jsonable(source), "The model"))
    path = Path(source).expanduser()
    path = path / "model.json" if path.is_dir() else path
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"Could not read {path}: {error.strerror}. Give the model.json that `glassgap compare` writes "
            "when the readable model is among its models."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not JSON, or is cut off or damaged ({error}). Check the path, or copy it again."
        ) from error
    return ReadableModel(ModelFile.load(stored, str(path)))


def model_document(formula: Formula, dataset: Dataset, fitted_on: str | None = None) -> Json:
    """model.json for a formula that was fitted on the features of `dataset`."""
    cleaning = {name: dataset.cleaning[name] for name in formula.rules}
    headings = {column["name"]: column.get("heading", "") for column in dataset.reading.get("columns", [])}
    label = {"fitted_on": fitted_on} if fitted_on else {}
    return document(formula, cleaning, headings, {"target": dataset.target_name} | label)


def estimator_document(formula: Formula) -> Json:
    """model.json for a formula that was fitted on a frame as it stood, without the reader."""
    cleaning = {name: _least_cleaning(rule) for name, rule in formula.rules.items()}
    return document(formula, cleaning, {}, {"target": None})


def document(formula: Formula, cleaning: dict[str, Cleaning], headings: dict[str, str], about: Json) -> Json:
    """`headings` has the input columns that the table spelled otherwise than the reader does."""
    stored = formula.to_json()
    for column in stored["columns"]:
        rule = cleaning[column["name"]]
        column |= {"heading": headings.get(rule.column) or rule.column, "cleaning": rule.to_json()}
    return {"format": FORMAT, "kind": "model", "glassgap": __version__} | about | stored


def _least_cleaning(rule: ColumnRule) -> Cleaning:
    """The rule that keeps every level apart, as the estimator does. Only trimming cannot be turned off."""
    if rule.kind == "numeric":
        return Cleaning(rule.name, "numeric", missing=markers.AMONG_NUMBERS)
    by_trimmed: dict[str, str] = {}
    for level in rule.levels:
        twin = by_trimmed.setdefault(level.strip(), level)
        if twin != level or not level.strip():
            other = repr(twin) if level.strip() else "a missing value"
            raise InputError(
                f"Column {rule.name!r} has the level {level!r}, which a saved model could not tell from "
                f"{other}. Trim the column's text, make blanks NaN, and fit again."
            )
    return Cleaning(
        rule.name,
        "categorical",
        from_numbers=all(re.fullmatch(r"0|-?[1-9][0-9]*", level) for level in rule.levels),
        labels={trimmed: level for trimmed, level in by_trimmed.items() if trimmed != level},
        # Files and databases spell booleans in every letter case.
        levels=rule.levels if set(rule.levels) <= {"False", "True"} else (),
    )
