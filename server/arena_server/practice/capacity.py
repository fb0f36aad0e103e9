"""The temporary disk and the solver, which all of a server's practice matches share."""

import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from arena_server.referee.resources import Resources, Stopped


class Capacity:
    """Matches may hold `disk` bytes in all, and those of one caller half of that.

    One solver runs at a time. Callers take turns at it, a block of work each, so that a long
    search or a caller with many matches holds nobody else up for long.
    """

    def __init__(self, disk: int) -> None:
        self._disk = disk
        self._lock = threading.Lock()
        self._held: Counter[str] = Counter()
        # It is the turn of the first caller's first match.
        self._solvers: dict[str, deque[threading.Event]] = {}

    def take_disk(self, caller: str, size: int) -> None:
        with self._lock:
            if self._held[caller] + size > self._disk // 2:
                raise Stopped(
                    f"one caller's practice matches may have {self._disk / 2**31:.3g} GiB of "
                    "temporary disk; play fewer at once, or send a smaller baseline"
                )
            if self._held.total() + size > self._disk:
                raise Stopped("the server's temporary disk for practice is full; try again later")
            self._held[caller] += size

    def free_disk(self, caller: str, size: int) -> None:
        with self._lock:
            self._held -= Counter({caller: size})

    def join(self, caller: str, turn: threading.Event) -> None:
        """Queue for the solver. `turn` is set when it is free."""
        with self._lock:
            self._solvers.setdefault(caller, deque()).append(turn)
            self._call_next()

    def leave(self, caller: str, turn: threading.Event) -> None:
        """Leave the queue. A caller who has had a turn goes to the back."""
        with self._lock:
            own, had_turn = self._solvers[caller], turn is self._first()
            own.remove(turn)
            if had_turn or not own:
                del self._solvers[caller]
            if own:
                self._solvers[caller] = own
            self._call_next()

    def _first(self) -> threading.Event | None:
        return next((own[0] for own in self._solvers.values()), None)

    def _call_next(self) -> None:
        if turn := self._first():
            turn.set()


class Allowance(Resources):
    """One match's use of a server's `capacity`, counted against `caller`."""

    def __init__(self, capacity: Capacity, caller: str) -> None:
        super().__init__()
        self._capacity, self._caller = capacity, caller
        self._held = 0
        self._turn: threading.Event | None = None

    def stop(self, reason: str) -> None:
        super().stop(reason)
        if turn := self._turn:
            turn.set()

    def pause(self) -> None:
        if self._turn:
            self._capacity.leave(self._caller, self._turn)
            self._wait_for_turn()
        super().pause()

    def take_disk(self, size: int) -> None:
        self._capacity.take_disk(self._caller, size)
        self._held += size

    @contextmanager
    def solving(self) -> Iterator[None]:
        try:
            self._wait_for_turn()
            yield
        finally:
            assert self._turn is not None
            self._capacity.leave(self._caller, self._turn)
            self._turn = None

    def close(self) -> None:
        """The match has ended, and its files are gone."""
        self._capacity.free_disk(self._caller, self._held)
        self._held = 0

    def _wait_for_turn(self) -> None:
        self._turn = threading.Event()
        self._capacity.join(self._caller, self._turn)
        super().pause()  # A stop that came before this turn existed did not set it.
        self._turn.wait()
        super().pause()
