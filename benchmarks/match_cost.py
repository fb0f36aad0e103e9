"""The core-seconds that one match costs, from which a cluster can be sized. It needs Linux."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import LocalCluster

import arena_server
from arena_proto.rules import Rules
from arena_server.config.sandbox import SandboxSection
from arena_server.referee.setup import Setup
from arena_server.sandbox import open_sandbox
from arena_server.scheduling.planner import MAX_ISOLATED_LANES
from arena_server.seating.drivers import OverGrpc
from arena_server.strategies import load

EXAMPLES = Path(__file__).parents[1] / "examples"


@contextmanager
def one_core() -> Iterator[None]:
    """Make wall time the cost: `getrusage` misses a bot that is killed with its sandbox."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield
    os.sched_setaffinity(0, cores)


@one_core()
def on_a_worker(repeats: int = 3) -> None:
    driver = OverGrpc(open_sandbox("bubblewrap", SandboxSection()))
    learner = load("learner", "exp3.py", EXAMPLES)
    adversaries = {
        "the house": load("adversary", "bernoulli(gap=0.1, delay=lag(1))", Path()),
        "a submitted adversary": load("adversary", "toll.py", EXAMPLES),
    }
    for name, adversary in adversaries.items():
        for horizon in (100, 10_000):
            rules, costs = Rules(arms=4, horizon=horizon, span=2, memory=1), []
            for _ in range(repeats):
                before = time.perf_counter()
                setup = Setup(rules, "key", range(MAX_ISOLATED_LANES))
                results = driver.play(setup, learner, adversary)
                costs.append((time.perf_counter() - before) / setup.lanes)
                assert not any(result.fault for result in results)
            print(f"{horizon:,} rounds against {name}: {statistics.median(costs):.2f} s")


def at_the_centre(matches: int = 500) -> None:
    """A `LocalCluster` has its scheduler in this process, beside the coordinator."""
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, **loopback) as dask,
        tempfile.TemporaryDirectory() as store,
    ):
        keys = {"learners": "exp3", "adversaries": "bernoulli", "horizon": 100, "lanes": 1}
        keys |= {"in_process": True, "store": store, "cluster": dask.scheduler_address}
        arena_server.tournament(replicates=2, **keys)
        before = time.process_time()
        arena_server.tournament(replicates=2 + matches, **keys)
        each = (time.process_time() - before) / matches
        size = sum(file.stat().st_size for file in Path(store).iterdir()) / matches
    print(
        f"the coordinator and the scheduler: {1000 * each:.0f} ms, and {size:,.0f} bytes of store"
    )


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    on_a_worker()
    at_the_centre()
