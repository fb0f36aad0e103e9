"""Entrants and their tokens. The store keeps only each token's hash."""

import hashlib
import re
import secrets
import unicodedata

from arena_proto.errors import InputError, suggest
from arena_server.contest import submissions
from arena_server.model.refusals import Unauthorised
from arena_server.store import Store

NAME_LENGTH = 64


def invite(store: Store, name: str) -> str:
    """A new token for `name`, in place of any that it had."""
    name = _tidy(name)
    if not 1 <= len(name) <= NAME_LENGTH or not name.isprintable():
        raise InputError(f"a name is 1 to {NAME_LENGTH} printable characters, not {name[:80]!r}")
    token = f"arena_{secrets.token_hex(20)}"
    with store.database.writing() as db:
        for (known,) in db.execute("SELECT name FROM entrants").fetchall():
            if known != name and known.casefold() == name.casefold():
                raise InputError(
                    f'"{known}" is invited already; use that spelling, or another name'
                )
        db.execute("INSERT OR REPLACE INTO entrants VALUES (?, ?)", [name, _hash(token)])
    return token


def revoke(store: Store, name: str, withdraw: bool = False) -> None:
    """End the token of `name`, whose entries stay in the standings unless `withdraw`."""
    name = _tidy(name)
    with store.database.writing() as db:
        if not db.execute("UPDATE entrants SET token_hash = NULL WHERE name = ?", [name]).rowcount:
            known = [row["name"] for row in db.execute("SELECT name FROM entrants")]
            raise InputError(f'no entrant is called "{name}"; {suggest(name, known)}')
        if withdraw:
            submissions.withdraw(db, name)


def identify(store: Store, token: str) -> str:
    """The entrant whose token this is."""
    if not (token := token.strip()):
        raise Unauthorised("this needs the token that the host gave you (--token or ARENA_TOKEN)")
    if not re.fullmatch(r"arena_[0-9a-f]{40}", token):
        raise Unauthorised(
            'a token is "arena_" and 40 hex digits, with no quotes or full stop; copy it again'
        )
    with store.database.reading() as db:
        row = db.execute(
            "SELECT name FROM entrants WHERE token_hash = ?", [_hash(token)]
        ).fetchone()
    if row is None:
        raise Unauthorised("this token is unknown, replaced or revoked; ask the host for a new one")
    name: str = row["name"]
    return name


def entrants(store: Store) -> list[str]:
    """Everyone who was ever invited."""
    with store.database.reading() as db:
        return [row["name"] for row in db.execute("SELECT name FROM entrants ORDER BY name")]


def _tidy(name: str) -> str:
    """One spelling of a name, whichever system or class list it was copied from."""
    return unicodedata.normalize("NFC", " ".join(name.removeprefix("\ufeff").split()))


def _hash(token: str) -> str:
    # A token has 160 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
