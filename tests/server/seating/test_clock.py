"""A bot is charged for its own time alone, and the house's time is the host's concern."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from arena_proto.errors import HostError
from arena_proto.messages import AdversaryStart, Block
from arena_proto.rules import Rules
from arena_server.processes.usage import Usage, usage
from arena_server.referee.setup import Setup
from arena_server.seating.clock import Clock, Timer
from arena_server.seating.drivers import OverGrpc
from arena_server.seating.stopwatch import Stopwatch
from arena_server.strategies import load
from commands import ARENA, wait_until

LEARNER = """
import os, time
from pathlib import Path
from arena_clients import Learner
class Mine(Learner):
    def act(self):
        return 0
    def observe(self, observed):
        {}
"""


def counted(seconds, cpu_share=0.0, waiting_share=0.0):
    """What counts of a wait in which the bot ran, and waited for a core, for these shares."""
    now = 0.0
    watch = Stopwatch(now, lambda: Usage(cpu_share * now, {"1": waiting_share * now}))
    for step in range(round(seconds * 10) + 1):
        now = step / 10
        watch.step(now)
        watch.excuse()
    return watch.seconds


@pytest.mark.parametrize(
    ("cpu_share", "waiting_share", "seconds"),
    [
        pytest.param(0, 0, 10, id="asleep"),
        pytest.param(1, 0, 10, id="running"),
        pytest.param(0.25, 0.75, 2.5, id="on a busy machine"),
        pytest.param(1, 0.75, 10, id="kept waiting by its own threads"),
        pytest.param(0, 1, 0.5, id="never given a core"),
    ],
)
def test_time_spent_waiting_for_a_core_hardly_counts(cpu_share, waiting_share, seconds):
    assert counted(10, cpu_share, waiting_share) == pytest.approx(seconds)


def test_this_process_is_seen_to_use_the_cpu_time_that_it_does():
    before = sum(os.times()[:4])
    used = usage(os.getpid())
    assert used.cpu >= before - 0.05
    assert str(os.getpid()) in used.waits


def test_a_match_that_is_suspended_past_the_deadline_goes_on_with_no_fault(tmp_path):
    waits = "Path('asked').touch()\n        while not Path('resumed').exists(): time.sleep(0.01)"
    (tmp_path / "bot.py").write_text(LEARNER.format(waits))
    words = "--learner bot.py --adversary bernoulli --horizon 2 --move-seconds 2".split()  # noqa: SIM905
    with subprocess.Popen([*ARENA, "play", *words], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        try:
            wait_until((tmp_path / "asked").exists)
            run.send_signal(signal.SIGSTOP)
            time.sleep(2.5)
        finally:
            run.send_signal(signal.SIGCONT)
            time.sleep(0.3)
            (tmp_path / "resumed").touch()
        assert run.wait(60) == 0, run.stdout.read()


@pytest.mark.parametrize(("memory", "seconds"), [(0, 5 + 1.5), (1, 5 + 26)])
def test_the_deadline_for_a_baseline_grows_with_the_losses_behind_it(memory, seconds):
    timer = Timer(Clock(), lanes=1)
    timer.allow(AdversaryStart(Rules(arms=50, horizon=1000, span=2, memory=memory), [b""]))
    assert timer.allow(Block(range(1000))) == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("act", "reason"),
    [("time.sleep(600)", "missed the deadline"), ("os.kill(os.getpid(), 9)", "signal 9")],
)
def test_a_house_bot_that_hangs_or_is_killed_is_a_failure_of_the_host(tmp_path, act, reason):
    (tmp_path / "bot.py").write_text(LEARNER.format(act))
    learner, adversary = load("learner", "bot.py", tmp_path), load("adversary", "parity", Path())
    driver = OverGrpc(clock=Clock(move=0.05), house=frozenset([learner.id]))
    with pytest.raises(HostError, match=f"the house's learner .*{reason}"):
        driver.play(Setup(Rules(arms=2, horizon=2, span=2, memory=1), "key"), learner, adversary)
