"""The log of what a host has decided about entrants, such as an extension or a new token."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from arena_proto.errors import InputError
from arena_server.store import Store
from arena_server.store.store import read_setting, write_settings

REASON_LENGTH = 2_000


@dataclass(frozen=True)
class Decision:
    """`entrant` is the name at that time, and `ids` are those of the people that it concerned."""

    time: datetime
    decision: str
    entrant: str
    ids: str
    reason: str
    details: str


def record(
    db: sqlite3.Connection,
    decision: str,
    reason: str,
    entrant: str = "",
    ids: Iterable[str] = (),
    details: str = "",
) -> None:
    if len(reason) > REASON_LENGTH:
        raise InputError(f"a reason has at most {REASON_LENGTH:,} characters")
    said = reason.encode(errors="replace").decode()  # A terminal can pass bytes that are no text.
    row = datetime.now(UTC).timestamp(), decision, entrant, "; ".join(ids), said, details
    db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?)", row)
    note_change(db)


def listed(store: Store) -> list[Decision]:
    with store.database.reading() as db:
        rows = db.execute("SELECT * FROM decisions ORDER BY rowid").fetchall()
    return [Decision(datetime.fromtimestamp(time, UTC), *rest) for time, *rest in rows]


def note_change(db: sqlite3.Connection) -> None:
    """Tell a running server that one of the host's commands has changed the store."""
    write_settings(db, {"changes": changes(db) + 1})


def changes(db: sqlite3.Connection) -> int:
    return read_setting(db, "changes", int) or 0
