"""How far a contest has come. It only ever moves down this list."""

import sqlite3
from typing import Literal, TypeAlias, get_args

from arena_server.store import Store
from arena_server.store.damage import decoding, require
from arena_server.store.store import read_setting, write_settings

Phase: TypeAlias = Literal[
    "open",  # It takes submissions, and plays the ladder.
    "closing",  # It takes only those with an extension, and plays the last trials.
    "final",  # It plays every pairing again, on fresh seeds.
    "closed",  # The standings are frozen, and the keys public.
]


def read_phase(db: sqlite3.Connection) -> Phase:
    phase: Phase = read_setting(db, "phase") or "open"
    with decoding("the contest's phase"):
        require(phase in get_args(Phase))
    return phase


def phase_of(store: Store) -> Phase:
    with store.database.reading() as db:
        return read_phase(db)


def move_on(store: Store, start: Phase, end: Phase) -> None:
    """Take the contest to `end` if it is still at `start`."""
    with store.database.writing() as db:
        if read_phase(db) == start:
            write_settings(db, {"phase": end})


def stall_of(store: Store) -> str | None:
    """What keeps the process that holds `store` from playing on, if anything does."""
    stall: str | None = store.setting("stall")
    return stall


def note_stall(store: Store, stall: str | None) -> None:
    if stall != stall_of(store):
        with store.database.writing() as db:
            write_settings(db, {"stall": stall})
