"""What every kind of sandbox is asked to do."""

import importlib.util
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from arena_proto.errors import Foul
from arena_server.config.sandbox import SandboxSection
from arena_server.processes.child import Child, how_it_ended

# Where a bot finds things.
CODE = "/bot"
SDK = "/sdk"
SOCKET = "/run/referee"
PIPES = "/run/pipes"
SCRATCH = "/tmp"

NOBODY = 65534
OPEN_FILES = 256
_SIGXCPU = 24  # A bot is on Linux even where the referee is not.

VARIABLES = {
    "HOME": SCRATCH,
    "LANG": "C.UTF-8",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONPATH": SDK,
    # A match has one core's worth of work, and every thread counts against the limits.
    **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL", "NUMBA")},
}


@dataclass(frozen=True, kw_only=True)
class BotCommand:
    """A command, to run in `folder` with the host's `code` at `CODE` and `socket` at `SOCKET`.

    A lane has no socket, but a folder of `pipes` at `PIPES`. Past `memory_mb` it is ended,
    though no allocation is refused, so a lane beside others plays as it would alone or not at all.
    """

    words: Sequence[str]
    variables: Mapping[str, str] = field(repr=False)
    code: Path
    socket: Path | None = None
    pipes: Path | None = None
    memory_mb: int | None = None
    folder: str = CODE

    def metered(self, limits: SandboxSection) -> SandboxSection:
        """`limits`, with its own on memory if it has one."""
        return limits.model_copy(update={"memory_mb": self.memory_mb or limits.memory_mb})

    @property
    def files(self) -> dict[str, Path]:
        """What it is shown of the host, by its place in the sandbox."""
        places = {CODE: self.code, SOCKET: self.socket, PIPES: self.pipes}
        return {place: path for place, path in places.items() if path}


class Engine(Protocol):
    """A kind of sandbox."""

    @property
    def python(self) -> str:
        """The bots' interpreter, as they name it."""

    @property
    def shown(self) -> Sequence[Path]:
        """The host's files and folders that every bot can read."""

    @staticmethod
    def remedy() -> str:
        """What the host can do if nothing starts."""

    def run(
        self, bot_command: BotCommand, output: Callable[[str], object]
    ) -> AbstractAsyncContextManager[Child]:
        """Run the command and leave nothing of it. Raises a `HostError` if it cannot start."""


def sdk_folders() -> dict[str, Path]:
    """This release's packages for bots, by their place in a sandbox, so none need be installed."""
    folders = {}
    for package in ("arena_proto", "arena_clients", "arena_adversaries"):
        found = importlib.util.find_spec(package)
        assert found is not None and found.origin is not None
        folders[f"{SDK}/{package}"] = Path(found.origin).parent
    return folders


def ending(status: int, limits: SandboxSection) -> Foul:
    """How a confined bot ended. A sandbox passes on a signal as a shell does, by adding 128."""
    if status == 128 + _SIGXCPU:
        return limits.out_of_cpu
    if status == 127:
        advice = "a file of your own needs ./ before its name, and a script needs LF, not CRLF"
        return Foul("ended", f"exited with status 127: the sandbox has no such program ({advice})")
    return how_it_ended(128 - status if 128 < status < 160 else status)
