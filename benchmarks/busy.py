"""Sandboxed bots on a busy machine: python benchmarks/busy.py

An honest learner uses half of its deadline in every move, and a slow one twice its deadline. Each
plays on a quiet machine, and beside ten busy processes for each core. It needs bubblewrap.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from arena_proto.rules import Rules
from arena_server.config.sandbox import SandboxSection
from arena_server.model.results import Result
from arena_server.processes.room import cores
from arena_server.referee.setup import Setup
from arena_server.sandbox import open_sandbox
from arena_server.seating.clock import Clock
from arena_server.seating.drivers import OverGrpc
from arena_server.strategies import from_files, load

LOAD, DEADLINE, LANES, ROUNDS = 10, 0.4, 4, 10
LEARNER = """
import time
from arena_clients import Learner

class Thinker(Learner):
    def act(self):
        return self.rng.integers(self.game.arms)

    def observe(self, observed):
        until = time.process_time() + {seconds}
        while time.process_time() < until:
            pass
"""


@contextmanager
def busy(processes: int) -> Iterator[None]:
    """Each has a session of its own, as a bot has, since Linux may share cores out by session."""
    with ExitStack() as stack:
        for _ in range(processes):
            loop = subprocess.Popen([sys.executable, "-c", "while 1: pass"], start_new_session=True)
            stack.enter_context(loop)
            stack.callback(loop.kill)
        yield


def play(seconds: float, lanes: int) -> list[Result]:
    driver = OverGrpc(open_sandbox("bubblewrap", SandboxSection()), Clock.of(DEADLINE))
    learner = from_files("learner", {"bot.py": LEARNER.format(seconds=seconds).encode()})
    setup = Setup(Rules(arms=4, horizon=ROUNDS, span=2, memory=1), "key", range(lanes))
    return driver.play(setup, learner, load("adversary", "bernoulli", Path()))


def main() -> None:
    print("| Busy processes | Seconds for a move | Honest lanes at fault | The slow bot's fault |")
    print("|---|---|---|---|")
    scores = []
    for processes in (0, LOAD * cores()):
        with busy(processes):
            began = time.perf_counter()
            honest = play(DEADLINE / 2, LANES)
            each = (time.perf_counter() - began) / ROUNDS
            [slow] = play(DEADLINE * 2, 1)
        faults = sum(result.fault is not None for result in honest)
        kind = slow.fault.kind if slow.fault else "none"
        print(f"| {processes} | {each:.2f} | {faults} of {LANES} | `{kind}` |", flush=True)
        scores.append([result.policy_regret for result in honest])
        if faults or kind != "deadline" or scores[-1] != scores[0]:
            sys.exit("the clock was not fair")


if __name__ == "__main__":
    main()
