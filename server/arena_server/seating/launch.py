"""Starting a bot."""

import errno
import os
import shutil
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from arena_proto.errors import HostError, InputError
from arena_proto.rules import LEARNER
from arena_proto.spec import StrategyKind
from arena_server.processes.child import Child, child
from arena_server.processes.piped import Piped, piped
from arena_server.strategies import Strategy

LEAST_LANE_MB = 256
"""The memory that is set aside for a lane's process. Python with numpy uses about a tenth of it."""

LEAVING_SECONDS = 2.0
"""How long a user's own bot has to exit after its match, as it may have files to save."""


class Launcher(Protocol):
    @property
    def least_mb(self) -> int:
        """The memory to set aside for each lane's process."""

    def crowded(self, each_mb: int) -> "Launcher":
        """This launcher, ending any lane that takes over `each_mb`, if it limits memory at all."""

    def confines(self, strategy: Strategy) -> bool:
        """Whether `strategy` is distrusted, and so has a clock and no two lanes in a process."""

    def launch(
        self, strategy: Strategy, seating: dict[str, str]
    ) -> AbstractAsyncContextManager[Child]:
        """Run `strategy` with the variables `seating` set, and leave nothing of it afterwards."""

    def launch_lanes(
        self, strategy: Strategy, count: int
    ) -> AbstractAsyncContextManager[list[Piped]]:
        """The same for an adapter: `count` processes, which have pipes and no referee's address."""


def has_adapter(strategy: Strategy, launcher: Launcher) -> bool:
    """Whether each lane of `strategy` is a process of its own, behind an adapter."""
    if strategy.kind.is_command:
        return strategy.kind is StrategyKind.STDIO
    return launcher.confines(strategy)


@dataclass(frozen=True)
class Unconfined:
    """For the user's own bots, which keep the user's rights, environment and terminal."""

    least_mb = LEAST_LANE_MB

    def crowded(self, each_mb: int) -> "Unconfined":
        return self

    def confines(self, strategy: Strategy) -> bool:
        return False

    @asynccontextmanager
    async def launch(self, strategy: Strategy, seating: dict[str, str]) -> AsyncIterator[Child]:
        async with AsyncExitStack() as stack:
            words, options = _prepared(stack.enter_context(strategy.on_disk()), seating)
            with _starting(words):
                running = await stack.enter_async_context(child(words, _echo, **options))
            yield running

    @asynccontextmanager
    async def launch_lanes(self, strategy: Strategy, count: int) -> AsyncIterator[list[Piped]]:
        if sys.platform == "win32":
            raise InputError("stdio needs Linux or macOS; on Windows use WSL, or program(…)")
        async with AsyncExitStack() as stack:
            placed = stack.enter_context(strategy.on_disk())
            words, options = _prepared(placed, {"ARENA_SEAT": strategy.seat})
            with _starting(words):
                starts = (piped(words, _echo, **options) for _ in range(count))
                lanes = [await stack.enter_async_context(start) for start in starts]
            yield lanes


def _prepared(strategy: Strategy, seating: dict[str, str]) -> tuple[list[str], dict[str, Any]]:
    """The command of an unconfined bot, and the options of its process."""
    words, variables = command(strategy, sys.executable)
    program = strategy.kind.is_command
    if program and not shutil.which(words[0]):
        found = Path(words[0]).is_file()
        why = "it is not executable" if found else "there is no such program"
        if not found and " " in words[0]:
            why += '; give each word of the command by itself, as in ("node", "bot.js")'
        raise InputError(f'cannot run "{words[0]}": {why}')
    environment = {**os.environ, **variables, **seating}
    return words, {"env": environment, "cwd": strategy.folder if program else None}


@contextmanager
def _starting(words: list[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOEXEC) and Path(words[0]).is_file():
            raise InputError(
                f'cannot run "{words[0]}": a script must begin with #! and a program that exists, '
                "in a line that ends in LF, not CRLF; a binary must be built for this machine"
            ) from None
        raise HostError(f"cannot start {words[0]}: {error.strerror}") from None


def command(
    strategy: Strategy, python: str, lane: bool = False
) -> tuple[list[str], dict[str, str]]:
    """The words that start `strategy`, and the variables that it needs besides `seating`'s."""
    if strategy.kind.is_command:
        return [str(word) for word in strategy.spec.args], {}
    package = "arena_clients" if strategy.seat == LEARNER else "arena_adversaries"
    # -P, or a `random.py` in the user's folder would stand in for the standard one.
    words = [python, "-P", "-u", "-X", "utf8", "-m", package, *["--lane"] * lane]
    return words, {"ARENA_SPEC": str(strategy.spec)}


def seating(strategy: Strategy, address: str, ticket: str) -> dict[str, str]:
    """The environment variables that tell a bot its referee's address, its ticket and its seat."""
    return {"ARENA_ADDRESS": address, "ARENA_TICKET": ticket, "ARENA_SEAT": strategy.seat}


def _echo(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
