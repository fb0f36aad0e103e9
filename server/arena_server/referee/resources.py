"""A match's use of the disk and the solver, and the way to stop it from outside."""

from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """The host ended the match. It has no result, and no bot is at fault."""


class Resources:
    """Hooks that the referee calls. They can delay a match or end it, but never change its result.

    These set no limits. A server's matches share a machine, and use `practice.capacity.Allowance`.
    """

    def __init__(self) -> None:
        self._reason: str | None = None

    def stop(self, reason: str) -> None:
        """End the match at its next pause. Any thread may call this."""
        self._reason = reason

    def pause(self) -> None:
        """The referee calls this between any two blocks of its work."""
        if self._reason is not None:
            raise Stopped(self._reason)

    def take_disk(self, size: int) -> None:
        """The referee is about to write `size` more bytes, which it keeps until the match ends."""

    @contextmanager
    def solving(self) -> Iterator[None]:
        """The search for a convex game's best point runs inside this."""
        yield
