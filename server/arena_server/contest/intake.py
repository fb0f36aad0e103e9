"""Taking uploads in: each entrant's in the order of arrival, with a bound on loading them."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from arena_proto.errors import HostError, InputError
from arena_proto.rules import Seat
from arena_server.config.contest import LimitsSection
from arena_server.config.languages import Language
from arena_server.contest import submissions
from arena_server.contest.phases import phase_of
from arena_server.contest.seat_finding import SeatFinding
from arena_server.contest.submissions import DAY, Submission
from arena_server.contest.terms import Terms
from arena_server.contest.uploads import read_upload
from arena_server.model.refusals import OverLimit
from arena_server.scheduling.job import JobProgress
from arena_server.scheduling.workers import Pool, Task
from arena_server.seating.drivers import Driver
from arena_server.store import Store
from arena_server.strategies import Strategy

T = TypeVar("T")

LOADS_AT_ONCE = 2
WAITING_PER_ENTRANT = 4
"""A caller who hangs up leaves an upload waiting, so the limits on open calls do not bound this."""


@dataclass(frozen=True)
class _Reading:
    name: str
    content: bytes
    seat: Seat | None
    main: str | None
    limits: LimitsSection
    languages: Mapping[str, Language]

    def run(self, progress: JobProgress) -> list[Strategy]:
        return read_upload(
            self.name, self.content, self.seat, self.main, self.limits, self.languages
        )


class Intake:
    """Safe to call from any thread. `driver` loads bots, in workers started when needed."""

    def __init__(self, store: Store, terms: Terms, driver: Driver) -> None:
        self._store, self._terms, self._driver = store, terms, driver
        self._lock = threading.Condition()
        self._waiting: dict[str, list[object]] = {}  # Each entrant's uploads, oldest first.
        self._refused: dict[str, list[datetime]] = {}  # When each entrant's loads came to nothing.
        self._loads, self._readings = threading.Semaphore(LOADS_AT_ONCE), threading.Semaphore()
        self._pool: Pool | None = Pool(LOADS_AT_ONCE + 1)

    def busy(self) -> bool:
        """Whether an upload has arrived that is not yet kept or refused. The final waits for it."""
        with self._lock:
            return any(self._waiting.values())

    def submit(
        self, entrant: str, file_name: str, content: bytes, seat: Seat | None, main: str | None
    ) -> Submission:
        store, terms = self._store, self._terms
        with self._in_turn(entrant) as (now, was_open):
            upload = _Reading(file_name, content, seat, main, terms.limits, terms.languages)
            # To find a zip's main file takes Python's parser, which stalls every other thread.
            aside = not main and file_name.lower().endswith(".zip")
            bots = self._run(upload, self._readings) if aside else upload.run(_ignore)
            if seat is None:
                if known := submissions.admit(store, terms, entrant, bots, now, was_open):
                    return known
                seat = self._find_seat(entrant, bots, now)
            [bot] = (bot for bot in bots if bot.seat == seat)
            return submissions.add(store, terms, entrant, bot, now, was_open)

    def close(self) -> None:
        """End the loading at once. The uploads that wait for it get a `HostError`."""
        with self._lock:
            pool, self._pool = self._pool, None
        if pool:
            pool.close()

    @contextmanager
    def _in_turn(self, entrant: str) -> Iterator[tuple[datetime, bool]]:
        """Wait for the entrant's earlier uploads. Gives the time of arrival, and if it was open."""
        place = object()
        with self._lock:
            if len(waiting := self._waiting.setdefault(entrant, [])) >= WAITING_PER_ENTRANT:
                raise OverLimit(f"you have {WAITING_PER_ENTRANT} uploads waiting to be loaded")
            waiting.append(place)
            now = datetime.now(UTC)
        try:
            # Read only now that the final would wait for this upload.
            was_open = phase_of(self._store) == "open"
            with self._lock:
                self._lock.wait_for(lambda: waiting[0] is place)
            yield now, was_open
        finally:
            with self._lock:
                waiting.remove(place)
                self._lock.notify_all()

    def _find_seat(self, entrant: str, bots: Sequence[Strategy], now: datetime) -> Seat:
        """A load that finds no seat costs no submission, so those have a limit of their own."""
        refused = [moment for moment in self._refused.get(entrant, []) if now - moment < DAY]
        if len(refused) >= self._terms.limits.submissions_per_day:
            raise OverLimit(
                f"no seat was found for {len(refused)} of your uploads in 24 hours, which is the "
                "limit; name the seat (--seat)"
            )
        try:
            return self._run(SeatFinding(bots, self._driver), self._loads)
        except InputError:
            self._refused[entrant] = [*refused, now]
            raise

    def _run(self, task: Task[T], slots: threading.Semaphore) -> T:
        """Run `task` in a worker, once one of `slots` is free."""
        try:
            with slots:
                with self._lock:
                    if self._pool is None:
                        raise HostError("the server is stopping")
                    running = self._pool.submit(task, _ignore)
                return running.result()
        except (HostError, OSError, BrokenExecutor, CancelledError) as error:
            raise HostError(
                "the host could not examine your upload; send it again, or name its seat and its "
                f"main file (--seat, --main). The cause: {error}"
            ) from None


def _ignore(rounds: int) -> None:
    """These tasks play no rounds, so they have no progress to report."""
