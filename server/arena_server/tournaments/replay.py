"""Playing a stored match again."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena_server.config.contest import LimitsSection
from arena_server.config.sandbox import SandboxSection
from arena_server.model.pairings import Pairing
from arena_server.model.results import Result
from arena_server.sandbox import Sandbox, open_sandbox
from arena_server.scheduling.job import Stream
from arena_server.scheduling.planner import Planner
from arena_server.scheduling.trace import tracing
from arena_server.seating.drivers import Driver, choose_driver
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
    store: Store,
    match: str,
    trace: Path | None = None,
    sandbox: str | None = None,
    contest_driver: Callable[[Sandbox | None], Driver] | None = None,
) -> Replay:
    """Play `match` from the store's own copies of its bots, with its last clock and sandbox.

    `sandbox` is a kind to use in place of that one, as on another machine. A contest's store needs
    the `contest_driver` of its terms.
    """
    pairing, stored = store.match(match)
    with tracing(trace) as parts:
        confining = _sandbox(store, sandbox)
        driver = contest_driver(confining) if contest_driver else _driver(store, confining)
        job = Planner(driver, stored=store.strategy).job(Stream(pairing, [stored.replicate]), parts)
        if any(spec.name == "table" for spec in job.adversary.spec.walk()):
            show_notes(job.driver.greet([job.adversary]))
        [replayed] = job.run()
    return Replay(store.shown(pairing), stored, replayed)


def _sandbox(store: Store, kind: str | None) -> Sandbox | None:
    sandbox: Sandbox | None = store.setting("sandbox", Sandbox.from_setting)
    if kind and not (sandbox and sandbox.kind == kind):
        # An interpreter or an image belongs to the sandbox that it was named for.
        section = sandbox.section if sandbox else SandboxSection()
        section = section.model_copy(update={"python": None, "image": None})
        sandbox = open_sandbox(kind, section, hidden=[store.folder])
    return sandbox


def _driver(store: Store, sandbox: Sandbox | None) -> Driver:
    limits = store.setting("limits", LimitsSection.model_validate) or LimitsSection()
    return choose_driver(False, store.setting("move_seconds"), sandbox, limits.clock)


def _score(result: Result) -> object:
    faults = [(fault.seat, fault.round) for fault in result.faults]
    return result.to_dict() | {"fault": None, "faults": faults}
