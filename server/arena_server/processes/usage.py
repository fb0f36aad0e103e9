"""What a process and those below it have used, as Linux's /proc tells it: see proc(5).

It is read often, so paths here are strings, and files are read without Python's buffers.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    """Seconds on a core, and seconds for which its threads were ready to run and had no core.

    It is `reading` if every thread waits for a pipe or for a child, so only input can wake it.
    """

    cpu: float = 0.0
    queued: float = 0.0
    reading: bool = False


def usage(first: int) -> Usage:
    """What the process `first` and its descendants have used. Without /proc, that is nothing."""
    processes = list(tree(first))
    threads = [thread for threads in processes for thread in threads]
    reading = bool(threads) and all(map(_is_reading, reversed(threads)))
    return Usage(sum(map(cpu_seconds, processes)), sum(map(queued_seconds, threads)), reading)


def _is_reading(thread: str) -> bool:
    # bubblewrap's own processes wait for their child in another way.
    place = read(f"{thread}/wchan")
    return place.endswith(("pipe_read", "do_wait")) or read(f"{thread}/comm") == "bwrap\n"


def tree(first: int) -> Iterator[list[str]]:
    """Each process, as the folders in /proc of its threads."""
    waiting = [str(first)]
    while waiting:
        with suppress(OSError):
            folder = f"/proc/{waiting.pop()}/task"
            threads = [f"{folder}/{name}" for name in os.listdir(folder)]  # noqa: PTH208
            waiting += (pid for thread in threads for pid in read(f"{thread}/children").split())
            yield threads


def cpu_seconds(threads: list[str]) -> float:
    """A process's own time, and that of the children that it has waited for."""
    fields = read(f"{threads[0]}/../../stat").rpartition(")")[2].split() if threads else []
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def queued_seconds(thread: str = "/proc/thread-self") -> float:
    fields = read(f"{thread}/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0.0


def read(path: str | Path) -> str:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.readall().decode("latin-1")
    except OSError:  # The process has ended meanwhile, or this system has no such file.
        return ""
