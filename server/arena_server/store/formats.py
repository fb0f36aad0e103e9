"""The store's formats: telling which one a file has, and upgrading it."""

import sqlite3
from pathlib import Path

from arena_proto.errors import InputError

APPLICATION_ID = int.from_bytes(b"BAre")
PAGE_BYTES = 4096

MIGRATIONS = [Path(__file__).with_name(f"schema_{version}.sql") for version in (1, 2)]
"""Script n takes a store from format n − 1 to n. A released script is never edited."""

FORMAT = len(MIGRATIONS)


def check_size(path: Path) -> None:
    """Before SQLite opens the file: it takes an empty one for new, and pads a page that is cut."""
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty; copy the store again, or delete the file to start anew")
    if size % PAGE_BYTES:
        raise InputError(
            f"{path} is cut short, or is no store: its {size:,} bytes are no whole number of "
            "pages; copy the store again"
        )


def format_of(db: sqlite3.Connection, path: Path) -> int:
    """The format of the store at `path`, if this arena can read it."""
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is a database, but no store; name another folder")
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if not 1 <= found <= FORMAT:
        raise InputError(
            f"{path} has format {found}, and this arena reads 1 to {FORMAT}; upgrade bandit-arena"
        )
    return found


def upgrade(db: sqlite3.Connection) -> None:
    """Bring a store, or a new database, to the present format in the transaction that is open."""
    for script in MIGRATIONS[db.execute("PRAGMA user_version").fetchone()[0] :]:
        # One by one, since `executescript` would commit the transaction first.
        for statement in script.read_text(encoding="utf-8").split(";\n"):
            db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
