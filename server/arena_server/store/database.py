"""The store's file: making it, opening it, and transactions on it."""

import os
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from arena_proto.errors import HostError, InputError
from arena_server.store import formats
from arena_server.store.damage import Damage
from arena_server.store.lock import InUse, locked

FILE_NAME = "arena.sqlite"

_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)
_UPGRADE_SECONDS = 2


class Database:
    """Each use opens a connection of its own, so that threads and processes can share a store.

    A store of an earlier format is upgraded. With `read_only` the store is left as it is, and
    where it cannot be read in place, a temporary copy is read.
    """

    def __init__(self, folder: Path, create: bool = False, read_only: bool = False) -> None:
        self.path = self._file = folder / FILE_NAME
        if create:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"cannot make a store in {folder}: {error.strerror}") from None
        if self.path.is_file():
            formats.check_size(self.path)
        elif not create or self.path.exists():
            raise InputError(f"{folder} is no store: it has no file {FILE_NAME}")
        if not read_only:
            self._prepare()
        elif not (self._writable() and self._current()):
            self._read_a_copy()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A transaction that sees the store at one moment."""
        with self._connection(self._file) as db, db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that is on disk when it ends, or else has changed nothing."""
        with self._connection(self._file) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Keep SQLite's working files in place, so that reading needs no room on the disk."""
        with self._connection(self._file) as db:
            db.execute("PRAGMA journal_mode = WAL")  # A backup comes without it.
            formats.format_of(db, self.path)
            yield

    def _writable(self) -> bool:
        return os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)

    def _current(self) -> bool:
        if not self._file.exists():
            return False
        with self.reading() as db:
            return formats.format_of(db, self.path) == formats.FORMAT

    def _prepare(self) -> None:
        """Make or upgrade the file, but never under an earlier release that is still serving it."""
        if self._current():
            return
        try:
            with locked(self.path.parent, _UPGRADE_SECONDS):
                if self.path.exists():
                    self._upgrade()
                else:
                    self._make()
        except InUse:
            if not self._current():  # Or else the other process has done this work.
                raise

    def _make(self) -> None:
        """Under another name first, so that no crash leaves a store that is empty."""
        new = self.path.with_suffix(".new")
        new.unlink(missing_ok=True)
        with self._connection(new) as db:
            db.execute(f"PRAGMA page_size = {formats.PAGE_BYTES}")
            with db:
                db.execute("BEGIN")
                formats.upgrade(db)
            db.execute("PRAGMA journal_mode = WAL")  # Readers then never hold up the writer.
        new.replace(self.path)

    def _upgrade(self) -> None:
        with self.writing() as db:
            if formats.format_of(db, self.path) < formats.FORMAT:
                formats.upgrade(db)

    def _read_a_copy(self) -> None:
        folder = tempfile.mkdtemp(prefix="arena-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._file = Path(folder, FILE_NAME)
        log, index = (self.path.with_name(f"{FILE_NAME}-{end}") for end in ("wal", "shm"))
        if self._writable() or (log.exists() and index.exists()):
            with self._connection(self.path) as source, self._connection(self._file) as copy:
                source.backup(copy)
        else:
            # SQLite cannot open it without these two, but then no process is writing to it either.
            for path in filter(Path.exists, (self.path, log)):
                shutil.copyfile(path, Path(folder, path.name))
        self._upgrade()

    @contextmanager
    def _connection(self, file: Path) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                yield db
        except Damage as error:
            raise self._damaged(error) from None
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code is not None and code & 0xFF in _DAMAGE:
                raise self._damaged(error) from None
            if not isinstance(error, sqlite3.OperationalError):
                raise
            if code is None:  # Python's own error, which quotes the text, and so perhaps a key.
                raise self._damaged("some of its text is not UTF-8") from None
            hint = "; is its disk full?" * (code & 0xFF == sqlite3.SQLITE_IOERR)
            raise HostError(f"cannot use the store {self.path}: {error}{hint}") from error

    def _damaged(self, how: object) -> InputError:
        return InputError(f"{self.path} is damaged, or no store: {how}; restore it from a backup")
