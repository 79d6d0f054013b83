"""`compare` on all of taiwan_default, against PyCaret's untuned `compare_models` on the same machine.

PyCaret needs an environment of its own: install pycaret==3.3.2 and six there, and set PYCARET_PYTHON to its
interpreter. Its time is that of `compare_models` alone; ours is the whole command's.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import suite

TABLE = "taiwan_default"
# Idle OpenMP threads that spin can make PyCaret four times as slow on two cores, which would flatter us.
NO_SPINNING = os.environ | {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "0"}
THEIRS = """
import sys, time
import pandas as pd
from pycaret.classification import compare_models, setup

setup(pd.read_csv(sys.argv[1]), target=sys.argv[2], session_id=0, verbose=False)
start = time.perf_counter()
compare_models(verbose=False)
print(time.perf_counter() - start)
"""


def main():
    entry, python = suite.index().loc[TABLE], os.environ.get("PYCARET_PYTHON")
    suite.need(python, "PYCARET_PYTHON, an interpreter that has pycaret==3.3.2 and six")
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-c", THEIRS, suite.STUDY / entry["file"], entry["target"]]
        ran = subprocess.run(command, cwd=folder, env=NO_SPINNING, check=True, capture_output=True, text=True)
        theirs = float(ran.stdout.split()[-1])
        print(f"PyCaret: {theirs:.0f} s", flush=True)
        for preset in ("standard", "quick"):
            ours, _ = suite.measure(suite.compare_command(TABLE, Path(folder, preset), "--preset", preset))
            print(f"{preset}: {ours:.0f} s, {ours / theirs:.2f} of PyCaret's time", flush=True)


if __name__ == "__main__":
    main()
