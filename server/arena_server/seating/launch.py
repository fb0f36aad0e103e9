"""Starting a bot."""

import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from arena_proto.errors import HostError, InputError
from arena_proto.rules import LEARNER
from arena_proto.spec import StrategyKind
from arena_server.processes.child import Child, child
from arena_server.strategies import Strategy


class Launcher(Protocol):
    def confines(self, strategy: Strategy) -> bool:
        """Whether `strategy` is distrusted, and so gets one lane, a clock and its own socket."""

    def launch(
        self, strategy: Strategy, seating: dict[str, str]
    ) -> AbstractAsyncContextManager[Child]:
        """Run `strategy` with the variables `seating` set, and leave nothing of it afterwards."""


@dataclass(frozen=True)
class Unconfined:
    """For the user's own bots, which keep the user's rights, environment and terminal."""

    def confines(self, strategy: Strategy) -> bool:
        return False

    @asynccontextmanager
    async def launch(self, strategy: Strategy, seating: dict[str, str]) -> AsyncIterator[Child]:
        async with AsyncExitStack() as stack:
            strategy = stack.enter_context(strategy.on_disk())
            words, variables = command(strategy, sys.executable)
            program = strategy.kind is StrategyKind.PROGRAM
            if program and not shutil.which(words[0]):
                raise InputError(f'cannot run "{words[0]}": there is no such program')
            environment = {**os.environ, **variables, **seating}
            process = child(words, _echo, env=environment, cwd=strategy.folder if program else None)
            try:
                running = await stack.enter_async_context(process)
            except OSError as error:
                raise HostError(f"cannot start {words[0]}: {error.strerror}") from None
            yield running


def command(strategy: Strategy, python: str) -> tuple[list[str], dict[str, str]]:
    """The words that start `strategy`, and the variables that it needs besides `seating`'s."""
    if strategy.kind is StrategyKind.PROGRAM:
        return [str(word) for word in strategy.spec.args], {}
    package = "arena_clients" if strategy.seat == LEARNER else "arena_adversaries"
    # -P, or a `random.py` in the user's folder would stand in for the standard one.
    return [python, "-P", "-u", "-X", "utf8", "-m", package], {"ARENA_SPEC": str(strategy.spec)}


def seating(strategy: Strategy, address: str, ticket: str) -> dict[str, str]:
    """The environment variables that tell a bot its referee's address, its ticket and its seat."""
    return {"ARENA_ADDRESS": address, "ARENA_TICKET": ticket, "ARENA_SEAT": strategy.seat}


def _echo(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
