"""The Docker sandbox: a container for each bot, on an engine that runs on this machine."""

import asyncio
import secrets
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

from arena_proto.errors import Foul, HostError
from arena_server.config.sandbox import SandboxSection
from arena_server.processes.child import Child
from arena_server.processes.reaper import reaped
from arena_server.processes.usage import Usage, read, usage
from arena_server.sandbox.engine import (
    NOBODY,
    OPEN_FILES,
    SCRATCH,
    VARIABLES,
    BotCommand,
    ending,
    sdk_folders,
)

_REMOVE = "import docker, sys; docker.from_env().containers.get(sys.argv[1]).remove(force=True)"
# A container's first process ignores signals such as the CPU limit's, so a shell takes that place.
# It also makes a missing program the bot's failure, where the engine would refuse to start.
_SHELL = 'ulimit -t {} && ulimit -S -t {} && ulimit -n {} && ulimit -c 0 && "$@"; exit $? # {}'
_KILLED = 128 + 9


class Docker:
    @staticmethod
    def remedy() -> str:
        return (
            "it needs the extra bandit-arena[docker], a Docker engine on this machine that this "
            "user may use (DOCKER_HOST names its socket) and that is not the snap, and the image "
            "pulled or built already"
        )

    def __init__(self, section: SandboxSection) -> None:
        try:
            import docker
        except ImportError:
            raise HostError("the Python package docker is not installed") from None
        self._limits = section
        self._sdk = sdk_folders()
        self.python = section.python or "python3"
        self.shown = list(self._sdk.values())
        with _as_host_error():
            self._client = docker.from_env()
            image = self._client.images.get(str(section.image))
        # By id, so that a tag that moves changes nothing in mid-contest.
        self._image = str(image.id)
        # Each volume that the image declares would be a disk with no limit, and podman adds one.
        unlimited = [*(image.attrs["Config"].get("Volumes") or ()), "/var/tmp"]
        self._covers = dict.fromkeys(unlimited, "ro")

    @asynccontextmanager
    async def run(
        self, bot_command: BotCommand, output: Callable[[str], object]
    ) -> AsyncIterator[Child]:
        name = f"arena-bot-{secrets.token_hex(8)}"
        lost: list[Exception] = []

        def wait() -> Foul:
            try:
                status = self._client.api.wait(name)["StatusCode"]
            except OSError as error:
                lost.append(error)
                return Foul("ended", "lost its engine")
            # In mid-match only the memory limit kills it. After our own kill, nobody asks why.
            return self._limits.out_of_memory if status == _KILLED else ending(status, self._limits)

        with reaped((sys.executable, "-P", "-c", _REMOVE, name)):
            starting = asyncio.ensure_future(asyncio.to_thread(self._start, name, bot_command))
            try:
                chunks = await asyncio.shield(starting)
                loop = asyncio.get_running_loop()
                kill = partial(loop.run_in_executor, None, self._kill, name)
                bot = Child(wait, kill, chunks, output, await asyncio.to_thread(self._usage, name))
                try:
                    yield bot
                    if lost:
                        raise HostError(f"the Docker engine failed in mid-match: {lost[0]}")
                finally:
                    await bot.end()
            finally:
                await asyncio.wait([starting])  # Cancelled, it would still make the container.
                await asyncio.to_thread(self._remove, name)

    def _start(self, name: str, bot_command: BotCommand) -> Iterator[bytes]:
        from docker.types import LogConfig, Mount

        limits = bot_command.metered(self._limits)
        shell = _SHELL.format(limits.cpu_seconds + 1, limits.cpu_seconds, OPEN_FILES, name)
        files = {**self._sdk, **bot_command.files}
        with _as_host_error():
            container: Any = self._client.containers.create(
                self._image,
                name=name,
                entrypoint=["/bin/sh", "-c", shell, "sandbox"],
                command=list(bot_command.words),
                environment={**VARIABLES, **bot_command.variables},
                # Or the SDK adds the proxies of ~/.docker/config.json, with their passwords.
                use_config_proxy=False,
                working_dir=bot_command.folder,
                user=f"{NOBODY}:{NOBODY}",
                network_mode="none",
                ipc_mode="none",
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                mounts=[Mount(to, str(path), "bind", read_only=True) for to, path in files.items()],
                tmpfs={**self._covers, SCRATCH: f"size={limits.disk_mb}m,mode=1777,exec"},
                mem_limit=f"{limits.memory_mb}m",
                memswap_limit=f"{limits.memory_mb}m",
                pids_limit=limits.processes,
                nano_cpus=10**9,
                healthcheck={"test": ["NONE"]},
                # The engine would keep all that a bot prints on the host's disk.
                log_config=LogConfig(type="none"),
            )
            chunks: Iterator[bytes] = container.attach(stream=True)
            container.start()
        return _until_broken(chunks)

    def _usage(self, name: str) -> Callable[[], Usage] | None:
        """What reads a container's usage, unless its processes cannot be seen from here."""
        with _as_host_error():
            first = int(self._client.api.inspect_container(name)["State"]["Pid"])
        # In another process namespace that number is someone else's.
        return partial(usage, first) if name in read(f"/proc/{first}/cmdline") else None

    def _kill(self, name: str) -> None:
        with suppress(OSError):  # It has ended already.
            self._client.api.kill(name)

    def _remove(self, name: str) -> None:
        with suppress(OSError):  # It was never made.
            self._client.api.remove_container(name, force=True)


def _until_broken(chunks: Iterator[bytes]) -> Iterator[bytes]:
    with suppress(OSError):
        yield from chunks


@contextmanager
def _as_host_error() -> Iterator[None]:
    from docker.errors import DockerException

    try:
        yield
    except (DockerException, OSError) as error:
        raise HostError(str(getattr(error, "explanation", None) or error)) from None
