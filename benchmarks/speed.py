"""The arena's speed beside its yardsticks: python benchmarks/speed.py [--repeats N] [NAME ...]"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yardsticks
from timing import ARENA, Comparison, compare, play, run

from arena_proto.rules import Rules
from arena_server.config.sandbox import SandboxSection
from arena_server.referee.setup import Setup
from arena_server.sandbox import open_sandbox
from arena_server.seating.drivers import OverGrpc
from arena_server.strategies import load

LAG, BAIT = "bernoulli(delay=lag(1))", "bernoulli(delay=bait)"
TOURNAMENT = """
seed = 1
replicates = 64
learners = ["exp3", "exp3ix", "exp3p", "minibatch(exp3)"]
adversaries = ["bernoulli(gap=sweep(0.02, 0.05, 0.1, 0.2), delay=lag(1))"]
game = { arms = 10, horizon = 20_000 }
"""


def rate(
    yardstick: Callable[[], float], learner: str, adversary: str, *flags: str, **counts: int
) -> tuple[float, float]:
    """Rounds a second of the whole command, and of the yardstick just before and after it."""
    counts = {"arms": 10, "horizon": 20_000, "replicates": 256} | counts
    before = yardstick()
    seconds = play(learner, adversary, *flags, **counts).seconds
    return counts["horizon"] * counts["replicates"] / seconds, (before + yardstick()) / 2


def second_worker() -> tuple[float, float]:
    def seconds(workers: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "tournament.toml")).write_text(TOURNAMENT)
            flags = "--store", folder, "--in-process", "--workers", workers
            return run(*ARENA, "tournament", file, *flags).seconds

    return seconds(1), seconds(2)


def sandboxed_match(matches: int = 5) -> tuple[float, float]:
    host = OverGrpc(open_sandbox("bubblewrap", SandboxSection()))
    learner = load("learner", yardsticks.SIMPLE_EXP3, Path())
    adversary = load("adversary", LAG, Path())
    setup = Setup(Rules(arms=10, horizon=100, span=2, memory=1), "key")
    match = start = 0.0
    for _ in range(matches):
        began = time.perf_counter()
        [result] = host.play(setup, learner, adversary)
        match += time.perf_counter() - began
        start += run(sys.executable, "-c", "import grpc, numpy").seconds
        if result.fault:
            sys.exit(f"the sandboxed match failed: {result.fault.reason}")
    return match / matches, start / matches


one_lane = partial(rate, yardsticks.relay, "exp3", replicates=1)
lanes = partial(rate, yardsticks.river, "exp3")
holds = partial(rate, yardsticks.river, "minibatch(exp3)", arms=4, horizon=10**6, replicates=32)
simple = partial(rate, yardsticks.simple_exp3, str(yardsticks.SIMPLE_EXP3), LAG, horizon=3_000)

COMPARISONS = [
    Comparison("one-lane", "`exp3`, one lane; the relay", "≥ 0.75", partial(one_lane, LAG)),
    Comparison("one-lane-adaptive", "the same under `bait`", "", partial(one_lane, BAIT)),
    Comparison("lanes", "`exp3`, 256 replicates; river", "≥ 2", partial(lanes, LAG)),
    Comparison("lanes-adaptive", "the same under `bait`", "", partial(lanes, BAIT)),
    Comparison("holds", "`minibatch(exp3)`, 32 replicates; river", "≥ 10", partial(holds, LAG)),
    Comparison("masked", "the same against `multiscale`", "≥ 10", partial(holds, "multiscale")),
    Comparison(
        "in-process",
        "`exp3`, 256 replicates, in process; river",
        "≥ 15",
        partial(lanes, LAG, "--in-process"),
    ),
    Comparison("simple", "`examples/exp3.py`, 256 replicates; its bare loop", "≥ 0.6", simple),
    Comparison("workers", "seconds for a tournament on 1 worker; on 2", "≥ 1.7", second_worker),
    Comparison("sandbox", "seconds for a sandboxed match; to start Python", "< 3", sandboxed_match),
]

if __name__ == "__main__":
    compare(COMPARISONS)
