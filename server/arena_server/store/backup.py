"""A whole store as one file, and a store made from such a file."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from arena_proto.errors import InputError
from arena_server.store.database import FILE_NAME, Database
from arena_server.store.formats import APPLICATION_ID
from arena_server.store.lock import locked

_APPLICATION_ID_BYTES = slice(68, 72)  # Its place in SQLite's header.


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
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make a store in {folder}: {error.strerror}") from None
    with locked(folder):
        # SQLite would apply an old store's log to the restored file, and so damage it.
        if found := sorted(path.name for path in folder.glob(f"{FILE_NAME}*")):
            raise InputError(
                f"{folder} already holds a store; name a new folder, or first move away "
                + ", ".join(found)
            )
        with _private_file(folder) as copy:
            with copy.open("wb") as content:
                shutil.copyfileobj(stream, content)
            if not _is_sound(copy):
                raise InputError(
                    f"{source} is damaged, cut short or no backup, or a later release made it"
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
    try:
        with Database(copy.parent, read_only=True).reading() as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except InputError:
        return False


def _put(copy: Path, place: Path) -> None:
    with copy.open("r+b") as content:
        os.fsync(content.fileno())
    copy.replace(place)
