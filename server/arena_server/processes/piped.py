"""A process that is talked to through its standard input and output."""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from io import FileIO
from typing import Any

from arena_server.processes.child import Child, child


@dataclass(frozen=True)
class Piped:
    """`input` and `output` are our ends of its pipes. Neither ever blocks."""

    process: Child
    input: FileIO
    output: FileIO


@asynccontextmanager
async def piped(
    command: Sequence[str], log: Callable[[str], object], **options: Any
) -> AsyncIterator[Piped]:
    """Run `command`, with its standard error going to `log`."""
    async with AsyncExitStack() as stack:
        stdin, writer = (stack.enter_context(end) for end in pipe())
        reader, stdout = (stack.enter_context(end) for end in pipe())
        with stdin, stdout:
            running = child(command, log, stdin=stdin, stdout=stdout, **options)
            process = await stack.enter_async_context(running)
        for ours in (writer, reader):
            os.set_blocking(ours.fileno(), False)
        yield Piped(process, writer, reader)


def pipe() -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return FileIO(reading), FileIO(writing, "w")
