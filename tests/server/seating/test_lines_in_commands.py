"""Each command that takes a bot takes one that reads and writes lines."""

import json
import sys

import pytest

from commands import arena_here
from serving import serving

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes that can be polled")

BOTS = {
    "learner.sh": "while read line; do echo 1 1000000; done",
    "adversary.sh": """
read arms rest; echo ready
losses="0.25$(printf ' 0.75%.0s' $(seq 2 $arms))"
while read question t action loss; do
    if [ $question = split ]; then echo $loss; else echo $losses; fi
done""",
    "chatty.sh": "read line; echo hello; read line",
}
LEARNER, ADVERSARY, CHATTY = (f'stdio("sh", "{name}")' for name in BOTS)


@pytest.fixture
def run(tmp_path):
    for name, script in BOTS.items():
        (tmp_path / name).write_text(script)
    return lambda *words: arena_here(*words, cwd=tmp_path)


def test_play(run):
    rules = "--horizon", 20, "--replicates", 3, "--json"
    done = run("play", "--learner", LEARNER, "--adversary", ADVERSARY, *rules)
    assert [match["policy_regret"] for match in json.loads(done.stdout)["matches"]] == [10] * 3


def test_check(run):
    assert run("check", LEARNER, "--horizon", 20).stdout.endswith("The learner passed.\n")
    assert run("check", ADVERSARY, "--seat", "adversary", "--horizon", 20).returncode == 0
    failed = run("check", CHATTY, "--horizon", 20)
    assert failed.returncode == 1
    assert "standard error" in failed.stdout


def test_connect_in_either_seat_and_against_one_of_the_house(run, tmp_path):
    contest = f"""
        learners = [{{ spec = '{LEARNER}', label = "second arm" }}]
        adversaries = [{{ spec = '{ADVERSARY}', label = "first is best" }}]
        contest.practice = ["second arm", "first is best"]
        game.horizon = 20
    """
    with serving(tmp_path, contest) as server:
        flags = "--server", server.address, "--token", server.remote("ada").token, "--json"
        for spec, seat in ((LEARNER, "learner"), (ADVERSARY, "adversary")):
            done = run("connect", spec, "--seat", seat, *flags)
            assert done.returncode == 0, done.stderr
            [match] = json.loads(done.stdout)["matches"]
            assert (match["fault"], match["policy_regret"]) == (None, 10)
        failed = run("connect", CHATTY, "--seat", "learner", *flags)
    assert failed.returncode == 1
    assert "wrote 'hello' where an arm was due" in failed.stderr
