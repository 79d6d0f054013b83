"""The time of `validate` against that of `predict`, on a million rows in a CSV file."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import suite
from pyarrow import csv
from validation_alerts import fit, table

ROWS = 1_000_000


def seconds(*arguments):
    """Of the processors, and on the clock."""
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    subprocess.run(suite.glassgap_command(*arguments), check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, time.perf_counter() - start


with tempfile.TemporaryDirectory() as scratch:
    model, later, rng = Path(scratch, "model.json"), Path(scratch, "later.csv"), np.random.default_rng(0)
    fit(table("binary", 3000, rng), {}).save(model)
    frame = table("binary", ROWS, rng).round(4).assign(month=rng.integers(1, 13, ROWS))
    csv.write_csv(pa.Table.from_pandas(frame), later)
    times = {
        "predict": seconds("predict", model, later, "--out", Path(scratch, "predictions.csv")),
        "validate": seconds("validate", model, later, "--out", Path(scratch, "whole")),
        "validate --time": seconds(
            "validate", model, later, "--time=month", "--out", Path(scratch, "monthly")
        ),
    }
for name, (cpu, clock) in times.items():
    print(f"{name:16}{cpu:6.1f} CPU s {clock:6.1f} s {cpu / times['predict'][0]:5.1f} × predict's CPU time")
