"""Playing one learner against many built-in adversaries, on workers that are started once."""

from collections.abc import Sequence
from pathlib import Path

from arena_proto.errors import HostError, InputError
from arena_proto.rules import ADVERSARY, Rules
from arena_proto.spec import Spec
from arena_server.model.pairings import Entry, Series
from arena_server.model.results import Result
from arena_server.scheduling.job import Job
from arena_server.scheduling.planner import Planner, pair
from arena_server.scheduling.scheduler import Scheduler
from arena_server.seating.drivers import InProcess
from arena_server.strategies import load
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


def play_against(
    planner: Planner,
    scheduler: Scheduler[Job],
    learner: Entry,
    specs: Sequence[Spec],
    rules: Rules,
    key: str,
    replicates: int,
) -> list[Series]:
    """The matches of `learner` against each of the built-in adversaries in `specs`."""
    adversaries = planner.enter(enter(ADVERSARY, spec, Path()) for spec in specs)
    planner.lanes |= {entry.strategy for entry in adversaries}  # Every built-in takes lanes.
    pairings = pair([learner], adversaries, lambda *_: rules, key, replicates)
    results: dict[str, list[Result]] = {pairing.id: [] for pairing in pairings}
    for job, played in scheduler.run(map(planner.job, planner.streams(pairings))):
        results[job.pairing.id] += played
        for fault in (f for result in played for f in result.faults if f.seat == ADVERSARY):
            raise HostError(f"{job.pairing.adversary.label} failed: {fault.reason}")
    return [Series(p, tuple(sorted(results[p.id], key=lambda r: r.replicate))) for p in pairings]
