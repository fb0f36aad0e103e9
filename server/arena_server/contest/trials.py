"""Each submission's trial: a brief `arena check` in the sandbox, on seeds of its own."""

import tempfile
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import structlog

from arena_proto.errors import InputError
from arena_proto.needs import Settings
from arena_proto.rules import Seat
from arena_server.check import check
from arena_server.contest import submissions
from arena_server.contest.submissions import Submission, TrialState
from arena_server.contest.terms import Terms
from arena_server.model.escaping import printable
from arena_server.processes.reaper import reaped
from arena_server.sandbox import Sandbox
from arena_server.scheduling.scheduler import TRIES
from arena_server.scheduling.workers import JobProgress, Pool
from arena_server.seating.clock import Clock
from arena_server.seating.drivers import OverGrpc
from arena_server.store import Store
from arena_server.strategies import Strategy

log = structlog.get_logger()

OUTPUT_LENGTH = 2**16

_REST_SECONDS = 10.0
_UNPLAYED = (
    "The host could not play this trial, which is not your bot's fault. Submit it again, "
    "or else it is tried again at the close."
)


@dataclass(frozen=True)
class TrialJob:
    strategy: Strategy
    settings: Settings
    sandbox: Sandbox
    clock: Clock

    def run(self, progress: JobProgress) -> tuple[TrialState, str]:
        """The outcome, and the log that the bot's author gets."""
        with tempfile.TemporaryDirectory(prefix="arena-") as folder, reaped(folder):
            (output := Path(folder, "output")).touch()
            driver = OverGrpc(self.sandbox.logging_to(output), self.clock)
            try:
                verdict = check(self.strategy, self.settings, driver, brief=True)
                passed, text = verdict.passed, verdict.text()
            except InputError as error:
                passed, text = False, f"The {self.strategy.seat} cannot play: {error}"
            if printed := output.read_text(encoding="utf-8"):
                text += f"\n\nWhat it printed:\n{_shortened(printed)}"
        lines = map(printable, text.expandtabs().splitlines())
        return "passed" if passed else "failed", "\n".join(lines)


class Trials:
    """Plays trials, oldest first and one at a time for each entrant.

    `stall` says why the host fails at one that the final is waiting for, if it does.
    """

    def __init__(self, store: Store, terms: Terms, sandbox: Sandbox, pool: Pool) -> None:
        self._store, self._sandbox, self._pool = store, sandbox, pool
        self._settings, self._clock = Settings(**terms.rules.to_dict()), terms.limits.clock
        self._running: dict[Submission, Future[tuple[TrialState, str]]] = {}
        self._failures: Counter[Submission] = Counter()
        self._resting: dict[tuple[str, Seat, int], tuple[float, str]] = {}  # Until when, and why.
        self.stall: str | None = None

    def start(self) -> None:
        self.stall = None
        for submission in submissions.awaiting_trial(self._store):
            busy = [each.entrant for each in self._running]
            until, why = self._resting.get(submission.id, (0.0, ""))
            if time.monotonic() < until:
                self.stall = f"the trial of {submission.entrant}'s {submission.seat} fails: {why}"
            elif len(busy) < self._pool.count and submission.entrant not in busy:
                strategy = self._store.strategy(submission.strategy)
                job = TrialJob(strategy, self._settings, self._sandbox, self._clock)
                self._running[submission] = self._pool.submit(job, lambda _: None)

    def collect(self) -> bool:
        """Record a trial that has ended, if there is one, and say whether it passed."""
        for submission, future in self._running.items():
            if future.done():
                passed = self._record(submission, future)
                del self._running[submission]
                return passed
        return False

    def _record(self, submission: Submission, future: Future[tuple[TrialState, str]]) -> bool:
        who = dict(zip(("entrant", "seat", "version"), submission.id, strict=True))
        trial: TrialState
        if error := future.exception():
            log.error("trial not played", **who, error=str(error))
            self._failures[submission] += 1
            if self._failures[submission] < TRIES:
                return False
            trial, text = "unplayed", _UNPLAYED
            if submission.trial == "unplayed":
                self._resting[submission.id] = time.monotonic() + _REST_SECONDS, str(error)
        else:
            trial, text = future.result()
        submissions.judge(self._store, submission, trial, text)
        log.info("trial ended", **who, trial=trial)
        return trial == "passed"


def _shortened(output: str) -> str:
    if len(output) <= OUTPUT_LENGTH:
        return output
    half = OUTPUT_LENGTH // 2
    return f"{output[:half]}\n[{len(output) - 2 * half:,} characters left out]\n{output[-half:]}"
