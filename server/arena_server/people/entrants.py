"""Entrants, the people behind them, and their tokens. The store keeps only each token's hash."""

import hashlib
import re
import secrets
import sqlite3
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from arena_proto.errors import InputError, suggest
from arena_server.model.refusals import Unauthorised
from arena_server.store import Store

NAME_LENGTH = 64


@dataclass(frozen=True)
class Entrant:
    """One person or a `team`. Only its `name` is public. `until` is the end of its extension."""

    name: str
    team: bool
    until: datetime | None
    disqualified: bool


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    email: str
    entrant: str
    has_token: bool


@dataclass(frozen=True)
class Named:
    """Whom a host's command means: an `entrant`, and all its `people` or one of them."""

    entrant: str
    people: Sequence[Person]

    @property
    def ids(self) -> list[str]:
        return [person.id for person in self.people]


def read_entrants(db: sqlite3.Connection, name: str | None = None) -> dict[str, Entrant]:
    """All the entrants by their names, or only the one called `name`."""
    where, values = ("1", []) if name is None else ("name = ?", [name])
    rows = db.execute(f"SELECT name, team, until, disqualified FROM entrants WHERE {where}", values)
    return {
        name: Entrant(name, bool(team), until and datetime.fromtimestamp(until, UTC), bool(out))
        for name, team, until, out in rows
    }


def read_people(db: sqlite3.Connection) -> list[Person]:
    """In the order in which they were enrolled."""
    query = "SELECT id, name, email, entrant, token_hash FROM people ORDER BY rowid"
    return [Person(*row[:4], has_token=bool(row[4])) for row in db.execute(query)]  # type: ignore[misc]


def last_extension(db: sqlite3.Connection) -> datetime | None:
    """When the last of the extensions that are still open will end."""
    query = "SELECT max(until) FROM entrants WHERE until > ? AND NOT disqualified"
    [until] = db.execute(query, [datetime.now(UTC).timestamp()]).fetchone()
    return datetime.fromtimestamp(until, UTC) if until else None


def find(db: sqlite3.Connection, who: str) -> Named:
    """The person whose id is `who`, or the entrant of that name. `id:` or `name:` says which."""
    people, who = read_people(db), tidy(who)
    found = meanings(people, who)
    if not found and (told := re.fullmatch(r"(id|name): ?(.+)", who)):
        found = {kind: each for kind, each in meanings(people, told[2]).items() if kind == told[1]}
    if not found:
        if ids := [person.id for person in people if person.name.casefold() == who.casefold()]:
            raise InputError(f'"{who}" is a name on the roster; use the id: {" or ".join(ids)}')
        known = [word for person in people for word in (person.entrant, person.id)]
        raise InputError(f'no entrant is called "{who}"; {suggest(who, dict.fromkeys(known))}')
    first, *others = found.values()
    if others and others != [first]:
        raise InputError(
            f'"{who}" is both an id and an entrant\'s name; write "id:{who}" or "name:{who}"'
        )
    return first


def meanings(people: Sequence[Person], who: str) -> dict[str, Named]:
    """Whom `who` means as an `id`, and whom as an entrant's `name`, where it means anyone."""
    matching = {
        "id": [person for person in people if person.id == who],
        "name": [person for person in people if person.entrant.casefold() == who.casefold()],
    }
    return {kind: Named(each[0].entrant, each) for kind, each in matching.items() if each}


def issue_token(db: sqlite3.Connection, id: str) -> str:
    """A new token for one person, in place of any that they had."""
    token = f"arena_{secrets.token_hex(20)}"
    db.execute("UPDATE people SET token_hash = ? WHERE id = ?", [_hash(token), id])
    return token


def identify(store: Store, token: str) -> str:
    """The entrant for whom this token speaks."""
    if not (token := token.strip()):
        raise Unauthorised("this needs the token that the host gave you (--token or ARENA_TOKEN)")
    if not re.fullmatch(r"arena_[0-9a-f]{40}", token):
        raise Unauthorised(
            'a token is "arena_" and 40 hex digits, with no quotes or full stop; copy it again'
        )
    with store.database.reading() as db:
        query = "SELECT entrant FROM people WHERE token_hash = ?"
        row = db.execute(query, [_hash(token)]).fetchone()
    if row is None:
        raise Unauthorised("this token is unknown, replaced or revoked; ask the host for a new one")
    name: str = row["entrant"]
    return name


def public_name(name: str) -> str:
    """`name` in its one spelling, if it is fit to stand on a page."""
    name = tidy(name)
    if not 1 <= len(name) <= NAME_LENGTH or not name.isprintable():
        raise InputError(f"a name is 1 to {NAME_LENGTH} printable characters, not {name[:80]!r}")
    return name


def tidy(name: str) -> str:
    """One spelling of a name, whichever system or class list it was copied from."""
    return unicodedata.normalize("NFC", " ".join(name.removeprefix("\ufeff").split()))


def _hash(token: str) -> str:
    # A token has 160 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
