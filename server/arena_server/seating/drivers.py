"""The two ways to host a match, behind one blocking interface."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Protocol

from arena_proto.errors import FaultKind, HostError, InputError
from arena_proto.messages import Hello
from arena_server.model.results import Result
from arena_server.referee import Setup
from arena_server.seating.clock import Clock
from arena_server.seating.launch import Launcher, Unconfined
from arena_server.strategies import Strategy

# A bot needs one connection. The others let a client library try again.
_CALLERS = 4

HOUSE_PATIENCE = 10
"""The house's clock is this many times that of a confined bot."""

_MACHINES_DOING: tuple[FaultKind, ...] = ("slow_start", "deadline", "ended")


class Driver(Protocol):
    def confines(self, strategy: Strategy) -> bool:
        """Whether `strategy` plays in a sandbox."""

    def greet(self, strategies: Sequence[Strategy]) -> list[Hello]:
        """What each strategy says first, with nothing played."""

    def play(self, setup: Setup, learner: Strategy, adversary: Strategy) -> list[Result]: ...


def choose_driver(
    in_process: bool,
    move_seconds: float | None,
    sandbox: Launcher | None = None,
    confined_clock: Clock | None = None,
) -> Driver:
    if not in_process:
        usual = confined_clock if sandbox else None
        clock = usual if move_seconds is None else Clock.of(move_seconds)
        return OverGrpc(sandbox or Unconfined(), clock)
    if sandbox:
        raise InputError("a bot in process cannot be confined, so it cannot have a sandbox")
    if move_seconds is not None:
        raise InputError("a bot in process cannot be stopped, so it cannot have move_seconds")
    return InProcess()


# Each host imports its driver when it is used: the one loads the bots, and the other gRPC.


@dataclass(frozen=True)
class InProcess:
    def confines(self, strategy: Strategy) -> bool:
        return False

    def greet(self, strategies: Sequence[Strategy]) -> list[Hello]:
        from arena_server.seating import in_process

        return [in_process.greet(strategy) for strategy in strategies]

    def play(self, setup: Setup, learner: Strategy, adversary: Strategy) -> list[Result]:
        from arena_server.seating import in_process

        return in_process.play(setup, learner, adversary)


@dataclass(frozen=True)
class OverGrpc:
    """Each bot in a process of its own.

    Under a `launcher` that confines, `clock` is for confined bots, which always have one. The
    rest are the house's, as are the strategies whose ids are in `house`: they run as they are.
    If one of the house's hangs or is killed, that is a `HostError` and no fault.
    """

    launcher: Launcher = Unconfined()  # noqa: RUF009
    clock: Clock | None = None
    house: frozenset[str] = frozenset()

    def confines(self, strategy: Strategy) -> bool:
        return strategy.id not in self.house and self.launcher.confines(strategy)

    def greet(self, strategies: Sequence[Strategy]) -> list[Hello]:
        from arena_server.processes.blocking import run_blocking

        return run_blocking(self._greet_all(strategies))

    def play(self, setup: Setup, learner: Strategy, adversary: Strategy) -> list[Result]:
        from arena_server.processes.blocking import run_blocking

        if setup.lanes > 1 and (self.confines(learner) or self.confines(adversary)):
            raise ValueError("a confined bot plays one lane, since lanes could pool what they see")
        playing = self._play(setup, learner, adversary)
        results = run_blocking(playing, lambda: setup.resources.stop("interrupted"))
        house = [strategy.seat for strategy in (learner, adversary) if self._is_house(strategy)]
        for fault in results[0].faults:
            if fault.seat in house and fault.kind in _MACHINES_DOING:
                raise HostError(f"the house's {fault.seat} {fault.reason}")
        return results

    async def _greet_all(self, strategies: Sequence[Strategy]) -> list[Hello]:
        from arena_server.seating.over_grpc import private_venue

        cores = asyncio.Semaphore(os.cpu_count() or 1)

        async def greet(strategy: Strategy) -> Hello:
            async with cores, private_venue(_CALLERS) as venue:
                hello = await venue.greet(strategy, *self._terms(strategy))
            # A confined bot is a stranger's, and may not write on the host's terminal.
            return replace(hello, lanes=False, notes=()) if self.confines(strategy) else hello

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(greet(strategy)) for strategy in strategies]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _play(self, setup: Setup, learner: Strategy, adversary: Strategy) -> list[Result]:
        from arena_server.seating.over_grpc import drive, private_venue

        async with AsyncExitStack() as stack:
            # A venue each, so that even with its opponent's ticket a bot could not take that seat.
            streams = {}
            for strategy in (learner, adversary):
                venue = await stack.enter_async_context(private_venue(_CALLERS))
                seat = venue.seat(strategy, *self._terms(strategy), setup.lanes)
                streams[strategy.seat] = await stack.enter_async_context(seat)
            return await drive(setup, streams)

    def _terms(self, strategy: Strategy) -> tuple[Launcher, Clock | None]:
        if self.confines(strategy):
            return self.launcher, self.clock or Clock()
        if self._is_house(strategy):
            return Unconfined(), (self.clock or Clock()).times(HOUSE_PATIENCE)
        return Unconfined(), self.clock

    def _is_house(self, strategy: Strategy) -> bool:
        if self.launcher == Unconfined():
            return strategy.id in self.house
        return not self.confines(strategy)
