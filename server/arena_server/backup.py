"""A whole store as one file, and a store made from such a file."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from arena_proto.errors import InputError
from arena_server.config.contest import LimitsSection
from arena_server.contest import submissions
from arena_server.contest.terms import Terms
from arena_server.sandbox import Sandbox
from arena_server.store import Store, rows
from arena_server.store.damage import decoding, require
from arena_server.store.database import FILE_NAME, Database
from arena_server.store.disk import nearest
from arena_server.store.formats import APPLICATION_ID
from arena_server.store.lock import locked

_APPLICATION_ID_BYTES = slice(68, 72)  # Its place in SQLite's header.
_TEXT_TABLES = (
    "settings",
    "environments",
    "entrants",
    "people",
    "submissions",
    "decisions",
    "builds",
)


def back_up(folder: Path, file: Path) -> None:
    """Copy the store in `folder` to `file`. An earlier backup stays until the new one is whole."""
    if file.name.startswith(FILE_NAME):
        raise InputError(f"{file.name} is the name of a store's own file; give the backup another")
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}")
    if file.exists() and not _is_backup(file):
        raise InputError(f"{file} exists and is no backup; name a new file")
    with _snapshot(folder, file.parent) as copy:
        _put(copy, file)


def send_backup(folder: Path, stream: BinaryIO) -> None:
    with _snapshot(folder, None) as copy, copy.open("rb") as content:
        shutil.copyfileobj(content, stream)
    stream.flush()


def restore(stream: BinaryIO, source: str, folder: Path) -> None:
    """Make a store in `folder` from the backup in `stream`, which messages call `source`."""
    with ExitStack() as stack:
        try:
            copy = stack.enter_context(_private_file(nearest(folder)))
        except OSError as error:
            raise InputError(f"cannot make a store in {folder}: {error.strerror}") from None
        with copy.open("wb") as content:
            shutil.copyfileobj(stream, content)
        if not _is_sound(copy):
            raise InputError(
                f"{source} is damaged, cut short or no backup, or a later release made it"
            )
        folder.mkdir(parents=True, exist_ok=True)  # Only now, so that a refusal leaves nothing.
        stack.enter_context(locked(folder))
        # SQLite would apply an old store's log to the restored file, and so damage it.
        if found := sorted(path.name for path in folder.glob(f"{FILE_NAME}*")):
            raise InputError(
                f"{folder} already holds a store; name a new folder, or first move away "
                + ", ".join(found)
            )
        _put(copy, folder / FILE_NAME)


@contextmanager
def _snapshot(folder: Path, parent: Path | None) -> Iterator[Path]:
    """A temporary copy of the store as it is at one moment, whoever is writing to it."""
    database = Database(folder, read_only=True)
    with _private_file(parent) as copy:
        with database.reading() as db, closing(sqlite3.connect(copy)) as target:
            db.backup(target)
        if not _is_sound(copy):
            raise InputError(f"{database.path} is damaged, so no backup was made")
        yield copy


@contextmanager
def _private_file(parent: Path | None) -> Iterator[Path]:
    """A temporary file that only its owner can read, since a store holds keys and code."""
    with tempfile.TemporaryDirectory(prefix=".arena-", dir=parent) as scratch:
        (file := Path(scratch, FILE_NAME)).touch(0o600)
        yield file


def _is_backup(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return int.from_bytes(content.read(100)[_APPLICATION_ID_BYTES]) == APPLICATION_ID


def _is_sound(copy: Path) -> bool:
    """Whether SQLite's structure is whole, and each value that a command could read can be read."""
    try:
        store = Store(copy.parent, read_only=True)
        strategies = store.strategy_ids()
        with store.database.reading() as db, decoding("a value"):
            require(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
            for table in _TEXT_TABLES:
                db.execute(f"SELECT * FROM {table}").fetchall()  # Its text must be UTF-8.
            for (value,) in db.execute("SELECT value FROM settings"):
                json.loads(value)
            query = f"SELECT {rows.SCORES}, {rows.DETAILS} FROM matches WHERE pairing = ?"
            for id, text in db.execute("SELECT id, pairing FROM pairings"):
                require((pairing := rows.load_pairing(text)).id == id)
                require({pairing.learner.strategy, pairing.adversary.strategy} <= strategies)
                rows.load_results(pairing, db.execute(query, [id]).fetchall())
            require({each.strategy for each in submissions.listed(store)} <= strategies)
        for id in strategies:
            store.strategy(id)
            store.strategy(id, source=True)
        store.record(curves=False)
        store.setting("sandbox", Sandbox.from_setting)
        store.setting("limits", LimitsSection.model_validate)
        Terms.kept_in(store)
    except InputError:
        return False
    return True


def _put(copy: Path, place: Path) -> None:
    with copy.open("r+b") as content:
        os.fsync(content.fileno())
    copy.replace(place)
