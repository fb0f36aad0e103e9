"""The store's file and its schema."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from arena_proto.errors import HostError, InputError

FILE_NAME = "arena.sqlite"
APPLICATION_ID = int.from_bytes(b"BAre")

MIGRATIONS = [Path(__file__).with_name(f"schema_{version}.sql") for version in (1, 2)]
"""Script n takes a store from version n − 1 to n. A released script is never edited."""


class Database:
    """Each use opens a connection of its own, so that threads and processes can share a store."""

    def __init__(self, folder: Path, create: bool) -> None:
        self.path = folder / FILE_NAME
        if not create and not self.path.is_file():
            raise InputError(f"{folder} is no store: it has no {FILE_NAME}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make a store in {folder}: {error.strerror}") from None
        with self.reading() as db:
            version = self._version(db)
        if version < len(MIGRATIONS):
            self._migrate()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A transaction that sees the store at one moment."""
        with self._connection() as db, db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that is on disk when it ends, or else has changed nothing."""
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Keep SQLite's working files in place, so that reading needs no room on the disk."""
        with self._connection() as db:
            self._version(db)
            yield

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise InputError(f"{self.path} is damaged, or no store: {error}") from None
            if isinstance(error, sqlite3.OperationalError):
                hint = "; is its disk full?" * error.sqlite_errorname.startswith("SQLITE_IOERR")
                raise HostError(f"cannot use the store {self.path}: {error}{hint}") from error
            raise

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        ours = db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
        if not ours and db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            raise InputError(f"{self.path} is some other program's database")
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path} has format {version}, and this arena reads up to "
                f"{len(MIGRATIONS)}; upgrade bandit-arena"
            )
        return version

    def _migrate(self) -> None:
        with self._connection() as db:
            db.execute("PRAGMA journal_mode = WAL")  # Readers then never hold up the writer.
        with self.writing() as db:
            for script in MIGRATIONS[self._version(db) :]:
                # One by one, since `executescript` would commit the transaction first.
                for statement in script.read_text(encoding="utf-8").split(";\n"):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
