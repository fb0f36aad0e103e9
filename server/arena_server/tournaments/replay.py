"""Playing a stored match again."""

from dataclasses import dataclass
from pathlib import Path

from arena_server.config.contest import LimitsSection
from arena_server.contest.terms import Terms
from arena_server.model.pairings import Pairing
from arena_server.model.results import Result
from arena_server.sandbox import Sandbox, SandboxSection, open_sandbox
from arena_server.scheduling.job import Job
from arena_server.scheduling.trace import tracing
from arena_server.seating.drivers import Driver, OverGrpc, choose_driver
from arena_server.seating.launch import Unconfined
from arena_server.seating.notes import show_notes
from arena_server.store import Store


@dataclass(frozen=True)
class Replay:
    pairing: Pairing
    stored: Result
    replayed: Result

    @property
    def agrees(self) -> bool:
        """Whether each figure is the same to the last bit, and any fault's seat and round too."""
        return _score(self.stored) == _score(self.replayed)


def replay(
    store: Store, match: str, trace: Path | None = None, sandbox: str | None = None
) -> Replay:
    """Play `match` from the store's own copies of its bots, with its last clock and sandbox.

    `sandbox` is a kind to use in place of that one, as on another machine.
    """
    pairing, stored = store.match(match)
    with tracing(trace) as parts:
        job = Job(
            pairing=pairing,
            learner=store.strategy(pairing.learner.strategy),
            adversary=store.strategy(pairing.adversary.strategy),
            replicates=[stored.replicate],
            driver=_driver(store, sandbox),
            trace=parts,
        )
        if any(spec.name == "table" for spec in job.adversary.spec.walk()):
            show_notes(job.driver.greet([job.adversary]))
        [replayed] = job.run()
    return Replay(store.shown(pairing), stored, replayed)


def _driver(store: Store, kind: str | None) -> Driver:
    sandbox: Sandbox | None = store.setting("sandbox", Sandbox.from_setting)
    if kind and not (sandbox and sandbox.kind == kind):
        # An interpreter or an image belongs to the sandbox that it was named for.
        section = sandbox.section if sandbox else SandboxSection()
        section = section.model_copy(update={"python": None, "image": None})
        sandbox = open_sandbox(kind, section, hidden=[store.folder])
    if terms := Terms.kept_in(store):
        return OverGrpc(sandbox or Unconfined(), terms.limits.clock, terms.house_strategies)
    limits = store.setting("limits", LimitsSection.model_validate) or LimitsSection()
    return choose_driver(False, store.setting("move_seconds"), sandbox, limits.clock)


def _score(result: Result) -> object:
    faults = [(fault.seat, fault.round) for fault in result.faults]
    return result.to_dict() | {"fault": None, "faults": faults}
