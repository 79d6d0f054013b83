"""Real worker processes: the same numbers however a run is carried out, interrupted or resumed."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from small_runs import small_table
from troublemakers import Troublemaker

import glassgap
from glassgap import CustomModel

OPTIONS = {"preset": "quick", "models": "ridge,tree,xgboost,extra_trees,blend", "folds": 3, "quiet": True}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    small_table().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def alone(table):
    return glassgap.compare(table, "y", jobs=1, **OPTIONS)


def assert_same_numbers(result, expected):
    pd.testing.assert_frame_equal(result.scores, expected.scores, check_exact=True, check_dtype=False)
    for name in ("verdict", "sides", "dependence", "slices"):
        assert result.data[name] == expected.data[name]


def start(table, out, **popen):
    flags = [f"--{name}={value}" for name, value in OPTIONS.items() if name != "quiet"]
    command = [
        sys.executable,
        "-m",
        "glassgap",
        "compare",
        table,
        "--target=y",
        "--out",
        out,
        "--jobs=1",
        *flags,
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_stored_work(out):
    wait_until(lambda: (out / "run.sqlite").exists() and (out / "run.sqlite").stat().st_size > 30_000)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_workers_give_the_same_numbers_as_one(table, alone):
    assert_same_numbers(glassgap.compare(table, "y", jobs=2, **OPTIONS), alone)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_numbers(table, alone, tmp_path, how, status):
    run = start(table, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_stored_work(tmp_path)
    with pytest.raises(glassgap.InputError, match="in use by another run"):
        glassgap.compare(table, "y", out=tmp_path, **OPTIONS)
    workers = psutil.Process(run.pid).children()
    run.send_signal(how)
    assert "Traceback" not in run.communicate()[1]
    assert run.returncode == status
    assert workers
    wait_until(lambda: all(map(gone, workers)))

    resumed = glassgap.compare(table, "y", out=tmp_path, jobs=1, **OPTIONS)
    assert min(resumed.data["jobs"].values()) > 0
    assert sum(resumed.data["jobs"].values()) == alone.data["jobs"]["computed"]
    assert_same_numbers(resumed, alone)


def test_a_full_disk_keeps_what_was_stored(table, alone, tmp_path):
    run = start(
        table, tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (45_000, 45_000))
    )
    message = run.communicate()[1]
    assert run.returncode == 1
    assert "repeat the command to resume" in message
    assert "Traceback" not in message
    resumed = glassgap.compare(table, "y", out=tmp_path, jobs=1, **OPTIONS)
    assert resumed.data["jobs"]["reused"] > 0
    assert_same_numbers(resumed, alone)


def test_a_model_that_hangs_crashes_or_raises_costs_only_its_own_row(table, alone, tmp_path, capfd):
    troubles = ("hangs", "crashes", "raises", "prints")
    custom = [CustomModel(name, Troublemaker(name, str(tmp_path)), "shaped") for name in troubles]
    result = glassgap.compare(table, "y", custom=custom, fit_timeout=5, jobs=1, **OPTIONS)
    rows = result.leaderboard.set_index("model").loc[list(troubles)]
    assert list(rows["status"]) == ["timed_out", "failed", "failed", "done"]
    assert "--fit-timeout" in rows["reason"]["hangs"]
    assert "SIGSEGV" in rows["reason"]["crashes"]
    assert rows["reason"]["raises"] == "ValueError: no such luck"
    others = result.scores.query("model != 'prints'").reset_index(drop=True)
    pd.testing.assert_frame_equal(others, alone.scores, check_exact=True)
    assert not any(psutil.pid_exists(int(path.name.split()[0])) for path in tmp_path.iterdir())
    assert "noise" not in capfd.readouterr().out


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_numbers(table, alone, tmp_path):
    custom = CustomModel("dawdles", Troublemaker("dawdles", str(tmp_path)), "extracted")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**settings, silence_logs=50) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid)

        def kill_the_first_to_fit():
            wait_until(lambda: any(tmp_path.iterdir()))
            victim = int(next(tmp_path.iterdir()).name.split()[1])
            assert victim in pids.values()
            os.kill(victim, signal.SIGKILL)
            return victim

        with ThreadPoolExecutor() as threads:
            killed = threads.submit(kill_the_first_to_fit)
            result = glassgap.compare(
                table, "y", custom=[custom], scheduler=cluster.scheduler_address, **OPTIONS
            )
        assert killed.result() not in client.run(os.getpid).values()
    assert set(result.leaderboard["status"]) == {"done"}
    others = result.scores.query("model != 'dawdles'").reset_index(drop=True)
    pd.testing.assert_frame_equal(others, alone.scores, check_exact=True)
    assert result.data["verdict"] == alone.data["verdict"]


def test_a_scheduler_that_does_not_answer_is_named(table, monkeypatch):
    monkeypatch.setattr("glassgap.execution.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(glassgap.InputError, match=f"No Dask scheduler answered at {address}"):
            glassgap.compare(table, "y", scheduler=address, **OPTIONS)


def test_a_script_needs_no_main_guard_and_may_define_its_own_estimator(table, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import json, sys, glassgap\n"
        "from sklearn.naive_bayes import GaussianNB\n"
        "class Own(GaussianNB): pass\n"
        "custom = glassgap.CustomModel('own', Own(), 'black')\n"
        "result = glassgap.compare(sys.argv[1], 'y', models=[], custom=custom, folds=2, jobs=1)\n"
        "print(json.dumps(list(result.leaderboard['status'])))\n"
    )
    done = subprocess.run([sys.executable, script, table], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == ["done"]
