"""The bubblewrap sandbox: Linux namespaces, rlimits and a seccomp filter, with no daemon."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from io import FileIO
from pathlib import Path

from arena_proto.errors import HostError
from arena_server.config.sandbox import SandboxSection
from arena_server.processes.child import Child, child
from arena_server.processes.piped import pipe
from arena_server.sandbox import meter
from arena_server.sandbox.engine import (
    NOBODY,
    OPEN_FILES,
    PIPES,
    SCRATCH,
    SDK,
    VARIABLES,
    BotCommand,
    ending,
    sdk_folders,
)
from arena_server.sandbox.namespaces import namespace_remedy
from arena_server.sandbox.runtime import Runtime
from arena_server.sandbox.syscalls import syscall_filter

_START_SECONDS = 60
_DEVICES = ("/dev/null", "/dev/random", "/dev/urandom")
# The last step before the bot's own code reports on standard input, which is a pipe to us.
# Whatever goes wrong before that line is the host's failure, and whatever follows is the bot's.
_REPORT_AND_RUN = 'echo >&0 && exec "$@" </dev/null'


class Bubblewrap:
    @staticmethod
    def remedy() -> str:
        bwrap = shutil.which("bwrap")
        return (bwrap and namespace_remedy(os.path.realpath(bwrap))) or (
            "it needs Linux, the packages bubblewrap and util-linux, and the right to make user "
            "namespaces, which in a container takes the options in compose.yaml"
        )

    def __init__(self, section: SandboxSection) -> None:
        if sys.platform != "linux":
            raise HostError("this is not Linux")
        if not Path("/proc/thread-self/children").exists():
            raise HostError("the kernel lacks CONFIG_PROC_CHILDREN, by which a bot is metered")
        self._limits = section
        self._bwrap = _find("bwrap")
        self._filter = syscall_filter()
        self._runtime = Runtime.of(section.python or sys.executable)
        self._sdk = sdk_folders()
        self.python = self._runtime.python
        self.shown = [*self._runtime.paths, *self._sdk.values()]

    @asynccontextmanager
    async def run(
        self, bot_command: BotCommand, output: Callable[[str], object]
    ) -> AsyncIterator[Child]:
        said: list[str] = []
        begun = False

        def hear(text: str) -> None:
            output(text)
            if not begun:
                said.append(text)

        async with AsyncExitStack() as stack:
            report, reporter = (stack.enter_context(end) for end in pipe())
            rules, ruler = (stack.enter_context(end) for end in pipe())
            with ruler:
                ruler.write(self._filter)
            with reporter:
                bot = await stack.enter_async_context(
                    child(
                        self._command(bot_command, rules.fileno()),
                        hear,
                        describe=partial(ending, limits=self._limits),
                        watch=partial(meter.watch, limits=bot_command.metered(self._limits)),
                        stdin=reporter,
                        pass_fds=[rules.fileno()],
                        # Not on the command line, where any user could read the ticket.
                        env=self._variables(bot_command),
                    )
                )
            if not (begun := await _reported(report)):
                bot.kill()
                await bot.drained
                raise HostError("".join(said).strip() or f"no sign of life in {_START_SECONDS} s")
            yield bot

    def _variables(self, bot_command: BotCommand) -> dict[str, str]:
        return {
            **VARIABLES,
            "PATH": f"{Path(self.python).parent}:/usr/local/bin:/usr/bin:/bin",
            "PYTHONPATH": ":".join([SDK, *self._runtime.user_packages]),
            **bot_command.variables,
        }

    def _command(self, bot_command: BotCommand, rules: int) -> list[str]:
        limits = self._limits
        files = {str(path): path for path in self._runtime.paths}
        files |= {**self._sdk, **bot_command.files}
        words = [self._bwrap]
        if os.geteuid() == 0:
            # Root is exempt from the limit on processes, so it must drop its rights first. But the
            # files may lie where only root can go, so an outer bwrap first lays them out.
            words += ["--die-with-parent", "--dir", "/tmp", "--bind", "/proc", "/proc"]
            words += _mounts({**files, self._bwrap: Path(self._bwrap)})
            words += [_find("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            words += [self._bwrap]
            files = {place: Path(place) for place in files}
        # `child` has made a session with no terminal. Another would put the sandbox's first
        # process outside the group that is killed.
        words += ["--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL"]
        words += ["--uid", str(NOBODY), "--gid", str(NOBODY), "--hostname", "sandbox"]
        words += ["--size", str(limits.disk_mb * 2**20), "--tmpfs", SCRATCH, *_mounts(files)]
        words += ["--symlink", SCRATCH, "/dev/shm"]
        # These usually lead into /proc. Standard error is a pipe with no name.
        words += ["--symlink", "/dev/null", "/dev/stderr"]
        if bot_command.pipes:
            words += ["--symlink", f"{PIPES}/input", "/dev/stdin"]
            words += ["--symlink", f"{PIPES}/output", "/dev/stdout"]
        # There is no /proc, but the loader reads this link to find a relocatable Python's library.
        words += ["--symlink", str(Path(self.python).resolve()), "/proc/self/exe"]
        words += ["--remount-ro", "/", "--chdir", bot_command.folder, "--seccomp", str(rules)]
        # Set in here, the limit on processes counts this sandbox alone and not all of the user's.
        words += [_find("prlimit"), f"--nproc={limits.processes}", f"--nofile={OPEN_FILES}"]
        words += [f"--data={limits.memory_mb * 2**20}", "--core=0"]
        words += [f"--cpu={limits.cpu_seconds}:{limits.cpu_seconds + 1}"]
        return [*words, "/bin/sh", "-c", _REPORT_AND_RUN, "sandbox", *bot_command.words]


def _mounts(files: dict[str, Path]) -> list[str]:
    # Left to itself, bwrap would make these folders for their owner alone.
    folders = sorted({folder for place in (*files, *_DEVICES) for folder in Path(place).parents})
    steps = [
        *(("--dir", str(folder)) for folder in folders),
        *(("--ro-bind", str(path), place) for place, path in files.items()),
        *(("--dev-bind", device, device) for device in _DEVICES),
    ]
    return [word for step in steps for word in step]


def _find(program: str) -> str:
    if not (path := shutil.which(program)):
        raise HostError(f"{program} is not installed")
    return path


async def _reported(report: FileIO) -> bool:
    """Whether a byte comes before `report` closes."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(report, readable.set)
    try:
        await asyncio.wait_for(readable.wait(), _START_SECONDS)
    except TimeoutError:
        return False
    finally:
        loop.remove_reader(report)
    return bool(report.read(1))
