"""A sandbox as the rest of the arena sees it: one more way to launch a bot."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any, cast, get_args

from arena_proto.errors import HostError, InputError, suggest
from arena_proto.spec import StrategyKind
from arena_server.config.sandbox import SandboxKind, SandboxSection
from arena_server.processes.child import Child, child
from arena_server.processes.piped import Piped, piped
from arena_server.sandbox.bubblewrap import Bubblewrap
from arena_server.sandbox.docker import Docker
from arena_server.sandbox.engine import CODE, PIPES, SOCKET, BotCommand, Engine
from arena_server.sandbox.inspection import LIST_PACKAGES, Unfit, ask, self_test
from arena_server.sandbox.staging import code_folder, named_pipes, shared_socket, stage
from arena_server.seating.launch import LEAST_LANE_MB, command
from arena_server.strategies import Strategy

_ENGINES: dict[str, type[Bubblewrap | Docker]] = {"bubblewrap": Bubblewrap, "docker": Docker}
_ON_PIPES = "/bin/sh", "-c", f'exec "$@" <{PIPES}/input >{PIPES}/output', "sandbox"


@dataclass(frozen=True)
class Sandbox:
    """It holds only settings, so it can be sent to a worker. Each process tests it before use.

    The kind "none" treats bots in the same way, but nothing guards the host from them.
    """

    kind: SandboxKind
    section: SandboxSection
    log: Path | None = None
    lane_mb: int | None = None

    @property
    def setting(self) -> dict[str, Any]:
        """This sandbox as JSON, for a store to keep."""
        return {"kind": self.kind, **self.section.model_dump(exclude_none=True)}

    @classmethod
    def from_setting(cls, setting: Mapping[str, Any]) -> "Sandbox":
        values = dict(setting)
        return cls(values.pop("kind"), SandboxSection.read(values, "the store's sandbox"))

    def logging_to(self, path: Path) -> "Sandbox":
        """This sandbox, with what its bots print added to `path` and not dropped."""
        return replace(self, log=path)

    @property
    def least_mb(self) -> int:
        return LEAST_LANE_MB + self.section.disk_mb

    def crowded(self, each_mb: int) -> "Sandbox":
        return replace(self, lane_mb=min(each_mb - self.section.disk_mb, self.section.memory_mb))

    def packages(self) -> dict[str, str]:
        """The versions of the bots' Python, and of each package that they can import."""
        return dict(_packages(self.kind, self.section))

    def engine(self) -> Engine:
        """What runs a command in this sandbox, once it has passed its test."""
        return _engine(self.kind, self.section)

    def confines(self, strategy: Strategy) -> bool:
        return strategy.kind is not StrategyKind.INSTALLED

    @asynccontextmanager
    async def launch(self, strategy: Strategy, seating: dict[str, str]) -> AsyncIterator[Child]:
        start = self._unguarded if self.kind == "none" else self._guarded
        async with AsyncExitStack() as stack:
            try:
                code = stack.enter_context(code_folder())
                running = await stack.enter_async_context(await start(strategy, seating, code))
            except (OSError, HostError, InputError) as error:
                raise HostError(f"cannot start a bot: {error}") from None
            yield running

    @asynccontextmanager
    async def launch_lanes(self, strategy: Strategy, count: int) -> AsyncIterator[list[Piped]]:
        async with AsyncExitStack() as stack:
            try:
                code = stack.enter_context(code_folder())
                staged = stage(strategy, code, code if self.kind == "none" else PurePosixPath(CODE))
                starts = (self._lane(staged, code) for _ in range(count))
                lanes = [await stack.enter_async_context(start) for start in starts]
            except (OSError, HostError, InputError) as error:
                raise HostError(f"cannot start a bot: {error}") from None
            yield lanes

    @asynccontextmanager
    async def _lane(self, staged: Strategy, code: Path) -> AsyncIterator[Piped]:
        seat = {"ARENA_SEAT": staged.seat}
        if self.kind == "none":
            words, variables = command(staged, self.section.python or sys.executable, lane=True)
            environment = {**os.environ, **variables, **seat}
            async with piped(words, self._record, env=environment, cwd=staged.folder) as lane:
                yield lane
            return
        engine = await asyncio.to_thread(_engine, self.kind, self.section)
        words, variables = command(staged, engine.python, lane=True)
        with named_pipes() as (pipes, writer, reader):
            bot_command = BotCommand(
                words=[*_ON_PIPES, *words],
                variables=variables | seat,
                code=code,
                pipes=pipes,
                memory_mb=self.lane_mb,
                folder=staged.folder,
            )
            async with engine.run(bot_command, self._record) as process:
                yield Piped(process, writer, reader)

    async def _guarded(
        self, strategy: Strategy, seating: dict[str, str], code: Path
    ) -> AbstractAsyncContextManager[Child]:
        engine = await asyncio.to_thread(_engine, self.kind, self.section)
        staged = stage(strategy, code, PurePosixPath(CODE))
        words, variables = command(staged, engine.python)
        bot_command = BotCommand(
            words=words,
            variables={**variables, **seating, "ARENA_ADDRESS": f"unix:{SOCKET}"},
            code=code,
            socket=shared_socket(seating["ARENA_ADDRESS"]),
            folder=staged.folder,
        )
        return engine.run(bot_command, self._record)

    async def _unguarded(
        self, strategy: Strategy, seating: dict[str, str], code: Path
    ) -> AbstractAsyncContextManager[Child]:
        staged = stage(strategy, code, code)
        words, variables = command(staged, self.section.python or sys.executable)
        environment = {**os.environ, **variables, **seating}
        return child(
            words, self._record, env=environment, cwd=staged.folder, stdin=subprocess.DEVNULL
        )

    def _record(self, text: str) -> None:
        if self.log:
            with self.log.open("a", encoding="utf-8") as log:
                log.write(text)


def open_sandbox(
    kind: str | None,
    section: SandboxSection,
    *,
    folder: Path = Path(),
    hidden: Iterable[Path] = (),
) -> Sandbox:
    """A sandbox that has passed its test on this machine, and shows bots none of `hidden`."""
    sandbox = describe_sandbox(kind, section, folder)
    if sandbox.kind != "none":
        shown = _engine(sandbox.kind, sandbox.section).shown
        for secret, path in product(hidden, shown):
            if secret.resolve().is_relative_to(path.resolve()):
                raise InputError(f"bots can read all of {path}, so move {secret} out of it")
    return sandbox


def describe_sandbox(kind: str | None, section: SandboxSection, folder: Path) -> Sandbox:
    """A sandbox, as yet untested. With no `kind`, it is Docker if there is an image."""
    kind = kind or ("docker" if section.image else "bubblewrap")
    if kind not in get_args(SandboxKind):
        raise InputError(f'no sandbox is called "{kind}"; {suggest(kind, get_args(SandboxKind))}')
    if kind == "docker" and not section.image:
        raise InputError("the docker sandbox needs an image: name one under [sandbox]")
    if kind == "bubblewrap" and section.image:
        raise InputError("[sandbox] names an image, which only the docker sandbox can run")
    if kind != "docker" and section.python and Path(section.python).name != section.python:
        # Not resolved: a venv's interpreter is a link, and finds its packages by its own path.
        python = os.path.abspath(folder / Path(section.python).expanduser())  # noqa: PTH100
        section = section.model_copy(update={"python": python})
    return Sandbox(cast(SandboxKind, kind), section)


@cache
def _engine(kind: SandboxKind, section: SandboxSection) -> Engine:
    make = _ENGINES[kind]
    try:
        engine = make(section)
        self_test(engine)
    except Unfit as error:
        raise HostError(
            f"no bot can run in the {kind} sandbox ({error}); its Python needs grpcio, protobuf "
            "and numpy, readable by every user, and enough of memory_mb and processes"
        ) from None
    except (HostError, OSError) as error:
        raise HostError(f"the {kind} sandbox does not work ({error}); {make.remedy()}") from None
    return engine


@cache
def _packages(kind: SandboxKind, section: SandboxSection) -> dict[str, str]:
    if kind == "none":
        words = [section.python or sys.executable, "-P", "-c", LIST_PACKAGES]
        return dict(json.loads(subprocess.check_output(words)))
    return dict(ask(_engine(kind, section), LIST_PACKAGES))
