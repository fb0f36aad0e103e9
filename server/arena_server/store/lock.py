"""One process at a time plays a store's matches, or changes its format."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from arena_proto.errors import HostError, InputError

# Every release takes this same lock, so that each sees when another uses the store.
FILE_NAME = "serving.lock"


class InUse(InputError):
    """Another process is playing this store's matches."""


@contextmanager
def locked(folder: Path, seconds: float = 0.2) -> Iterator[None]:
    """Hold the store in `folder`. The lock is SQLite's, and ends with its process on any system.

    It waits some `seconds`, since two processes that ask at one moment could else both be refused.
    """
    path = folder / FILE_NAME
    with ExitStack() as stack:
        try:
            lock = sqlite3.connect(path, timeout=seconds, isolation_level=None)
            stack.enter_context(closing(lock))
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InUse(
                    f"another arena is using the store {folder}; "
                    "wait for it to end, stop it, or name another store"
                ) from None
            raise HostError(
                f"cannot lock {path} ({error}); a store needs a local disk that you can write to"
            ) from None
        yield
