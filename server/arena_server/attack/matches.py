"""Playing one learner against many built-in adversaries, on workers that are started once."""

from collections.abc import Sequence
from pathlib import Path

from arena_proto.errors import HostError, InputError
from arena_proto.rules import ADVERSARY, Rules
from arena_proto.spec import Spec
from arena_server.model.pairings import Entry, Pairing, Series
from arena_server.model.results import Result
from arena_server.referee import most_lanes
from arena_server.scheduling.job import MAX_LANES, Job
from arena_server.scheduling.scheduler import Scheduler
from arena_server.seating.drivers import Driver, InProcess
from arena_server.strategies import Strategy, load
from arena_server.strategies.entries import enter


def legal(spec: Spec, rules: Rules) -> bool:
    """Whether the built-in adversary `spec` can play under `rules`."""
    [hello] = InProcess().greet([load(ADVERSARY, spec, Path())])
    if hello.failure:
        raise HostError(f"cannot build {spec}: {hello.failure.reason}")
    try:
        hello.needs.check(rules, spec.name)
    except InputError:
        return False
    return True


class Matches:
    def __init__(
        self, entry: Entry, learner: Strategy, lanes: bool, driver: Driver, scheduler: Scheduler
    ) -> None:
        self._entry, self._learner, self._lanes = entry, learner, lanes
        self._driver, self._scheduler = driver, scheduler

    def play(self, specs: Sequence[Spec], rules: Rules, key: str, replicates: int) -> list[Series]:
        lanes = min(most_lanes(rules), MAX_LANES) if self._lanes else 1
        wholes = [self._job(spec, rules, key, replicates) for spec in specs]
        results: dict[str, list[Result]] = {job.pairing.id: [] for job in wholes}
        streams = [stream for job in wholes for stream in job.in_streams(-(-replicates // lanes))]
        for job, played in self._scheduler.run(streams):
            results[job.pairing.id] += played
            for fault in (f for result in played for f in result.faults if f.seat == ADVERSARY):
                raise HostError(f"{job.pairing.adversary.label} failed: {fault.reason}")
        return [
            Series(job.pairing, tuple(sorted(results[job.pairing.id], key=lambda r: r.replicate)))
            for job in wholes
        ]

    def _job(self, spec: Spec, rules: Rules, key: str, replicates: int) -> Job:
        entry, adversary = enter(ADVERSARY, spec, Path())
        return Job(
            pairing=Pairing(
                learner=self._entry, adversary=entry, rules=rules, key=key, replicates=replicates
            ),
            learner=self._learner,
            adversary=adversary,
            replicates=range(replicates),
            driver=self._driver,
        )
