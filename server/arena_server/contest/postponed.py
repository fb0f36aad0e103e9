"""Matches and trials that the host has failed to play, and will try again after a pause."""

import time
from typing import Generic, TypeVar

PAUSE_SECONDS = 10.0

K = TypeVar("K")


class Postponed(Generic[K]):
    """`why` says what went wrong for each that is postponed."""

    def __init__(self) -> None:
        self.why: dict[K, str] = {}
        self._until: dict[K, float] = {}

    def add(self, work: K, why: str) -> None:
        self.why[work], self._until[work] = why, time.monotonic() + PAUSE_SECONDS

    def take_due(self) -> list[K]:
        """Remove those whose pause is over, and return them."""
        due = [work for work, until in self._until.items() if until < time.monotonic()]
        for work in due:
            del self.why[work], self._until[work]
        return due
