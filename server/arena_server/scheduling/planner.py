"""Checking that bots can play before any does, and dividing their matches into jobs."""

import math
from collections.abc import Iterable, Mapping, Sequence

from arena_proto.errors import InputError
from arena_proto.limits import MAX_REPLICATES
from arena_proto.needs import Settings
from arena_proto.rules import Rules
from arena_server.model.pairings import Entry
from arena_server.referee import most_lanes
from arena_server.scheduling.job import MAX_LANES, Job
from arena_server.seating.drivers import Driver
from arena_server.seating.notes import arm_names, show_notes
from arena_server.strategies import Strategy

# Below this many rounds a second worker costs more to start than it saves.
WORTH_A_WORKER = 1_000_000


class Lineup:
    """The strategies of a run, each of which has been started once and has said what it needs.

    Bad input is refused here. A bot that crashes is let through, to be at fault in its matches.
    So is a confined bot that is bad input, or any one of those could call off the whole run.
    """

    def __init__(self, strategies: Iterable[Strategy], driver: Driver) -> None:
        self.strategies: Mapping[str, Strategy] = {s.id: s for s in strategies}
        hellos = driver.greet(list(self.strategies.values()))
        self._hellos = dict(zip(self.strategies, hellos, strict=True))
        for strategy, hello in zip(self.strategies.values(), hellos, strict=True):
            if hello.failure and hello.failure.bad_input and not driver.confines(strategy):
                raise InputError(hello.failure.reason)
        show_notes(hellos)
        self.arm_names = arm_names(self._hellos)

    def rules(self, learner: Entry, adversary: Entry, settings: Settings) -> Rules:
        """The rules under which the two meet. Refused if either cannot play under them."""
        # One that has crashed states no needs, and a refusal would hide its traceback.
        leader = learner if self._hellos[adversary.strategy].failure else adversary
        rules = settings.resolve(self._hellos[leader.strategy].needs, leader.label)
        self._hellos[learner.strategy].needs.check(rules, learner.label)
        return rules

    def divide(self, jobs: Sequence[Job], lanes: int | None, workers: int) -> list[Job]:
        """`jobs`, one for each pairing, cut into streams of at most `lanes` that fill `workers`."""
        fair_share = max(sum(job.rounds for job in jobs) / workers, WORTH_A_WORKER / 2)
        streams: list[Job] = []
        for job in jobs:
            count = math.ceil(len(job.replicates) / self._lanes(job, lanes))
            if lanes is None:
                count = max(count, min(round(job.rounds / fair_share), len(job.replicates)))
            streams += job.in_streams(count)
        return streams

    def _lanes(self, job: Job, asked: int | None) -> int:
        if not (self._hellos[job.learner.id].lanes and self._hellos[job.adversary.id].lanes):
            return 1
        return min(asked or MAX_LANES, most_lanes(job.pairing.rules))


def check_counts(**counts: int | None) -> None:
    """Refuse a number of replicates, lanes or workers that cannot be."""
    for name, count in counts.items():
        if count is not None and (type(count) is not int or not 1 <= count <= MAX_REPLICATES):
            raise InputError(
                f"{name} must be a whole number from 1 to {MAX_REPLICATES:,}, not {count!r}"
            )
