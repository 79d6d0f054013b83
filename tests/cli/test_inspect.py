import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from glassgap.cli.app import app


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text("id;[red]größe;w;y\n1;1,5;2;no\n2;;1;yes\n3;2,5;1;no\n", encoding="utf-8")
    return path


def run(*arguments, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "glassgap", "inspect", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment)


def test_json_describes_every_column_in_any_locale_without_loading_the_models(table):
    done = run(table, "--target", "y", "--weight", "w", "--json", PYTHONIOENCODING="ascii")
    reading = json.loads(done.stdout)
    assert (reading["rows"], reading["task"], reading["positive"]) == (3, "binary", "yes")
    assert [(c["name"], c["kind"], c["missing"], c["used"]) for c in reading["columns"]] == [
        ("id", "numeric", 0, False),
        ("[red]größe", "numeric", 1, True),
        ("w", "numeric", 0, False),
        ("y", "categorical", 0, False),
    ]
    assert "pandas" in done.stderr
    assert "sklearn" not in done.stderr


def test_the_text_gives_reasons_and_guesses_and_shows_names_as_they_are(table):
    output = CliRunner().invoke(app, ["inspect", str(table)], env={"COLUMNS": "150"}).output
    for expected in ("3 rows, 4 columns", "No target", "an identifier", "decimal mark in '[red]größe'"):
        assert expected in output


def test_a_refusal_is_one_message_and_status_2(table):
    done = run(table, "--target", "idd")
    messages = [line for line in done.stderr.splitlines() if not line.startswith("import time:")]
    assert (done.returncode, done.stdout) == (2, "")
    assert messages == ["Error: Target 'idd' is not a column of loans.csv. Did you mean 'id'?"]
