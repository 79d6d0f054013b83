import subprocess
import sys

from typer.testing import CliRunner

from glassgap.catalog.extractors import EXTRACTORS
from glassgap.catalog.registry import MODELS
from glassgap.cli.app import app


def test_help_imports_neither_pandas_nor_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "glassgap", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pandas", "sklearn", "numpy"}


def test_models_lists_the_whole_catalogue():
    words = CliRunner().invoke(app, ["models"]).output.split()
    assert set(words) >= {*MODELS, *EXTRACTORS, "somers_d", "dittgen"}


def test_a_missing_table_is_asked_for():
    done = CliRunner().invoke(app, ["compare"])
    assert done.exit_code == 2
    assert "Missing argument" in done.output


def test_bad_input_is_one_plain_message_and_status_2(tmp_path):
    command = [sys.executable, "-m", "glassgap", "compare", "builtin:loans", "--target", "defualt"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "Did you mean 'default'?" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_run_in_which_no_model_finished_says_so_first_and_ends_with_status_1(tmp_path):
    options = ["--models=xgboost,readable", "--folds=2", "--fit-timeout=0.001", "--jobs=1", "--quiet"]
    command = [sys.executable, "-m", "glassgap", "compare", "builtin:loans", "--preset=quick", *options]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1
    assert "No verdict" in done.stdout
    assert "Warning: No glass box finished" in done.stderr
    assert "Error: No model finished" in done.stderr
