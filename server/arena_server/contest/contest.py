"""A contest at work, as its gRPC service and its web pages see it."""

import asyncio
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import structlog

from arena_proto.rules import Rules, Seat
from arena_server.config.contest import LimitsSection
from arena_server.config.sandbox import SandboxKind, SandboxSection
from arena_server.contest import entrants, submissions
from arena_server.contest.intake import Intake
from arena_server.contest.ladder import Backlog, Ladder
from arena_server.contest.leaderboard import Leaderboard, PublicEntry, Snapshot
from arena_server.contest.submissions import Submission
from arena_server.contest.terms import SEATS, Terms
from arena_server.model.refusals import NotNow
from arena_server.sandbox import Sandbox
from arena_server.seating.drivers import OverGrpc
from arena_server.store import Store

log = structlog.get_logger()

_LEADERBOARD_SECONDS = 0.25
_LEADERBOARD_SHARE = 0.1
"""Of one core, for standings, however large the contest."""


@dataclass(frozen=True, kw_only=True)
class About:
    """The public part of the terms. `practice` names the house's opponents in each seat.

    Where no sandbox works, `sandbox` is None and `refusal` is what a submission is told.
    """

    name: str
    rules: Rules
    replicates: int
    final_replicates: int
    pairings: Literal["all", "house"]
    deadline: datetime | None
    key_hash: str
    practice: Mapping[Seat, Sequence[str]]
    limits: LimitsSection
    sandbox: SandboxKind | None
    sandbox_limits: SandboxSection
    packages: Mapping[str, str]
    refusal: str | None


@dataclass(frozen=True)
class Status:
    """What only an entrant sees: their versions, oldest first, and how many more may follow."""

    entrant: str
    submissions: Sequence[Submission]
    submissions_left: int


class Contest:
    """Safe to call from any thread. What is not a property may wait for the store."""

    def __init__(
        self, store: Store, terms: Terms, sandbox: Sandbox | None, refusal: str | None, workers: int
    ) -> None:
        self.store, self.terms, self.workers = store, terms, workers
        self.about = About(
            name=terms.name,
            rules=terms.rules,
            replicates=terms.replicates,
            final_replicates=terms.final_replicates,
            pairings=terms.pairings,
            deadline=terms.deadline,
            key_hash=terms.key_hash,
            practice={seat: [entry.label for entry in terms.practice[seat]] for seat in SEATS},
            limits=terms.limits,
            sandbox=sandbox.kind if sandbox else None,
            sandbox_limits=terms.sandbox.model_copy(update={"python": None}),
            packages=sandbox.packages() if sandbox else {},
            refusal=refusal,
        )
        driver = OverGrpc(sandbox, terms.limits.clock) if sandbox else None
        self._intake = Intake(store, terms, driver) if driver else None
        # An upload can wait long for its turn, and must not take a thread that other calls need.
        self._upload_threads = ThreadPoolExecutor(terms.limits.streams)
        arriving = self._intake.busy if self._intake else None
        self._ladder = Ladder(store, terms, sandbox, workers, arriving)
        self._snapshot = Snapshot.of(store, self._ladder.revision)

    @property
    def leaderboard(self) -> Leaderboard:
        """The standings, which follow the store within moments."""
        return self._snapshot.leaderboard

    @property
    def backlog(self) -> Backlog:
        return self._ladder.backlog

    @property
    def keys(self) -> dict[str, str]:
        """The keys of the `ladder` and the `final`, once the contest is closed."""
        closed = self.leaderboard.phase == "closed"
        return {"ladder": self.terms.key, "final": self.terms.final_key} if closed else {}

    def entry(self, seat: Seat, label: str) -> PublicEntry:
        return self._snapshot.entry(seat, label)

    def identify(self, token: str) -> str:
        """The name of the token's entrant, which the calls below take on trust."""
        return entrants.identify(self.store, token)

    def submit(
        self,
        entrant: str,
        file_name: str,
        content: bytes,
        seat: Seat | None = None,
        main: str | None = None,
    ) -> Submission:
        """Keep a `.py` or `.zip` file as a new version, whose trial is then pending.

        With no `seat`, this waits for the bot to be loaded in the sandbox.
        """
        if self._intake is None:
            raise NotNow(self.about.refusal)
        kept = self._intake.submit(entrant, file_name, content, seat, main)
        log.info("submitted", entrant=entrant, seat=kept.seat, version=kept.version)
        return kept

    async def receive(
        self, entrant: str, file_name: str, content: bytes, seat: Seat | None, main: str | None
    ) -> Submission:
        """`submit`, for a caller on an event loop."""
        sent = self._upload_threads.submit(self.submit, entrant, file_name, content, seat, main)
        return await asyncio.wrap_future(sent)

    def submission(self, entrant: str, seat: Seat, version: int) -> tuple[Submission, str]:
        """One of an entrant's versions, and the log of its trial."""
        return submissions.find(self.store, entrant, seat, version)

    def status(self, entrant: str) -> Status:
        own = submissions.listed(self.store, entrant=entrant)
        made = len(submissions.counted(own, datetime.now(UTC)))
        return Status(entrant, own, max(self.terms.limits.submissions_per_day - made, 0))

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Play trials and matches, and keep the leaderboard current, until the block ends."""
        stop = threading.Event()
        work = self._ladder.run, self._follow
        threads = [threading.Thread(target=each, args=[stop]) for each in work]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def stop_loading(self) -> None:
        """End the processes that load uploads, before the store is given up."""
        if self._intake:
            self._intake.close()
        self._upload_threads.shutdown()

    def _follow(self, stop: threading.Event) -> None:
        pause = _LEADERBOARD_SECONDS
        while not stop.wait(pause):
            began, revision = time.thread_time(), self._ladder.revision
            if revision != self.leaderboard.revision:
                try:
                    self._snapshot = Snapshot.of(self.store, revision)
                except Exception:
                    log.exception("standings not computed")
            pause = max(_LEADERBOARD_SECONDS, (time.thread_time() - began) / _LEADERBOARD_SHARE)
