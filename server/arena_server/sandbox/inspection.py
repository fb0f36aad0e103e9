"""Running scripts inside a sandbox, to test its isolation and to list its packages."""

import asyncio
import json
import socket
from pathlib import Path
from typing import Any

from arena_proto.errors import HostError
from arena_server.processes.blocking import run_blocking
from arena_server.sandbox.engine import SOCKET, BotCommand, Engine
from arena_server.sandbox.staging import code_folder, shared_socket

_SECONDS = 60

LIST_PACKAGES = """
import importlib.metadata, json, platform
found = {package.name: package.version for package in importlib.metadata.distributions()}
names = sorted(filter(None, found), key=str.lower)
print(json.dumps({"python": platform.python_version(), **{name: found[name] for name in names}}))
"""


def self_test(engine: Engine) -> None:
    """Raise a `HostError` unless a bot can reach its referee, and no file or port of the host."""
    probe = Path(__file__).with_name("probe.py").read_text("utf-8")
    with code_folder() as canary, socket.create_server(("127.0.0.1", 0)) as listener:
        breaches = ask(engine, probe, str(canary), str(listener.getsockname()[1]))
    if breaches:
        raise HostError(f"a bot inside it {' and '.join(breaches)}")


def ask(engine: Engine, script: str, *arguments: str) -> Any:
    """The JSON that a Python `script` prints last, run as a bot is."""
    return run_blocking(_ask(engine, [engine.python, "-P", "-c", script, *arguments]))


async def _ask(engine: Engine, words: list[str]) -> Any:
    from arena_server.seating.private_service import private_service

    said: list[str] = []
    async with private_service() as service:
        with code_folder() as code:
            variables = {"ARENA_ADDRESS": f"unix:{SOCKET}"}
            referee = shared_socket(service.address)
            bot_command = BotCommand(words=words, variables=variables, code=code, socket=referee)
            async with engine.run(bot_command, said.append) as running:
                await asyncio.wait([running.exit], timeout=_SECONDS)
                ended = running.exit.result() if running.exit.done() else "hung"
    last = "".join(said).strip().rpartition("\n")[2]
    try:
        return json.loads(last)
    except ValueError:
        raise Unfit(f"Python {ended}{': ' if last else ''}{last}") from None


class Unfit(HostError):
    """The sandbox starts, but a bot could not run in it."""
