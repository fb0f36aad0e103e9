"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_LOG_SECONDS = 10


@contextmanager
def showing_progress() -> Iterator[Callable[[int, int], None]]:
    """A function to call with the rounds played so far and the rounds in all."""
    if not sys.stderr.isatty():
        yield _Log().update
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = "Playing", BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left"
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, speed_estimate_period=600
    )
    with bar:
        task = bar.add_task("", total=None)
        yield lambda played, total: bar.update(task, completed=played, total=total)


class _Log:
    def __init__(self) -> None:
        self._began = self._logged = time.monotonic()

    def update(self, played: int, total: int) -> None:
        now = time.monotonic()
        if played and now - self._logged >= _LOG_SECONDS:
            self._logged = now
            left = timedelta(seconds=round((now - self._began) * (total - played) / played))
            print(f"{played / total:4.0%} played, {left} left", file=sys.stderr)
