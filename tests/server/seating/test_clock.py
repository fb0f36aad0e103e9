"""A bot is charged for its own time alone, and the house's time is the host's concern."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from arena_proto.errors import Foul, HostError
from arena_proto.messages import AdversaryStart, Block, Sums
from arena_proto.rules import Rules
from arena_server.processes.usage import Usage, usage
from arena_server.referee.setup import Setup
from arena_server.seating.clock import Clock
from arena_server.seating.drivers import OverGrpc
from arena_server.seating.timer import Timer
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


def wall_seconds(confined, cpu_share, queued_share, answers_after=None):
    """When a bot that runs, and waits for a core, for these shares of the time is at fault."""
    now = 0.0
    clock = Clock(move=1, per_message=0.02, per_round=0, reserve=2)
    timer = Timer(clock, 1, lambda: Usage(cpu_share * now, queued_share * now), confined)
    sums = Sums(np.zeros((1, 1)), True)
    timer.begin(sums, now)
    try:
        while now < 200:
            now += answers_after or 0.1
            if answers_after:
                timer.end(now)
                timer.begin(sums, now)
            else:
                timer.check(now)
    except Foul:
        return now
    return None


@pytest.fixture
def idle_referee(monkeypatch):
    monkeypatch.setattr("arena_server.seating.timer.queued_seconds", lambda: 0.0)
    monkeypatch.setattr("time.thread_time", lambda: 0.0)


@pytest.mark.parametrize(
    ("cpu_share", "queued_share", "unconfined", "confined"),
    [
        pytest.param(0, 0, 1, 3, id="asleep"),
        pytest.param(1, 0, 1, 1, id="running"),
        pytest.param(2, 0, 1, 0.5, id="running on two cores"),
        pytest.param(0.1, 0.9, 9.1, 10, id="on a busy machine"),
        pytest.param(1, 0.75, 1, 1, id="kept waiting by its own threads"),
        pytest.param(0, 1, 45, 50, id="never given a core"),
    ],
)
def test_a_deadline_of_a_second_leaves_out_the_wait_for_a_core(
    idle_referee, cpu_share, queued_share, unconfined, confined
):
    assert wall_seconds(False, cpu_share, queued_share) == pytest.approx(unconfined, abs=0.21)
    assert wall_seconds(True, cpu_share, queued_share) == pytest.approx(confined, abs=0.21)


def test_quick_answers_draw_their_cpu_time_from_the_budget(idle_referee):
    assert wall_seconds(True, 0.1, 0.9, answers_after=0.1) is None
    assert wall_seconds(True, 1, 0, answers_after=0.1) == pytest.approx(2.8, abs=0.5)
    assert wall_seconds(True, 0, 0, answers_after=0.1) == pytest.approx(15.3, abs=0.6)


def test_this_process_is_seen_to_use_the_cpu_time_that_it_does():
    before = sum(os.times()[:4])
    used = usage(os.getpid())
    assert used.cpu >= before - 0.05
    assert not used.reading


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
    timer.begin(AdversaryStart(Rules(arms=50, horizon=1000, span=2, memory=memory), [b""]), 0)
    assert timer.begin(Block(range(1000)), 0) == pytest.approx(seconds)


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
