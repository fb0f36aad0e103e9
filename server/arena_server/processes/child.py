"""Running a bot's process: reading its output, and killing it with all that it started."""

import asyncio
import codecs
import signal
import subprocess
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, TypeVar

from arena_proto.errors import Foul
from arena_server.processes.reaper import kill_group, reaped
from arena_server.processes.usage import Usage, usage

T = TypeVar("T")

OUTPUT_BYTES = 2**20


class Child:
    """A running process. `exit` is a future of how it ended, as a `Foul`.

    `wait` blocks until it ends. `chunks` is what it prints, and `output` gets the first MiB.
    """

    def __init__(
        self,
        wait: Callable[[], Foul],
        kill: Callable[[], object],
        chunks: Iterable[bytes],
        output: Callable[[str], object],
        usage: Callable[[], Usage] | None = None,
    ) -> None:
        self._kill, self.usage = kill, usage
        self._cause: Foul | None = None
        self._loop = asyncio.get_running_loop()
        # Two threads, because a grandchild can hold the pipe open after the child has gone.
        self.exit = self._on_thread(lambda: self._ending(wait()))
        self.drained = self._on_thread(lambda: _drain(chunks, output))

    def kill(self, cause: Foul | None = None) -> None:
        """End it, from any thread. `exit` then gives `cause`, if there is one."""
        self._cause = self._cause or cause
        self._kill()

    async def end(self) -> None:
        self.kill()
        both: list[asyncio.Future[Any]] = [self.exit, self.drained]
        await asyncio.wait(both, timeout=1)

    def _ending(self, seen: Foul) -> Foul:
        return self._cause or seen

    def _on_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        future: asyncio.Future[T] = self._loop.create_future()

        def report() -> None:
            result = work()
            with suppress(RuntimeError):  # The match is over, and its loop closed.
                self._loop.call_soon_threadsafe(future.set_result, result)

        threading.Thread(target=report, daemon=True).start()
        return future


def _drain(chunks: Iterable[bytes], output: Callable[[str], object]) -> None:
    room = OUTPUT_BYTES
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    for chunk in chunks:
        if room > 0:
            cut = "\n[the rest of this bot's output is dropped]\n" * (len(chunk) >= room)
            with suppress(OSError):
                output(decode(chunk[:room]) + cut)
            room -= len(chunk)


def how_it_ended(status: int) -> Foul:
    if status >= 0:
        return Foul("ended", f"exited with status {status}")
    return Foul("ended", f"was ended by signal {-status} ({signal.strsignal(-status)})")


@asynccontextmanager
async def child(
    command: Sequence[str],
    output: Callable[[str], object],
    describe: Callable[[int], Foul] = how_it_ended,
    watch: Callable[[Child, int], None] | None = None,
    stdout: IO[bytes] | None = None,
    **options: Any,
) -> AsyncIterator[Child]:
    """Run `command`, with what it prints on either stream going to `output`.

    If `stdout` names another place for that stream, `output` gets standard error alone.
    `describe` puts its exit status into words. `watch` runs beside it, and is given its id.
    """
    process = subprocess.Popen(
        command,
        bufsize=0,
        stdout=stdout or subprocess.PIPE,
        stderr=subprocess.PIPE if stdout else subprocess.STDOUT,
        start_new_session=True,
        **options,
    )

    def chunks() -> Iterator[bytes]:
        printed = process.stdout or process.stderr
        assert printed is not None
        with printed as pipe:
            yield from iter(lambda: pipe.read(2**16), b"")

    with reaped(process.pid):
        running = Child(
            lambda: describe(process.wait()),
            lambda: kill_group(process.pid),
            chunks(),
            output,
            lambda: usage(process.pid),
        )
        try:
            if watch:
                threading.Thread(target=watch, args=(running, process.pid), daemon=True).start()
            yield running
        finally:
            await running.end()
