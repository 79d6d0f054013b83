"""The public tables that benchmarks share. They are not part of the repository."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil

from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions

DATA = Path(os.environ.get("GLASSGAP_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
STUDY = DATA / "study"
MISSING = 3


def need(found, what):
    """End this benchmark, and only this one, where something that it needs is absent."""
    if not found:
        print(f"Skipped: it needs {what}.")
        sys.exit(MISSING)


def index():
    need(STUDY.is_dir(), "the public tables; set GLASSGAP_DATA (see docs/benchmarks.md)")
    return pd.read_csv(STUDY / "index.csv", dtype=str).fillna("").set_index("name", drop=False)


def reading(name):
    """The keywords that say how a table of the suite is read."""
    entry = index().loc[name]
    return {"task": entry["task"], "categorical": list(filter(None, entry["categorical"].split(";")))}


def dataset(name):
    entry = index().loc[name]
    return load_dataset(STUDY / entry["file"], entry["target"], ReadOptions.from_keywords(**reading(name)))


def sample(name, rows=4000):
    """The rows that the readable model's yardstick draws, and the target's name."""
    entry = index().loc[name]
    frame = pd.read_csv(STUDY / entry["file"], keep_default_na=False, na_values=[""])
    return frame.sample(min(len(frame), rows), random_state=0).reset_index(drop=True), entry["target"]


def compare_command(name, out, *flags):
    entry, columns = index().loc[name], reading(name)["categorical"]
    read = ["--target", entry["target"], "--task", entry["task"], *(f"--categorical={c}" for c in columns)]
    return glassgap_command("compare", STUDY / entry["file"], *read, "--out", out, "--quiet", *flags)


def glassgap_command(*arguments):
    return [sys.executable, "-m", "glassgap", *map(str, arguments)]


def measure(command):
    """A command's seconds on the clock, and the most bytes that it and its workers held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.25)
        except (psutil.NoSuchProcess, psutil.TimeoutExpired):
            continue
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak
