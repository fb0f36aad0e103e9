"""Playing a contest: its trials, its ladder and its final.

All that matters is in the store. What is held here is worked out from it again after any change,
so a restart needs no recovery of its own.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import structlog

from arena_proto.errors import HostError, InputError
from arena_server.contest import submissions
from arena_server.contest.pairings import pairings, update_pairings
from arena_server.contest.phases import Phase, note_stall, read_phase
from arena_server.contest.postponed import Postponed
from arena_server.contest.queue import Owner, Queue, work
from arena_server.contest.terms import SEATS, Terms
from arena_server.contest.trials import Trials
from arena_server.model.pairings import Pairing
from arena_server.model.results import Result
from arena_server.people import decisions
from arena_server.people.entrants import last_extension
from arena_server.sandbox import Sandbox
from arena_server.scheduling.job import Job
from arena_server.scheduling.planner import Planner
from arena_server.scheduling.scheduler import Scheduler
from arena_server.scheduling.waiting_cluster import WaitingCluster
from arena_server.scheduling.workers import Pool
from arena_server.store import Store
from arena_server.store.store import write_settings

log = structlog.get_logger()

_TICK_SECONDS = 0.2
_STALL_SECONDS = 2.0
_LOG_SECONDS = 60.0
_TIMED_JOBS = 200


@dataclass(frozen=True, kw_only=True)
class Backlog:
    """The matches of the present standings, `played` and `left`.

    `seconds_left`, and the `final_seconds` that a final among the same field would take, are None
    until a match has been timed. `places` and `waiting` give each entrant's place in the queue
    and matches in it. `stalled` is true while the host is failing at some match or trial, and
    `awaiting_cluster` too if that is for want of a cluster's scheduler or workers.
    """

    played: int = 0
    left: int = 0
    seconds_left: float | None = None
    final_seconds: float | None = None
    places: Mapping[Owner, int] = field(default_factory=dict)
    waiting: Mapping[Owner, int] = field(default_factory=dict)
    stalled: bool = False
    awaiting_cluster: bool = False


class Ladder:
    """`run` is for one thread. Others may read `backlog`, and `revision`, which counts changes.

    `arriving` tells whether an upload is on its way into the store. The final waits for it.
    With a `cluster`, which `run` starts and closes, only the trials are played on this machine.
    """

    def __init__(
        self,
        store: Store,
        terms: Terms,
        sandbox: Sandbox | None,
        workers: int,
        arriving: Callable[[], bool] | None = None,
        cluster: WaitingCluster | None = None,
    ) -> None:
        self._arriving = arriving or (lambda: False)
        self._store, self._terms, self._sandbox = store, terms, sandbox
        self._planner = Planner(terms.driver(sandbox), terms.lanes, store.strategy)
        # Trials have workers of their own, so that a verdict never waits for a long match.
        self._pools = cluster or Pool(workers), Pool(max(2, workers // 2))
        self._cluster = cluster
        self._scheduler = Scheduler[Job](self._pools[0], failed=self._postpone)
        self._trials = Trials(store, terms, sandbox, self._pools[1]) if sandbox else None
        self._queue = Queue(self._planner)
        self._queued_phase: Phase | None = None  # The phase whose matches are in the queue.
        self._stale = True  # Whether the queue must be filled again.
        self._left: set[tuple[str, int]] = set()  # Matches are named by pairing and replicate.
        self._taken: dict[tuple[str, int], float] = {}  # When each was started.
        self._postponed = Postponed[Job]()
        self._stall: str | None = None
        self._cluster_stall: str | None = None
        self._timed: deque[tuple[float, int]] = deque(maxlen=_TIMED_JOBS)  # Seconds, and work.
        self._matches = self._final_work = self._changes = 0
        self._logged = time.monotonic()
        self.backlog, self.revision = Backlog(), 0

    def run(self, stop: threading.Event) -> None:
        """Play until the contest is closed, or `stop` is set."""
        if self._cluster:
            self._cluster.start(self._sandbox)
        try:
            while not stop.is_set() and self._queued_phase != "closed":
                try:
                    self._step(stop)
                except Exception as error:
                    log.error("ladder stalled", **_describe(error))
                    self._stale = True  # The step may have taken a match from the queue.
                    self._publish(stall=str(error))
                    stop.wait(_STALL_SECONDS)
        finally:
            for pool in self._pools:
                pool.close()

    def _step(self, stop: threading.Event) -> None:
        if self._trials and self._trials.step():
            self._stale = True
        for job in self._postponed.take_due():
            self._release(job)
            self._stale = True
        if (phase := self._phase()) != self._queued_phase or self._stale:
            self._plan(phase)
        busy = self._scheduler.fill(self._jobs())
        self._follow_cluster()
        self._publish(self._find_stall())
        if not busy:
            stop.wait(_TICK_SECONDS)
        for job, results in self._scheduler.ended(_TICK_SECONDS * busy):
            self._keep(job, results)

    def _follow_cluster(self) -> None:
        why = self._cluster.stall if self._cluster and self._queued_phase != "closed" else None
        if why:  # The wait says nothing of how long a match takes.
            self._taken = dict.fromkeys(self._taken, time.monotonic())
        if why and why != self._cluster_stall:
            log.error("waiting for the cluster", why=why)
        elif self._cluster_stall and not why:
            log.info("cluster is back")
        self._cluster_stall = why

    def _find_stall(self) -> str | None:
        if self._cluster_stall:
            return f"it is waiting for its cluster ({self._cluster_stall})"
        for job, why in self._postponed.why.items():
            if self._left.intersection(_matches(job)):
                return f"{job.name}: {why}"
        if self._trials:
            return self._trials.stall
        unplayable = self._left and not (self._queue or self._taken)
        if unplayable or submissions.awaiting_trial(self._store):
            return "it started with no working sandbox, and its log says why"
        return None

    def _phase(self) -> Phase:
        """The contest's phase, after moving it on if that is due."""
        store, deadline = self._store, self._terms.deadline
        with store.database.reading() as db:
            phase, changes, extended = read_phase(db), decisions.changes(db), last_extension(db)
        if changes != self._changes:
            self._changes, self._stale = changes, True
        following: Phase
        if phase == "open" and deadline and datetime.now(UTC) >= deadline:
            following = "closing"
        elif phase == "closing" and not (
            extended or self._arriving() or submissions.awaiting_trial(store)
        ):
            following = "final"
        elif phase == "final" == self._queued_phase and not (self._stale or self._left):
            following = "closed"
        else:
            return phase
        with store.database.writing() as db:
            if (read_phase(db), decisions.changes(db)) != (phase, changes):
                return phase  # The host has just decided something, which the next step will see.
            write_settings(db, {"phase": following})
            if following == "closing":
                decisions.record(db, "close", "the deadline")
            update_pairings(db, self._terms)
        log.info("phase begun", phase=following)
        return following

    def _plan(self, phase: Phase) -> None:
        terms = self._terms
        with self._store.database.writing() as db:
            planned, standing = update_pairings(db, terms), submissions.read_standing(db)
        missing = self._store.missing(planned, retry_faults=False)
        self._left = {(id, replicate) for id in missing for replicate in missing[id]}
        self._matches = len(missing) * planned[0].replicates
        final = {
            (p.learner.strategy, p.adversary.strategy): work(p, p.replicates)
            for p in pairings(terms, standing, "final")
        }
        self._final_work = sum(final.values())
        free = {id: [r for r in missing[id] if (id, r) not in self._taken] for id in missing}
        playable = [p for p in planned if self._sandbox or not _is_confined(p)]
        self._queue.fill(playable, free)
        self._queued_phase, self._stale = phase, False
        self.revision += 1

    def _jobs(self) -> Iterator[Job]:
        while stream := self._queue.take():
            job = self._planner.job(stream)
            self._taken |= dict.fromkeys(_matches(job), time.monotonic())
            yield job

    def _keep(self, job: Job, results: Sequence[Result]) -> None:
        try:
            played_in = self._cluster.environment(job) if self._cluster else None
            self._store.add(job.pairing, results, played_in)
        except Exception as error:
            self._postpone(job, error)
            return
        took = time.monotonic() - self._taken[_matches(job)[0]]
        self._timed.append((took, work(job.pairing, len(job.replicates))))
        self._left.difference_update(_matches(job))
        self._release(job)
        self.revision += 1
        faults = sorted({fault.seat for result in results for fault in result.faults})
        log.info("played", **_name(job), faults=faults)
        # It counts as any fault does, but it changes entrants' scores and is the host's to mend.
        entries = zip(SEATS, (job.pairing.learner, job.pairing.adversary), strict=True)
        if house := [seat for seat, entry in entries if seat in faults and not entry.entrant]:
            log.error("house at fault", **_name(job), seats=house)

    def _postpone(self, job: Job, error: Exception) -> None:
        """The host's failure is charged to no bot, and holds up no other match."""
        log.error("match not played", **_name(job), **_describe(error))
        self._postponed.add(job, str(error))

    def _release(self, job: Job) -> None:
        for match in _matches(job):
            del self._taken[match]

    def _publish(self, stall: str | None) -> None:
        if stall != self._stall:
            with suppress(HostError, InputError):  # The store itself may be what fails.
                note_stall(self._store, stall)
                self._stall = stall
        workers = self._pools[0].count
        seconds, done = (sum(timed[column] for timed in self._timed) for column in (0, 1))
        pace = seconds / done / workers if done and workers else None
        left = self._queue.work + len(self._taken)
        self.backlog = backlog = Backlog(
            played=self._matches - len(self._left),
            left=len(self._left),
            seconds_left=pace and pace * left,
            final_seconds=pace and pace * self._final_work,
            places=self._queue.places(),
            waiting=+self._queue.matches,
            stalled=stall is not None,
            awaiting_cluster=self._cluster_stall is not None,
        )
        if backlog.left and pace and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            hours = {"hours_left": pace * left, "final_hours": pace * self._final_work}
            projected = {name: round(seconds / 3600, 2) for name, seconds in hours.items()}
            log.info("progress", played=backlog.played, left=backlog.left, **projected)


def _is_confined(pairing: Pairing) -> bool:
    return bool(pairing.learner.entrant or pairing.adversary.entrant)


def _matches(job: Job) -> list[tuple[str, int]]:
    return [(job.pairing.id, replicate) for replicate in job.replicates]


def _name(job: Job) -> dict[str, object]:
    pairing = job.pairing
    labels = {"learner": pairing.learner.label, "adversary": pairing.adversary.label}
    return labels | {"match": pairing.match_id(job.replicates[0]), "lanes": len(job.replicates)}


def _describe(error: Exception) -> dict[str, object]:
    """A `HostError` says all there is to say. Anything else needs its traceback."""
    return {"error": str(error)} | ({} if isinstance(error, HostError) else {"exc_info": error})
