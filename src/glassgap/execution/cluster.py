"""The same work on a Dask cluster. Each Dask thread supervises a worker process, as a local run does."""

import math
import pickle
import queue
import threading
import warnings
from functools import partial
from typing import Any

import cloudpickle

from glassgap._version import __version__
from glassgap.core.errors import GlassgapError, InputError
from glassgap.execution.options import RunOptions
from glassgap.execution.pool import Events, Finished
from glassgap.execution.worker import Worker
from glassgap.protocol.work import Record, Work
from glassgap.tables.dataset import Dataset

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 60
_supervised = threading.local()


class DaskPool:
    # Dask places the work, and its workers guard their own memory.
    memory = math.inf

    def __init__(self, running: RunOptions) -> None:
        self.running = running
        self.events: Events = queue.SimpleQueue()
        self._owns_client = isinstance(running.scheduler, str)
        self._client = _connect(running.scheduler)
        self._tables: dict[str, Any] = {}
        self._futures: set[Any] = set()
        self._closed = False
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            self.close()
            raise GlassgapError(
                f"No worker joined the Dask scheduler in {_WORKER_SECONDS} s. "
                "Start one with `dask worker ADDRESS`."
            ) from error

    @property
    def slots(self) -> int:
        """Twice the threads, so that a worker never waits for the coordinator. Workers may come and go."""
        return (
            self.running.workers if self.running.jobs else 2 * max(1, sum(self._client.nthreads().values()))
        )

    def submit(self, work: Work, dataset: Dataset) -> None:
        if work.table not in self._tables:
            # As a task, unlike scattered data, the table stays with the scheduler and survives any worker.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._tables[work.table] = self._client.submit(
                    pickle.loads, cloudpickle.dumps(dataset), pure=False
                )
        settings = (__version__, self.running.engine, self.running.fit_timeout)
        future = self._client.submit(
            _run, cloudpickle.dumps(work), self._tables[work.table], *settings, pure=False
        )
        self._futures.add(future)
        future.add_done_callback(partial(self._collect, work, dataset))

    def _collect(self, work: Work, dataset: Dataset, future: Any) -> None:
        if self._closed:
            return
        try:
            for record in future.result():
                self.events.put(record)
        except Exception as error:  # noqa: BLE001 - the coordinator raises it
            message = (
                f"The Dask cluster could not run {work.label}: {type(error).__name__}: {error}. "
                "Finished work is stored. Check that the workers are up and have glassgap, then try again."
            )
            self.events.put(GlassgapError(message))
        self._futures.discard(future)
        self.events.put(Finished(work))

    def close(self) -> None:
        self._closed = True
        if self._client.status == "running":
            self._client.cancel([*self._futures, *self._tables.values()])
        if self._owns_client:
            self._client.close()


def _connect(scheduler: Any) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install it with: pip install distributed") from error
    if isinstance(scheduler, Client):
        return scheduler
    if not isinstance(scheduler, str):
        raise InputError(
            f"scheduler= takes an address or a distributed.Client, not {type(scheduler).__name__}."
        )
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {scheduler} within {_CONNECT_SECONDS} s. Check the address, "
            "which looks like tcp://HOST:8786, and that `dask scheduler` is running there."
        ) from error


def _run(pickled: bytes, dataset: Dataset, version: str, engine: str, timeout: float) -> list[Record]:
    if version != __version__:
        raise GlassgapError(f"a worker has glassgap {__version__}, and this machine has {version}")
    if not hasattr(_supervised, "worker"):
        _supervised.worker = Worker()
    return list(_supervised.worker.run(pickle.loads(pickled), dataset, engine, timeout))
