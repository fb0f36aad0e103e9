"""A server that is killed, or whose disk fills, loses nothing."""

import resource
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from arena_clients import entering
from arena_proto.bandit_arena.v1 import contest_pb2 as pb
from arena_proto.errors import HostError
from arena_server.store import Store
from serving import CONTEST, learner, serving

pytestmark = pytest.mark.timeout(1200)

KILLS = Path(__file__).parents[3] / "benchmarks" / "kills.py"
GOOD = learner().encode()


def query(store, sql):
    with closing(sqlite3.connect(store.database.path)) as db:
        return db.execute(sql).fetchall()


def test_after_a_kill_in_each_phase_nothing_is_lost_or_doubled_and_the_grades_are_the_same(
    tmp_path,
):
    run, wrong = runpy.run_path(str(KILLS))["compare"](tmp_path, kills=3, seed=0)
    assert wrong == []
    assert run.killed == {"trials": 1, "ranked matches": 1, "final": 1}
    assert [trial for _, trial, _ in run.outcome["trials"]] == ["failed", "failed", "passed"]
    grades = [row for row in run.outcome["grades after the final"] if "matches" in row]
    assert [(row["version"], row["matches"]) for row in grades if row["entrant"]] == [(3, 2)]


def test_a_full_disk_gives_a_clear_error_and_the_contest_goes_on_once_there_is_room(tmp_path):
    large = GOOD + b"#" * 2**20
    with serving(tmp_path, CONTEST) as server:
        ada, store = server.remote("ada"), Store(server.store)
        server.settled(entries=2)
        # No file of the server's can now grow past this, just as if the disk had ended there.
        unlimited = resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2**19, unlimited))
        with pytest.raises(HostError, match=r"cannot use the store.*full"):
            entering.submit(ada, "bot.py", large, "learner")
        assert not entering.status(ada).submissions
        assert entering.leaderboard(ada).matches_played == 2
        assert query(store, "PRAGMA integrity_check") == [("ok",)]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        sent = entering.submit(ada, "bot.py", large, "learner")
        assert (sent.version, sent.trial) == (1, pb.TRIAL_PENDING)
