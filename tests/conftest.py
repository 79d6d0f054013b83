import os
from pathlib import Path

import pytest

# Tests run two at a time, so a thread pool in each would only slow them.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public tables are not in ../shared/data")
    return folder


@pytest.fixture
def in_process(monkeypatch):
    """Do a run's work in this process, which saves starting a worker. Use it with `jobs=1`."""
    from glassgap.engines.evaluate import evaluate
    from glassgap.execution.worker import Worker

    monkeypatch.setattr(Worker, "run", lambda _, work, dataset, engine, *__: evaluate(work, dataset, engine))
