"""One worker's share of this machine, for the processes of its lanes."""

import os
import sys
from pathlib import Path

from arena_server.processes.usage import read

ROOT = Path("/")

# The rest is for the referees, the house, trials and the machine's other work.
_MEMORY_SHARE = 3 / 4
_OWN_FILES, _FILES_FOR_A_PROCESS = 128, 8

_workers = 1


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def share_among(workers: int) -> None:
    """This process is one of `workers`. It takes it that there is at least one for each core."""
    global _workers
    _workers = workers


def room_mb() -> int:
    """The memory for this worker's lanes."""
    return int(_MEMORY_SHARE * _memory_bytes() / 2**20 / max(_workers, cores()))


def most_processes(each_mb: int) -> int:
    """How many lanes' processes of that size fit in its memory and its limit on open files."""
    if sys.platform == "win32":
        return 1
    files = os.sysconf("SC_OPEN_MAX")
    return min(room_mb() // each_mb, (files - _OWN_FILES) // _FILES_FOR_A_PROCESS)


def _memory_bytes() -> int:
    """The machine's memory, or the least limit of this process's cgroups and those above them."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for line in read(ROOT / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # Version 1, and 2.
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            text = read(ROOT / "sys/fs/cgroup" / controllers / folder / name).strip()
            limits += [int(text)] if text.isdigit() else []
    return min(limits)
