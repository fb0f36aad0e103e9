import os
import signal
import threading
from concurrent.futures import BrokenExecutor
from contextlib import closing

import psutil
import pytest

from arena_server.scheduling.workers import Pool
from commands import wait_until


def test_a_dead_worker_leaves_no_descriptor_or_thread():
    class Task:  # A local class travels to the worker by value.
        def __init__(self, dies=False):
            self.dies = dies

        def run(self, progress):
            return os._exit(1) if self.dies else os.getpid()

    def held():
        return psutil.Process().num_fds(), threading.active_count()

    def no_more_than(before):
        return all(now <= then for now, then in zip(held(), before, strict=True))

    with closing(Pool(1)) as pool:
        pool.submit(Task(), print).result()
        with_one_worker = held()

        with pytest.raises(BrokenExecutor):
            pool.submit(Task(dies=True), print).result()
        second = pool.submit(Task(), print).result()
        wait_until(lambda: no_more_than(with_one_worker), 10)

        os.kill(second, signal.SIGKILL)
        # The executor's threads end once it has seen the death.
        wait_until(lambda: threading.active_count() < with_one_worker[1])
        assert pool.submit(Task(), print).result() != second
        wait_until(lambda: no_more_than(with_one_worker), 10)
