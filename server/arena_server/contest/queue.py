"""The order in which matches are played.

Every pairing's first replicates come before any pairing's others, so that the whole table fills
early. Within each of those two stages entrants take turns, and the house takes one turn among them.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from arena_server.model.pairings import Pairing
from arena_server.scheduling.job import Stream
from arena_server.scheduling.planner import Planner

Owner: TypeAlias = str | None
"""An entrant, or None for the house."""

FIRST_REPLICATES = 2
"""The fewest that give an interval."""


def work(pairing: Pairing, replicates: int) -> int:
    """Roughly what matches cost: each of an entrant's as much as a whole stream of the house's."""
    return replicates if pairing.learner.entrant or pairing.adversary.entrant else 1


class Queue:
    """`work` is that of all the streams that wait."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._turns: dict[Owner, None] = {}  # In order: whoever is served goes to the back.
        self.fill([], {})

    def __len__(self) -> int:
        return len(self._waiting)

    def fill(self, pairings: Sequence[Pairing], missing: Mapping[str, Sequence[int]]) -> None:
        """Put the `missing` matches in place of all that wait. Everyone keeps their turn."""
        # Two entrants who sent the same code share their matches.
        self._entrants: dict[str, dict[Owner, None]] = defaultdict(dict)
        for pairing in pairings:
            for entry in (pairing.learner, pairing.adversary):
                self._entrants[pairing.id] |= {entry.entrant: None} if entry.entrant else {}
        self._waiting: set[Stream] = set()
        self._stages: list[dict[Owner, deque[Stream]]] = [defaultdict(deque), defaultdict(deque)]
        self.work = 0
        self.matches: Counter[Owner] = Counter()
        for late, stage in enumerate(self._stages):
            due = {p.id: [r for r in missing[p.id] if _is_late(p, r) == late] for p in pairings}
            streams = self._planner.streams(pairings, due)
            for stream in sorted(streams, key=lambda stream: stream.replicates[0]):
                self._waiting.add(stream)
                self.work += work(stream.pairing, len(stream.replicates))
                for owner in self.owners(stream):
                    stage[owner].append(stream)
                    self._turns.setdefault(owner)
                    self.matches[owner] += len(stream.replicates)

    def owners(self, stream: Stream) -> tuple[Owner, ...]:
        """Those on whose turn `stream` can be played."""
        return tuple(self._entrants[stream.pairing.id]) or (None,)

    def take(self) -> Stream | None:
        for owner, stream in self._next_of_each():
            self._turns[owner] = self._turns.pop(owner)
            self._waiting.remove(stream)
            self.work -= work(stream.pairing, len(stream.replicates))
            self.matches.subtract(dict.fromkeys(self.owners(stream), len(stream.replicates)))
            return stream
        return None

    def places(self) -> dict[Owner, int]:
        """The place, from 1, of each owner who has a match waiting."""
        order = dict.fromkeys(owner for owner, _ in self._next_of_each())
        return {owner: place for place, owner in enumerate(order, start=1)}

    def _next_of_each(self) -> Iterator[tuple[Owner, Stream]]:
        for stage in self._stages:
            for owner in self._turns:
                waiting = stage[owner]
                while waiting and waiting[0] not in self._waiting:
                    waiting.popleft()
                if waiting:
                    yield owner, waiting[0]


def _is_late(pairing: Pairing, replicate: int) -> bool:
    return replicate >= max(1, min(FIRST_REPLICATES, pairing.replicates - 1))
