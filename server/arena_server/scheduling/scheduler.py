"""Giving jobs to free workers, and trying a job again if it fails."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from arena_proto.errors import HostError
from arena_server.model.results import Result
from arena_server.referee.sizes import SharedStreamFault
from arena_server.scheduling.job import Job
from arena_server.scheduling.planner import WORTH_A_WORKER
from arena_server.scheduling.workers import Pool, ThisProcess, Workers
from arena_server.seating.drivers import InProcess

Progress: TypeAlias = Callable[[int, int], None]
"""Told the rounds played and the rounds to play, over every match of a run."""

TRIES = 3


class NoWorker(HostError):
    """A job was not even begun."""


class Work(Protocol):
    """A job, or a contest's trial."""

    @property
    def rounds(self) -> int: ...

    @property
    def name(self) -> str: ...


W = TypeVar("W", bound=Work)


@dataclass
class _Attempt(Generic[W]):
    job: W
    number: int = 1
    rounds: int = 0


def _raise(job: Work, error: Exception) -> None:
    raise error


class Scheduler(Generic[W]):
    def __init__(
        self,
        workers: Workers,
        progress: Progress | None = None,
        total: int = 0,
        failed: Callable[[W, Exception], None] = _raise,
    ) -> None:
        """`progress` is told how many of `total` rounds have been played, from any thread.

        `failed` is told of a job that is given up, and by default ends the run with its error.
        """
        self._workers, self._failed = workers, failed
        self._progress, self._total = progress or (lambda *_: None), total
        self._again: deque[_Attempt[W]] = deque()
        self._running: dict[Future[Any], _Attempt[W]] = {}
        self._finished = 0

    def run(self, jobs: Iterable[W]) -> Iterator[tuple[W, Any]]:
        """Each job with its results, as it ends."""
        fresh = iter(jobs)
        while self.fill(fresh):
            yield from self.ended(timeout=1)  # On Windows, Ctrl-C interrupts no wait.

    def fill(self, jobs: Iterator[W]) -> bool:
        """Take a job for each worker that is free, and say whether any is at work."""
        while len(self._running) < self._workers.count:
            attempt = self._again.popleft() if self._again else next(map(_Attempt, jobs), None)
            if attempt is None:
                break
            try:
                self._start(attempt)
            except Exception as error:
                self._failed(attempt.job, NoWorker(f"cannot start {attempt.job.name}: {error}"))
                break
        return bool(self._running)

    def ended(self, timeout: float | None = None) -> Iterator[tuple[W, Any]]:
        """The jobs that have ended, after waiting up to `timeout` seconds for one."""
        for future in wait(self._running, timeout, return_when=FIRST_COMPLETED).done:
            attempt = self._running.pop(future)
            try:
                results = self._collect(attempt, future)
            except Exception as error:
                self._failed(attempt.job, error)
                continue
            if results:
                self._finished += attempt.job.rounds
                self._progress(self._finished + self._under_way(), self._total)
                yield attempt.job, results

    def _start(self, attempt: _Attempt[W]) -> None:
        def progress(rounds: int) -> None:
            attempt.rounds = rounds
            self._progress(self._finished + self._under_way(besides=attempt) + rounds, self._total)

        self._running[self._workers.submit(attempt.job, progress)] = attempt

    def _under_way(self, besides: _Attempt[W] | None = None) -> int:
        return sum(a.rounds for a in list(self._running.values()) if a is not besides)

    def _collect(self, attempt: _Attempt[W], future: Future[Any]) -> Any:
        job = attempt.job
        try:
            return future.result()
        except SharedStreamFault as fault:
            assert isinstance(job, Job)
            self._again += map(_Attempt, job.divided(-(-len(job.replicates) // fault.fit)))
        except (BrokenExecutor, HostError, OSError) as error:
            if attempt.number == TRIES:
                if not isinstance(error, BrokenExecutor):
                    raise
                raise HostError(f"a worker died {TRIES} times while playing {job.name}") from error
            self._again.append(_Attempt(job, attempt.number + 1))
        return None


def play_jobs(
    jobs: Sequence[Job], workers: int, progress: Progress | None = None
) -> Generator[tuple[Job, list[Result]], None, None]:
    """Play `jobs` on this machine."""
    total = sum(job.rounds for job in jobs)
    slight = total < WORTH_A_WORKER / 10 and all(isinstance(j.driver, InProcess) for j in jobs)
    alone = workers == 1 or len(jobs) == 1 or slight
    with closing(ThisProcess() if alone else Pool(workers)) as pool:
        yield from Scheduler[Job](pool, progress, total).run(jobs)
