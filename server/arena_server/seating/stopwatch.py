"""Timing a bot's answer, without the time that it loses to a busy or suspended machine."""

from collections.abc import Callable

from arena_server.processes.usage import Usage

STEP_SECONDS = 0.1
LEAST_SHARE = 0.05
"""Of the time that passes, at least this much counts, so that every wait has an end."""


class Stopwatch:
    """Times one wait, in steps. `usage` tells what the bot's processes have used, if it is known.

    Two things do not count: a step that ends late, because the referee was itself suspended or
    had no core; and time for which the bot was ready to run and had no core.
    """

    def __init__(self, now: float, usage: Callable[[], Usage] | None = None) -> None:
        self._last, self._usage = now, usage
        self._passed = self._excused = 0.0
        self._first: tuple[float, Usage] | None = None

    @property
    def seconds(self) -> float:
        return self._passed - self._excused

    def step(self, now: float) -> None:
        """Count the time since the last step, which was meant to be at most `STEP_SECONDS`."""
        took, self._last = now - self._last, now
        self._passed += took if took <= 2 * STEP_SECONDS else LEAST_SHARE * STEP_SECONDS

    def excuse(self) -> None:
        """Leave out what the bot has spent waiting for a core. Finding that out is slow."""
        if not self._usage:
            return
        latest = self._usage()
        began, first = self._first = self._first or (self._passed, latest)
        waits = (wait - first.waits.get(thread, 0.0) for thread, wait in latest.waits.items())
        passed = self._passed - began
        # Its own threads can keep each other waiting, so the CPU time that they use always counts.
        counted = max(
            passed - max(waits, default=0.0), latest.cpu - first.cpu, LEAST_SHARE * passed
        )
        self._excused = max(passed - counted, 0.0)
