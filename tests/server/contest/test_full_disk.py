"""A server whose disk fills loses nothing."""

import resource
import sqlite3
from contextlib import closing

import pytest

from arena_clients import entering
from arena_proto.bandit_arena.v1 import contest_pb2 as pb
from arena_proto.errors import HostError
from arena_server.store import Store
from serving import CONTEST, learner, serving

GOOD = learner().encode()


def query(store, sql):
    with closing(sqlite3.connect(store.database.path)) as db:
        return db.execute(sql).fetchall()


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
