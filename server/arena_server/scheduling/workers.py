"""Where jobs run: in this process, or in a pool of others."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from multiprocessing import Pipe
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from arena_server.processes.room import share_among

if TYPE_CHECKING:  # A new worker imports this file first, and the rest in `_begin`.
    from arena_server.scheduling.job import JobProgress

T = TypeVar("T", covariant=True)


class Task(Protocol[T]):
    """A job, or other work that a `Pool` can run."""

    def run(self, progress: JobProgress) -> T: ...


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many jobs can run at once."""

    def submit(self, job: Any, progress: JobProgress) -> Future[Any]:
        """Start `job`. If its worker dies, the future raises a `BrokenExecutor`."""

    def close(self) -> None:
        """Stop at once, leaving no process behind."""


class ThisProcess:
    count = 1

    def submit(self, job: Task[T], progress: JobProgress) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(job.run(progress))
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        pass


class Pool:
    """Worker processes, each with an executor of its own so that one's death spares the rest."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._workers: list[_Worker] = []

    def submit(self, job: Task[T], progress: JobProgress) -> Future[T]:
        self._end([worker for worker in self._workers if worker.died_at_work])
        for worker in [worker for worker in self._workers if worker.idle]:
            try:
                return worker.submit(job, progress)
            except RuntimeError:  # It has died since its last job.
                self._end([worker])
        self._workers.append(_Worker(self.count))
        return self._workers[-1].submit(job, progress)

    def close(self) -> None:
        self._end(list(self._workers))

    def _end(self, workers: list[_Worker]) -> None:
        """Stop `workers` if they still run, and free their pipes and threads."""
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            self._workers.remove(worker)
            worker.join()


class _Worker:
    """A process. It exits when its `_lifeline` pipe closes, as when the coordinator dies."""

    def __init__(self, among: int) -> None:
        import loky  # Unlike multiprocessing, it does not run the user's script again.

        worker_end, self._lifeline = Pipe(duplex=False)
        reports, reporter = Pipe(duplex=False)
        self._ends = worker_end, reporter
        self._executor = loky.ProcessPoolExecutor(
            1, initializer=_begin, initargs=(*self._ends, among)
        )
        self._future: Future[Any] | None = None
        threading.Thread(target=self._relay, args=(reports,), daemon=True).start()

    @property
    def idle(self) -> bool:
        return self._future is None or self._future.done()

    @property
    def died_at_work(self) -> bool:
        last = self._future
        return last is not None and last.done() and isinstance(last.exception(), BrokenExecutor)

    def submit(self, job: Task[T], progress: JobProgress) -> Future[T]:
        self._progress = progress
        future: Future[T] = self._executor.submit(_run, job)
        self._future = future
        return future

    def dismiss(self) -> None:
        self._lifeline.close()

    def join(self) -> None:
        self._executor.shutdown()
        for end in self._ends:
            end.close()

    def _relay(self, reports: Any) -> None:
        with reports, suppress(EOFError, OSError):
            while True:
                rounds = reports.recv()
                self._progress(rounds)


_reporter: list[Any] = []


def _begin(lifeline: Any, reporter: Any, among: int) -> None:
    def exit_with_coordinator() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle.
    threading.Thread(target=exit_with_coordinator, daemon=True).start()
    _reporter.append(reporter)
    share_among(among)
    # Modules are never garbage, yet the collector would go through them again and again.
    gc.disable()
    importlib.import_module("arena_server.scheduling.job")
    gc.freeze()
    gc.enable()


def _run(job: Task[T]) -> T:
    return job.run(_reporter[0].send)
