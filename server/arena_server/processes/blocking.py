"""Waiting for a coroutine from ordinary code."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")


def run_blocking(
    coroutine: Coroutine[Any, Any, T], interrupt: Callable[[], None] = lambda: None
) -> T:
    """Like `asyncio.run`, but on a thread, because a notebook's own loop is already running.

    On Ctrl-C the coroutine is cancelled, and has cleared up by the time that this raises.
    `interrupt` is called then, to end any work that would keep the loop from cancelling it.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())  # So it is not logged.

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            while not running.done():
                wait([running], timeout=1)  # On Windows, Ctrl-C interrupts no wait.
            running.result()
        except BaseException:
            if not running.done():
                loop.call_soon_threadsafe(task.cancel)
                interrupt()
            raise
    return task.result()
