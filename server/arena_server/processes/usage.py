"""What a process and those below it have used, as Linux's /proc tells it: see proc(5)."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    """Seconds on a core, and for each thread, the seconds for which it has waited for one."""

    cpu: float
    waits: dict[str, float]


def usage(first: int) -> Usage:
    """What the process `first` and its descendants have used. Without /proc, that is nothing."""
    processes = list(tree(first))
    waits = {
        thread.name: int(fields[1]) / 1e9
        for threads in processes
        for thread in threads
        if (fields := read(thread / "schedstat").split())
    }
    return Usage(sum(map(cpu_seconds, processes)), waits)


def tree(first: int) -> Iterator[list[Path]]:
    """Each process, as the folders in /proc of its threads."""
    waiting = [str(first)]
    while waiting:
        with suppress(OSError):
            threads = list(Path("/proc", waiting.pop(), "task").iterdir())
            waiting += (pid for thread in threads for pid in read(thread / "children").split())
            yield threads


def cpu_seconds(threads: list[Path]) -> float:
    """A process's own time, and that of the children that it has waited for."""
    fields = read(threads[0].parents[1] / "stat").rpartition(")")[2].split() if threads else []
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def read(path: Path) -> str:
    try:
        return path.read_text("latin-1")
    except OSError:  # The process has ended meanwhile, or this system has no such file.
        return ""
