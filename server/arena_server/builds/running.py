"""Running one command on a copy of some files in the sandbox, and taking back what it leaves."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path

from arena_proto.errors import HostError, InputError
from arena_server.config.languages import BuildsSection
from arena_server.config.sandbox import SandboxSection
from arena_server.processes.blocking import run_blocking
from arena_server.processes.child import Child, child
from arena_server.sandbox import Sandbox
from arena_server.sandbox.engine import CODE, SCRATCH, SOCKET, BotCommand, ending
from arena_server.sandbox.staging import code_folder, shared_socket
from arena_server.strategies.bundles import checked_files

_START_SECONDS = 60
_ENDING_SECONDS = 5
_LINE_BYTES = 2**13
_LONG_AGO = 10**9


@dataclass(frozen=True)
class Ran:
    """What a command `printed`, and the `files` that it left or else how it failed."""

    printed: str
    failure: str | None = None
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)


def run_command(
    sandbox: Sandbox, command: str, files: Mapping[str, bytes], limits: BuildsSection
) -> Ran:
    """Raises a `HostError` only for what goes wrong before `command` starts, or on the host."""
    try:
        return run_blocking(_run(sandbox, command, files, limits))
    except OSError as error:
        raise HostError(f"cannot run a build: {error}") from None


async def _run(
    sandbox: Sandbox, command: str, files: Mapping[str, bytes], limits: BuildsSection
) -> Ran:
    said: list[str] = []
    with code_folder() as code, socket.socket(socket.AF_UNIX) as listener:
        for name, content in files.items():
            (code / name).parent.mkdir(parents=True, exist_ok=True)
            (code / name).write_bytes(content)
            if b"\0" in content:  # So that `make` takes no binary for newer than its source.
                os.utime(code / name, (_LONG_AGO, _LONG_AGO))
        for written in code.rglob("*"):
            written.chmod(0o755)
        listener.bind(str(address := code.with_name("socket")))
        listener.listen()
        listener.setblocking(False)
        async with await _start(sandbox, command, code, address, said.append) as running:
            connection = await _accept(listener, running)
            outcome = await _outcome(connection, running, limits) if connection else None
    printed = "".join(said).strip()
    if outcome is None:
        raise HostError(f"a build did not start: {printed[-500:] or 'it gave no sign of life'}")
    return Ran(printed, outcome) if isinstance(outcome, str) else Ran(printed, None, outcome)


async def _start(
    sandbox: Sandbox, command: str, code: Path, address: Path, output: Callable[[str], object]
) -> AbstractAsyncContextManager[Child]:
    script = ["-I", "-S", "-c", Path(__file__).with_name("inside.py").read_text("utf-8")]
    if sandbox.kind == "none":
        places = map(str, (code, code.with_name("build"), address))
        words = [sys.executable, *script, *places, command]
        environment = {**os.environ, "TMPDIR": str(code.parent)}
        return child(words, output, env=environment, stdin=subprocess.DEVNULL)
    engine = await asyncio.to_thread(sandbox.engine)
    words = [engine.python, *script, CODE, f"{SCRATCH}/build", SOCKET, command]
    shared = shared_socket(f"unix:{address}")
    return engine.run(BotCommand(words=words, variables={}, code=code, socket=shared), output)


async def _accept(listener: socket.socket, running: Child) -> socket.socket | None:
    """The one connection, which is made before the command starts."""
    loop, knocked = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener, knocked.set)
    running.exit.add_done_callback(lambda _: knocked.set())
    try:
        await asyncio.wait_for(knocked.wait(), _START_SECONDS)
        return listener.accept()[0]
    except (TimeoutError, BlockingIOError):
        return None
    finally:
        loop.remove_reader(listener)
        listener.close()


async def _outcome(
    connection: socket.socket, running: Child, limits: BuildsSection
) -> dict[str, bytes] | str:
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_LINE_BYTES)
    try:
        return await asyncio.wait_for(_receive(reader, limits), limits.wall_seconds)
    except TimeoutError:
        return f"took more than {limits.wall_seconds:,} s"
    except InputError as error:
        return str(error)
    except (ValueError, EOFError, RecursionError, ConnectionError):
        await asyncio.wait([running.exit], timeout=_ENDING_SECONDS)
        return str(running.exit.result()) if running.exit.done() else "left what cannot be read"
    finally:
        running.kill()  # Or it would print that nobody is listening.
        writer.close()


async def _receive(reader: asyncio.StreamReader, limits: BuildsSection) -> dict[str, bytes]:
    """Read what inside.py sends. Only names and bytes cross, so no link or device can."""
    if status := int(await reader.readline()):
        section = SandboxSection(cpu_seconds=limits.cpu_seconds)
        raise InputError(str(ending(status if status > 0 else 128 - status, section)))
    files: dict[str, bytes] = {}
    room, count = limits.output_mb * 2**20, 0
    while (line := await reader.readline()) != b"\n":
        match json.loads(line):
            case [str(name), int(size)]:
                room, count = room - size, count + 1
            case _:
                raise ValueError(line)
        if size < 0:
            raise InputError(f"left {name[:80]!r}, which is a link or else no plain file")
        if room < 0 or count > limits.files:
            most = f"{limits.output_mb:,} MB" if room < 0 else f"{limits.files:,} files"
            raise InputError(f"left more than {most}; have it delete what the bot does not need")
        files[name] = await reader.readexactly(size)
    try:
        return checked_files(files)
    except InputError as error:
        raise InputError(f"left a file that cannot be kept: {error}") from None
