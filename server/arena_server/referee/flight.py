"""Rule 4: the parts in flight."""

import numpy as np

from arena_proto.arrays import Floats
from arena_proto.messages import Parts

_FEW_PARTS = 8


class Flight:
    """What is due in each coming round, in a window that slides along a longer buffer.

    The parts due in a round are added in the order of the rounds that they come from, however
    those rounds were grouped into turns. The work follows the parts sent, not the span.
    """

    def __init__(self, lanes: int, span: int, horizon: int) -> None:
        # A part that is `horizon` rounds late is never seen, so later ones can share its place.
        self._span, self._cut = min(span, horizon + 1), span > horizon + 1
        self._due = np.zeros((self._span, lanes))  # Rounds first: a round's lanes are adjacent.
        self._now = 0

    @property
    def total(self) -> Floats:
        """What has been paid and not yet seen, `[lanes]`."""
        total: Floats = self._due[self._now :].sum(axis=0)
        return total

    def advance(self, parts: Parts) -> Floats:
        """Send off the `parts` of the next rounds, and return their sums, `[lanes, rounds]`."""
        amounts, lags = parts.amounts, parts.lags
        if self._cut:
            lags = np.minimum(lags, self._span - 1)
        lanes, rounds, count = amounts.shape
        if self._now + rounds + self._span > len(self._due):
            self._slide(rounds)
        due, now = self._due, self._now
        if lags.ndim == 1 and count <= _FEW_PARTS:
            for part in (0,) if count == 1 else _longest_first(lags.tolist()):
                first = now + lags.item(part)
                window = due[first : first + rounds]
                window += amounts[:, :, part].T
        else:
            sent = np.arange(now, now + rounds)[:, None] + lags
            slots = sent * lanes + np.arange(lanes)[:, None, None]
            np.add.at(due.reshape(-1), slots.ravel(), amounts.ravel())
        self._now += rounds
        return due[now : now + rounds].T  # No copy is needed: the past is never written again.

    def _slide(self, rounds: int) -> None:
        pending = self._due[self._now : self._now + self._span]
        self._due = np.zeros((2 * (rounds + self._span) + 256, pending.shape[1]))
        self._due[: len(pending)] = pending
        self._now = 0


def _longest_first(lags: list[int]) -> list[int]:
    """The order in which to add the parts: the longest lag comes from the earliest round."""
    return sorted(range(len(lags)), key=lags.__getitem__, reverse=True)
