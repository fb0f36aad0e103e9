"""The unit of work: some replicates of one pairing, as the lanes of one stream."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena_proto.errors import HostError
from arena_proto.heap import keep_freed_memory
from arena_server.model.pairings import Pairing
from arena_server.model.results import Result
from arena_server.referee import Setup
from arena_server.scheduling.trace import TraceParts
from arena_server.seating.drivers import Driver
from arena_server.strategies import Strategy

MAX_LANES = 256


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that a worker needs. With `trace`, every round is written under that folder."""

    pairing: Pairing
    learner: Strategy
    adversary: Strategy
    replicates: Sequence[int]
    driver: Driver
    trace: Path | None = None

    @property
    def rounds(self) -> int:
        return len(self.replicates) * self.pairing.rules.horizon

    def run(self, progress: Callable[[int], None] | None = None) -> list[Result]:
        """Play it, telling `progress` how many rounds of each match have been played."""
        keep_freed_memory()
        own = None if self.driver.confines(self.adversary) else self.pairing.adversary.label
        rules, key = self.pairing.rules, self.pairing.key
        try:
            trace = TraceParts(self.trace, self.replicates) if self.trace else None
            setup = Setup(rules, key, self.replicates, trace, progress, own)
            return self.driver.play(setup, self.learner, self.adversary)
        except OSError as error:
            raise HostError(f"cannot play {self.pairing.learner.label}: {error}") from error

    def in_streams(self, count: int) -> Iterator["Job"]:
        """The same work as `count` jobs of about equal size."""
        total = len(self.replicates)
        for index in range(count):
            share = self.replicates[index * total // count : (index + 1) * total // count]
            yield replace(self, replicates=share)
