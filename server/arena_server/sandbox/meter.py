"""Limiting the memory and CPU time of a bot's processes in total. An rlimit covers only one."""

import re
import time

from arena_server.config.sandbox import SandboxSection
from arena_server.processes.child import Child
from arena_server.processes.usage import cpu_seconds, read, tree

_PERIOD_SECONDS = 0.25


def watch(bot: Child, first: int, limits: SandboxSection) -> None:
    """Until `bot` ends, stop it if the process `first` and those below it use too much."""
    while True:
        time.sleep(_PERIOD_SECONDS)
        if bot.exit.done():
            return None
        processes = list(tree(first))
        # The cheap figure counts a page once for each process that shares it.
        if all(
            sum(_kilobytes(threads, exact) for threads in processes) > 1024 * limits.memory_mb
            for exact in (False, True)
        ):
            return bot.kill(limits.out_of_memory)
        if sum(map(cpu_seconds, processes)) > limits.cpu_seconds:
            return bot.kill(limits.out_of_cpu)


def _kilobytes(threads: list[str], exact: bool) -> int:
    # Any thread gives the whole process's figure, except one that has ended.
    for thread in threads:
        shares = read(f"{thread}/smaps_rollup") if exact else ""
        text = shares or read(f"{thread}/status")
        if sizes := re.findall(r"^(?:Rss|Pss_)(?:Anon|Shmem):\s*(\d+)", text, re.MULTILINE):
            return sum(map(int, sizes))
    return 0
