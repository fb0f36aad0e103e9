"""The order in which matches are played.

Every pairing's first replicates come before any pairing's others, so that the whole table fills
early. Within each of those two stages entrants take turns, and the house takes one turn among them.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from arena_server.model.pairings import Pairing
from arena_server.referee import most_lanes
from arena_server.scheduling.job import MAX_LANES

Owner: TypeAlias = str | None
"""An entrant, or None for the house."""

FIRST_REPLICATES = 2
"""The fewest that give an interval."""


@dataclass(frozen=True, eq=False)
class Slot:
    """Replicates that are played on one stream, on the turn of any of their `owners`."""

    pairing: Pairing
    replicates: Sequence[int]
    owners: tuple[Owner, ...]


class Queue:
    def __init__(self) -> None:
        self._turns: dict[Owner, None] = {}  # In order: whoever is served goes to the back.
        self.fill([])

    def __len__(self) -> int:
        return len(self._waiting)

    def fill(self, slots: Iterable[Slot]) -> None:
        """Put `slots` in place of all that waits. Everyone keeps their turn."""
        ordered = sorted(slots, key=lambda slot: slot.replicates[0])
        self._waiting = set(ordered)
        self._stages: list[dict[Owner, deque[Slot]]] = [defaultdict(deque), defaultdict(deque)]
        self.matches: Counter[Owner] = Counter()
        for slot in ordered:
            for owner in slot.owners:
                self._stages[_is_late(slot.pairing, slot.replicates[0])][owner].append(slot)
                self._turns.setdefault(owner)
                self.matches[owner] += len(slot.replicates)

    def take(self) -> Slot | None:
        for owner, slot in self._next_of_each():
            self._turns[owner] = self._turns.pop(owner)
            self._waiting.remove(slot)
            self.matches.subtract(dict.fromkeys(slot.owners, len(slot.replicates)))
            return slot
        return None

    def places(self) -> dict[Owner, int]:
        """The place, from 1, of each owner who has a match waiting."""
        order = dict.fromkeys(owner for owner, _ in self._next_of_each())
        return {owner: place for place, owner in enumerate(order, start=1)}

    def _next_of_each(self) -> Iterator[tuple[Owner, Slot]]:
        for stage in self._stages:
            for owner in self._turns:
                line = stage[owner]
                while line and line[0] not in self._waiting:
                    line.popleft()
                if line:
                    yield owner, line[0]


def slots(
    pairings: Iterable[Pairing], missing: Mapping[str, Sequence[int]], lanes: Collection[str]
) -> Iterator[Slot]:
    """The `missing` replicates of each pairing. Only the strategies in `lanes` share a stream."""
    # Two entrants who sent the same code share their matches.
    alike: dict[str, list[Pairing]] = defaultdict(list)
    for pairing in pairings:
        alike[pairing.id].append(pairing)
    for id, (pairing, *others) in alike.items():
        entries = [entry for p in (pairing, *others) for entry in (p.learner, p.adversary)]
        owners = tuple(dict.fromkeys(e.entrant for e in entries if e.entrant)) or (None,)
        shared = all(entry.strategy in lanes for entry in entries)
        size = min(MAX_LANES, most_lanes(pairing.rules)) if shared else 1
        for late in (False, True):
            stage = [r for r in missing[id] if _is_late(pairing, r) == late]
            for start in range(0, len(stage), size):
                yield Slot(pairing, stage[start : start + size], owners)


def _is_late(pairing: Pairing, replicate: int) -> bool:
    return replicate >= max(1, min(FIRST_REPLICATES, pairing.replicates - 1))
