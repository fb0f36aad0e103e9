"""How a submitted program is built, and the files that came of it."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass

from arena_server.store.store import Store, keep_files


@dataclass(frozen=True)
class Build:
    """`command` is a line for the shell, or None. `log` is None until the build has passed."""

    language: str
    command: str | None
    log: str | None = None


def plan_build(db: sqlite3.Connection, strategy: str, build: Build) -> None:
    query = "INSERT OR IGNORE INTO builds (strategy, language, command) VALUES (?, ?, ?)"
    db.execute(query, [strategy, build.language, build.command])


def find_build(store: Store, strategy: str) -> Build | None:
    """The build of a strategy. One in Python has none."""
    with store.database.reading() as db:
        query = "SELECT language, command, log FROM builds WHERE strategy = ?"
        row = db.execute(query, [strategy]).fetchone()
    return Build(*row) if row else None


def keep_build(store: Store, strategy: str, files: Mapping[str, bytes], log: str) -> None:
    """The strategy's folder holds `files` from now on. A first build stays: matches rest on it."""
    with store.database.writing() as db:
        [folder] = db.execute("SELECT folder FROM strategies WHERE id = ?", [strategy]).fetchone()
        placed = {f"{folder}/{name}": content for name, content in files.items()}
        query = "UPDATE builds SET files = ?, log = ? WHERE strategy = ? AND files IS NULL"
        db.execute(query, [keep_files(db, placed), log, strategy])
