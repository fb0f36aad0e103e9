"""Format 1 kept no kind for a fault, so the upgrade finds one from the words of version 0.1.0."""

import json
import sqlite3
from contextlib import closing

import pytest

from arena_server.store import Store
from arena_server.store.lock import InUse, locked
from release.releases import arena, rows, unpack

REASONS = {
    "gave_up": ["my socket closed", "sent my regards", "exited with honour"],
    "slow_start": ["took more than 30 s to start"],
    "deadline": ["missed the deadline of 5 s for one message", "used up its time budget"],
    "ended": ["was ended by signal 9 (Killed)", "disconnected"],
    "limit": ["used more than its 1,024 MB of memory", "used more than its 60 s of CPU time"],
    "hold": ["held for 0 rounds; a hold lasts from 1 to 10,000,000,000"],
    "function": [
        "gave a function that is not convex: a norm has the weight -1",
        "gave a coefficient of 2000.0, outside ±1,000",
    ],
    "memory": ["left its baseline in round 3 at memory 0: …", "asked 1.0 in settled round 4, …"],
    "lag": [
        "sent a part at lag 2, but a span of 2 allows lags 0 to 1",
        "planned 3 parts, but the span allows 1 to 2",
    ],
    "split": ["sent a part of -1.0; a part is a number, 0 or more"],
    "too_large": ["sent a baseline past the spool's limit"],
    "protocol": ["sent a move for round 2 in round 1", "sent Move where Plan was due"],
}


@pytest.fixture
def store(tmp_path):
    return unpack("0.1.0", tmp_path) / "tournament"


def query(store, statement, *values):
    with closing(sqlite3.connect(store / "arena.sqlite")) as db, db:
        return db.execute(statement, values).fetchall()


def test_the_faults_that_the_release_stored_get_their_kinds(store):
    faulted = [row for row in rows(arena("export", store)) if row["fault"]]
    assert {(r[r["fault_seat"]].partition(":")[2], r["fault_kind"]) for r in faulted} == {
        ("Raises", "exception"),
        ("Strays", "action"),
        ("Exits", "ended"),
        ("Overcharges", "loss"),
        ("Shortchanges", "split"),
    }


def test_each_other_reason_gets_its_kind_and_keeps_its_place_and_words(store):
    wanted = [(kind, reason) for kind, reasons in REASONS.items() for reason in reasons]
    faults = [{"seat": "learner", "round": 1, "reason": r, "details": ""} for _, r in wanted]
    statement = "UPDATE matches SET faults = ? WHERE rowid = 1 RETURNING pairing, replicate"
    [(pairing, replicate)] = query(store, statement, json.dumps(faults))
    _, result = Store(store).match(f"{pairing}-{replicate}")
    assert [(fault.kind, fault.reason) for fault in result.faults] == wanted


def test_reading_leaves_the_format_and_writing_upgrades_it(store):
    exported = arena("export", store, "--curves")
    assert query(store, "PRAGMA user_version") == [(1,)]
    Store(store)
    assert query(store, "PRAGMA user_version") == [(2,)]
    assert arena("export", store, "--curves") == exported


def test_a_store_is_not_upgraded_under_the_release_that_is_serving_it(store, monkeypatch):
    monkeypatch.setattr("arena_server.store.database._UPGRADE_SECONDS", 0)
    with locked(store), pytest.raises(InUse):
        Store(store)
    assert query(store, "PRAGMA user_version") == [(1,)]
