"""Run a model's exports as a user would, and build small models to run."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd

from glassgap.deploy.model_file import document, load_model
from glassgap.deploy.python.module import to_python
from glassgap.deploy.sql.query import to_sql
from glassgap.formula.formula import ColumnRule, Factor, Formula, Term


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _result(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def query_sqlite(query, frame, table="data"):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql(table, database, index=False)
        return _result(database.execute(query))


def query_duckdb(query, frame, table="data"):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.register("given", frame)
        database.execute(f"CREATE TABLE {_quoted(table)} AS SELECT * FROM given")
        return _result(database.execute(query))


def exported_module(model):
    names = {}
    exec(compile(to_python(model.file).encode(), "model.py", "exec"), names)
    return names


def in_sqlite(model, frame):
    return query_sqlite(to_sql(model.file), frame)


def in_duckdb(model, frame):
    return query_duckdb(to_sql(model.file), frame)


def in_python(model, frame):
    module, rows = exported_module(model), frame.to_dict("records")
    result = pd.DataFrame({"prediction": [module["predict"](row) for row in rows]})
    if len(model.classes_) < 3:
        return result
    return result.join(pd.DataFrame(map(module["predict_proba"], rows)).add_prefix("probability_"))


ENGINES = [in_sqlite, in_duckdb, in_python]


def assert_agrees(result, estimator, frame):
    """The export's output is the estimator's, to 1e-9."""
    classes = [str(label) for label in getattr(estimator, "classes_", ())]
    if len(classes) > 2:
        assert result["prediction"].tolist() == [str(label) for label in estimator.predict(frame)]
        found, expected = (
            result[[f"probability_{label}" for label in classes]],
            estimator.predict_proba(frame),
        )
    else:
        found = result["prediction"]
        expected = estimator.predict_proba(frame)[:, 1] if classes else estimator.predict(frame)
    np.testing.assert_allclose(found.to_numpy(float), expected, rtol=0, atol=1e-9)


def model_of(formula, *rules):
    cleaning = dict(zip(formula.rules, rules, strict=True))
    return load_model(document(formula, cleaning, {}, {"target": "y"}))


def echo_model(rule, levels=()):
    """Predicts the cleaned number, or the level's position from 1 (0 if unseen). Missing gives -1."""
    missing = Term((Factor("x", "missing"),), (-1.0,))
    if rule.kind == "categorical":
        levels = levels or rule.levels
        column = ColumnRule("x", "categorical", levels=levels)
        terms = [Term((Factor("x", "in", levels=(level,)),), (at + 1.0,)) for at, level in enumerate(levels)]
    else:
        column, terms = ColumnRule("x", "numeric", -1e9, 1e9, 0.0), [Term((Factor("x", "linear"),), (1.0,))]
    return model_of(Formula("regression", (), (0.0,), (*terms, missing), {"x": column}), rule)
