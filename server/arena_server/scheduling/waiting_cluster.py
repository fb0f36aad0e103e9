"""A cluster for a contest, which outlasts its scheduler: while there is none, jobs wait."""

import queue
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from arena_server.model.refusals import check_counts
from arena_server.model.results import Result
from arena_server.processes.room import cores
from arena_server.sandbox import Sandbox
from arena_server.scheduling.cluster import Cluster, ClusterLost, check_address, no_workers
from arena_server.scheduling.job import Job, JobProgress

_TICK_SECONDS = 0.2
_RETRY_SECONDS = 1.0
_CLOSE_SECONDS = 2.0


@dataclass(frozen=True)
class _HeldJob:
    job: Job
    progress: JobProgress
    future: Future[list[Result]] = field(default_factory=Future)


class WaitingCluster:
    """Once it is started, it connects again and again, and sends again what a scheduler lost.

    No call waits for the network. While nothing can be played `count` is 0, and `stall` says why
    as soon as that is known. It names addresses, so it is for the host alone.
    """

    def __init__(self, address: str, most: int | None = None) -> None:
        check_address(address)
        self._address, self._most = address, most
        self.count = 0
        self.stall: str | None = None
        self._waiting = queue.SimpleQueue[_HeldJob]()
        self._environments: dict[Job, Mapping[str, str]] = {}
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, sandbox: Sandbox | None) -> None:
        """`sandbox` is the one that every worker must have."""
        self._thread = threading.Thread(target=self._keep_connected, args=[sandbox], daemon=True)
        self._thread.start()

    def submit(self, job: Job, progress: JobProgress) -> Future[list[Result]]:
        self._waiting.put(held := _HeldJob(job, progress))
        return held.future

    def environment(self, job: Job) -> Mapping[str, str]:
        """The environment of the worker that played `job`. It can be asked for only once."""
        return self._environments.pop(job)

    def close(self) -> None:
        self._closed.set()
        if self._thread:  # It can be waiting for a scheduler that will never answer.
            self._thread.join(_CLOSE_SECONDS)

    def _keep_connected(self, sandbox: Sandbox | None) -> None:
        while not self._closed.is_set():
            try:
                cluster = Cluster(self._address, self._most, sandbox=sandbox, needs_worker=False)
                with closing(cluster):
                    self._send_until_lost(cluster)
                    self.count, self.stall = 0, f"lost the Dask scheduler at {self._address}"
            except Exception as error:
                self.count, self.stall = 0, str(error) or type(error).__name__
            self._closed.wait(_RETRY_SECONDS)

    def _send_until_lost(self, cluster: Cluster) -> None:
        lost = threading.Event()
        while not (self._closed.is_set() or cluster.lost or lost.is_set()):
            if cluster.threads:
                self.count, self.stall = cluster.count, None
            else:
                self.count, self.stall = 0, no_workers(self._address)
            with suppress(queue.Empty):
                held = self._waiting.get(timeout=_TICK_SECONDS)
                _send(cluster, held).add_done_callback(partial(self._settle, cluster, lost, held))

    def _settle(
        self, cluster: Cluster, lost: threading.Event, held: _HeldJob, sent: Future[list[Result]]
    ) -> None:
        if isinstance(error := sent.exception(), ClusterLost):
            lost.set()
            self._waiting.put(held)
        elif error:
            held.future.set_exception(error)
        else:
            self._environments[held.job] = cluster.environment(held.job)
            held.future.set_result(sent.result())


def choose_workers(workers: int | None, address: str | None) -> tuple[int, WaitingCluster | None]:
    """How many workers this machine may have, and the cluster at `address` if there is one.

    `workers` is the most jobs in play. On a cluster it can far exceed this machine's cores.
    """
    check_counts(workers=workers)
    if address is None:
        return workers or cores(), None
    return min(workers or cores(), cores()), WaitingCluster(address, workers)


def _send(cluster: Cluster, held: _HeldJob) -> Future[list[Result]]:
    try:
        return cluster.submit(held.job, held.progress)
    except Exception as error:
        failed = Future[list[Result]]()
        failed.set_exception(error)
        return failed
