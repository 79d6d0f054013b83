"""Whole runs give the outputs that are kept in `outputs`, so that no change alters a result unnoticed.

After a change that is meant to alter them, run `make golden` and read the difference.
"""

import json
import math
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from llvmlite.binding import get_host_cpu_name
from other_tasks import patients, policies
from small_runs import small_table
from typer.testing import CliRunner

from glassgap.cli.app import app

OUTPUTS = Path(__file__).with_name("outputs")
RENEW = bool(os.environ.get("GLASSGAP_RENEW_GOLDEN"))
# They depend on when and where a run was made, not on what it computed.
PASSING = {"seconds", "created", "versions", "command", "checksum"}
FEW = "--preset quick --folds 3 --models linear,ridge,readable,xgboost --extractors none"
FEWER = "--preset quick --folds 2 --draws 1 --models linear,readable,xgboost --extractors none"
EVERY = "--folds 2 --repeats 1 --draws 2 --extractors pca,isomap"
CASES = {
    "binary": f"compare binary.csv --target y {EVERY}",
    "multiclass": "compare multiclass.csv --target y --preset quick --folds 2",
    "regression": "compare regression.csv --target y --preset quick --folds 2 --monotone a:+",
    "group": f"compare binary-group.csv --target y {FEW} --group group",
    "time": f"compare regression-time.csv --target y {FEW} --time time",
    "test_column": "compare binary-sample-score.csv --target y --test-column sample --incumbent score "
    + FEW.replace("--folds 3", "--metric brier"),
    "weights": f"compare binary-weight.csv --target y {FEW} --weight weight",
    "count": f"compare policies.csv --target claims --task count --exposure years --drop cost,w {FEWER}",
    "amount": f"compare policies.csv --target cost --task amount --weight w --drop claims,years {FEWER}",
    "survival": f"compare patients.csv --target months --task survival --event died --drop w {FEWER}",
    "dittgen": "compare binary.csv --target y --preset dittgen --models ridge,mars,xgboost --extractors pca "
    "--draws 2 --folds 3 --repeats 1",
    "study": "study index.csv --preset quick --folds 2 --models linear,tree,xgboost --extractors pca",
    "dependence": "dependence binary.csv --target y --folds 2",
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder, rows, rng = tmp_path_factory.mktemp("golden"), 240, np.random.default_rng(0)
    extras = {
        "group": rng.integers(60, size=rows),
        "time": pd.date_range("2020-01-01", periods=rows, freq="3D"),
        "sample": np.where(np.arange(rows) % 3, "train", "test"),
        "score": (600 - 40 * small_table(rows=rows)["a"]).round(),
        "weight": rng.uniform(0.5, 3, rows).round(2),
    }
    for made in (policies, patients):
        made(rows).round(4).to_csv(folder / f"{made.__name__}.csv", index=False)
    for name in {word for command in CASES.values() for word in command.split() if word.endswith(".csv")}:
        if name not in ("index.csv", "policies.csv", "patients.csv"):
            task, *added = name.removesuffix(".csv").split("-")
            frame = small_table(task, rows).round(4).assign(**{role: extras[role] for role in added})
            frame.to_csv(folder / name, index=False)
    index = [f"{task},{task}.csv,y" for task in ("binary", "multiclass", "regression")]
    (folder / "index.csv").write_text("\n".join(["name,file,target", *index]))
    return folder


def lasting(value):
    if isinstance(value, dict):
        return {key: lasting(item) for key, item in value.items() if key not in PASSING}
    if isinstance(value, list):
        return list(map(lasting, value))
    return float(f"{value:.12g}") if isinstance(value, float) else value


def leaves(value, path=""):
    if isinstance(value, dict | list) and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {place: leaf for key, item in items for place, leaf in leaves(item, f"{path}/{key}").items()}
    return {path: value}


def same(found, wanted):
    if isinstance(found, float) and isinstance(wanted, float):
        return math.isclose(found, wanted, rel_tol=1e-9, abs_tol=1e-9)
    return found == wanted


def renew(case, printed, files):
    (OUTPUTS / "processor").write_text(get_host_cpu_name())
    (OUTPUTS / f"{case}.txt").write_text(printed, encoding="utf-8")
    for name, content in files.items():
        # A line for each section keeps a difference readable, and the files small.
        lines = [json.dumps({key: content[key]}, ensure_ascii=False)[1:-1] for key in sorted(content)]
        (OUTPUTS / f"{case}.{name}").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@pytest.mark.parametrize("case", CASES)
def test_a_run_gives_its_golden_output(case, tables, in_process, monkeypatch):
    monkeypatch.chdir(tables)
    arguments = [*CASES[case].split(), "--out", case, "--jobs", "1", "--quiet"]
    done = CliRunner().invoke(app, arguments, env={"COLUMNS": "100"}, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    written = [path for name in ("result.json", "model.json") if (path := Path(case, name)).exists()]
    files = {path.name: lasting(json.loads(path.read_text(encoding="utf-8"))) for path in written}
    if RENEW:
        renew(case, done.stdout, files)
    kept = {
        path.name.removeprefix(f"{case}."): json.loads(path.read_text(encoding="utf-8"))
        for path in OUTPUTS.glob(f"{case}.*.json")
    }
    assert {name: set(content) for name, content in files.items()} == {n: set(c) for n, c in kept.items()}
    if (OUTPUTS / "processor").read_text() != get_host_cpu_name():
        pytest.skip("another processor rounds differently: run `make golden` before a change, then compare")
    found, wanted = leaves(files), leaves(kept)
    pairs = {place: (found.get(place, "absent"), wanted.get(place, "absent")) for place in found | wanted}
    assert [(place, *pair) for place, pair in pairs.items() if not same(*pair)][:20] == []
    assert done.stdout == (OUTPUTS / f"{case}.txt").read_text(encoding="utf-8")
