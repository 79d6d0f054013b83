"""Time and memory of reading a clean CSV, against pandas.read_csv and against ten times fewer rows.

Each measurement is the best of three runs, each in a new process. Usage: python benchmarks/reading.py [ROWS]
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from glassgap import read_table
from glassgap.tables.loading import load_dataset

READERS = {
    "pandas.read_csv": pd.read_csv,
    "glassgap.read_table": read_table,
    "with target and checks": lambda path: load_dataset(path, "default"),
}


def write_table(path: Path, rows: int) -> None:
    """30 columns: 18 of decimals (some with gaps), 6 of whole numbers, 5 of labels and a target."""
    random = np.random.default_rng(0)
    columns = {f"x{n}": random.normal(0, 10 ** (n % 4), rows).round(4) for n in range(18)}
    for name in list(columns)[::6]:
        columns[name][random.random(rows) < 0.05] = np.nan
    columns |= {f"n{n}": random.integers(0, 10 ** (n + 1), rows) for n in range(6)}
    columns |= {f"c{n}": random.choice([f"level {k}" for k in range(3 + 10 * n)], rows) for n in range(5)}
    columns["default"] = np.where(random.random(rows) < 0.2, "yes", "no")
    table = pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(reader: str, path: Path) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the rise in resident memory in MB."""
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            resident.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    clock, cpu = time.perf_counter(), time.process_time()
    READERS[reader](path)
    clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    done.set()
    watcher.join()
    return clock, cpu, (max(resident) - resident[0]) / 1e6


def main() -> None:
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    context, best = multiprocessing.get_context("spawn"), {}
    print(f"{'rows':>10}  {'reader':<24}{'clock s':>9}{'CPU s':>9}{'MB':>9}")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        for rows in (most // 10, most):
            path = Path(folder, "table.csv")
            write_table(path, rows)
            for reader in READERS:
                runs = [pool.submit(measure, reader, path).result() for _ in range(3)]
                clock, cpu, memory = best[rows, reader] = np.min(runs, axis=0)
                print(f"{rows:>10,}  {reader:<24}{clock:>9.2f}{cpu:>9.2f}{memory:>9.0f}", flush=True)
    form = "{}: {:.2f} times the clock time, {:.2f} times the CPU time, {:.2f} times the memory"
    for reader in list(READERS)[1:]:
        print(form.format(f"{reader}, against pandas", *best[most, reader] / best[most, "pandas.read_csv"]))
        print(form.format(f"{reader}, ten times the rows", *best[most, reader] / best[most // 10, reader]))


if __name__ == "__main__":
    main()
