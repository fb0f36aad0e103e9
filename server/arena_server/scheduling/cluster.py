"""The workers of a Dask cluster, as the coordinator sees them."""

import pickle
import secrets
import threading
import warnings
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from arena_proto.errors import HostError, InputError
from arena_server.model.results import Result
from arena_server.sandbox import Sandbox
from arena_server.scheduling import cluster_task
from arena_server.scheduling.job import Job, JobProgress
from arena_server.strategies import Strategy

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_RECOUNT_SECONDS = 2
_FETCH_SECONDS = 60
# A strategy of this size goes to the cluster once. A smaller one goes with each job, which leaves
# Dask free to choose any idle worker.
_LARGE_BYTES = 2**20
_LARGE_KEPT = 256  # The latest used. A contest would otherwise keep every version there for good.


class ClusterLost(HostError):
    """The connection to the scheduler is of no more use."""


@dataclass(frozen=True)
class _SentJob:
    """Dask keeps a task for as long as its `remote` future is held."""

    job: Job
    progress: JobProgress
    remote: Any
    local: Future[list[Result]] = field(default_factory=Future)


class Cluster:
    """Plays a job on each of its workers' `threads`, or on `most` of them.

    With a `sandbox`, a worker plays only if its own has every package that this one has here.
    """

    def __init__(
        self,
        address: str,
        most: int | None = None,
        *,
        sandbox: Sandbox | None = None,
        needs_worker: bool = True,
    ) -> None:
        self._address, self._most = address, most
        self._offer = pickle.dumps(sandbox and (sandbox, cluster_task.package_names(sandbox)))
        self._client = _connect(address)
        self._name = f"arena-{secrets.token_hex(8)}"
        self._release = cluster_task.release()
        self._submitted = 0
        self._large: dict[str, Any] = {}
        self._under_way: dict[str, _SentJob] = {}
        self._environments: dict[tuple[str, int], Mapping[str, str]] = {}
        self._over = threading.Event()
        try:
            if needs_worker:
                self._await_worker()
            self._check_workers()
            self.threads = self._count_threads()
            self._client.subscribe_topic(self._name, self._hear)
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._keep_count, daemon=True).start()

    @property
    def count(self) -> int:
        # With no worker left, one job waits on the scheduler for the next to join.
        return max(1, min(self.threads, self._most or self.threads))

    @property
    def lost(self) -> bool:
        return self._over.is_set()

    def submit(self, job: Job, progress: JobProgress) -> Future[list[Result]]:
        self._submitted += 1
        key = f"{self._name}-{self._submitted}"
        bare = replace(job, learner=_bare(job.learner), adversary=_bare(job.adversary))
        # As bytes, so that a worker compares releases before it unpickles anything of ours.
        arguments = self._release, self._name, self._offer, pickle.dumps(bare)
        try:
            files = self._files(job.learner), self._files(job.adversary)
            remote = self._client.submit(cluster_task.play, *arguments, *files, key=key)
        except Exception as error:
            raise self._lost() from error
        self._under_way[key] = task = _SentJob(job, progress, remote)
        if self._over.is_set():
            raise self._lost()
        remote.add_done_callback(self._settle)
        return task.local

    def environment(self, job: Job) -> Mapping[str, str]:
        """The environment of the worker that played `job`. It can be asked for only once."""
        return self._environments.pop((job.pairing.id, job.replicates[0]))

    def close(self) -> None:
        self._give_up()
        # The scheduler cancels the tasks of a client that has gone, however it went.
        self._client.close()

    def _await_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise HostError(no_workers(self._address)) from None

    def _check_workers(self) -> None:
        try:
            releases = self._client.run(cluster_task.release)
        except (ImportError, AttributeError) as error:
            raise HostError(f"a worker lacks this release of bandit-arena: {error}") from None
        for worker, release in releases.items():
            cluster_task.check_release(worker, release, self._release)

    def _count_threads(self) -> int:
        return sum(self._client.nthreads(callback_timeout=_FETCH_SECONDS).values())

    def _keep_count(self) -> None:
        """Follow workers as they come and go, and notice a lost scheduler: its tasks never end."""
        with suppress(Exception):
            while not self._over.wait(_RECOUNT_SECONDS):
                self.threads = self._count_threads()
        self._give_up()

    def _give_up(self) -> None:
        self._over.set()
        for key in list(self._under_way):
            if task := self._under_way.pop(key, None):
                task.local.set_exception(self._lost())

    def _files(self, strategy: Strategy) -> Any:
        if strategy.id in self._large:
            self._large[strategy.id] = sent = self._large.pop(strategy.id)
            return sent
        packed = pickle.dumps(strategy.files)
        if len(packed) < _LARGE_BYTES:
            return packed
        # A task and not scattered data, so that it outlives the workers that hold it.
        key = f"{self._name}-files-{self._submitted}-{strategy.id}"
        if len(self._large) == _LARGE_KEPT:
            del self._large[next(iter(self._large))]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._large[strategy.id] = self._client.submit(bytes, packed, key=key)
        return self._large[strategy.id]

    def _settle(self, remote: Any) -> None:
        from distributed import KilledWorker

        if not (task := self._under_way.pop(remote.key, None)):
            return
        try:
            results, environment = pickle.loads(remote.result(_FETCH_SECONDS))
        except KilledWorker as error:
            task.local.set_exception(BrokenExecutor(str(error)))
        except BaseException as error:
            task.local.set_exception(error if remote.status == "error" else self._lost())
        else:
            self._environments[task.job.pairing.id, task.job.replicates[0]] = environment
            task.local.set_result(results)

    def _hear(self, event: tuple[float, Any]) -> None:
        _, (key, rounds) = event
        if task := self._under_way.get(key):
            task.progress(rounds)

    def _lost(self) -> ClusterLost:
        way_out = "run again to play what is missing"
        return ClusterLost(f"lost the cluster at {self._address}; {way_out}")


def no_workers(address: str) -> str:
    return f"the cluster has no workers; start one with `dask worker {address}`"


def check_address(address: str) -> None:
    """Refuse an address at which no scheduler could ever answer."""
    try:
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("a cluster needs the extra bandit-arena[cluster]") from None
    way_out = "give its scheduler's, such as tcp://10.0.0.1:8786"
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError(f"the cluster's address is empty; {way_out}")
    if address.startswith("inproc://"):  # A cluster of threads in this process, which has no port.
        return
    with suppress(ValueError):
        host, port = get_address_host_port(address.strip())
        if host and 0 < port < 2**16:
            return
    raise InputError(f'"{address}" is no address of a cluster; {way_out}')


def _connect(address: str) -> Any:
    check_address(address)
    from distributed import Client

    try:
        return Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        raise HostError(f"no Dask scheduler answers at {address}") from None


def _bare(strategy: Strategy) -> Strategy:
    """Without its files, which travel apart, and its class, of which the files hold a copy."""
    return replace(strategy, files={}, factory=None)
