"""A host's commands about one entrant. Each is logged, and takes effect in one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from arena_proto.errors import InputError
from arena_server.contest import submissions
from arena_server.contest.pairings import update_pairings
from arena_server.contest.phases import read_phase
from arena_server.contest.terms import Terms
from arena_server.people import decisions
from arena_server.people.enrolment import team_called
from arena_server.people.entrants import Named, find, public_name, read_entrants
from arena_server.store import Store


def extend(store: Store, who: str, until: datetime | None, reason: str = "") -> str:
    """Let an entrant submit `until` then. None ends their extension. Returns their name."""
    if until and until <= datetime.now(UTC):
        raise InputError(f"{until.isoformat()} has passed; an extension ends in the future")
    with _ruling(store, who) as (db, named):
        if read_phase(db) in ("final", "closed"):
            raise InputError("the final has begun, so no one can have longer")
        entrant = read_entrants(db)[named.entrant]
        if until and entrant.disqualified:
            raise InputError(f'"{entrant.name}" is disqualified; undo that first')
        if not (until or entrant.until):
            raise InputError(f'"{entrant.name}" has no extension')
        query = "UPDATE entrants SET until = ? WHERE name = ?"
        db.execute(query, [until and until.timestamp(), entrant.name])
        details = f"until {submissions.stamp(until)}" if until else ""
        record(db, "extend" if until else "undo extend", reason, named.entrant, details)
    return named.entrant


def disqualify(store: Store, who: str, reason: str = "", undo: bool = False) -> str:
    """Take an entrant out of the standings, or put them back. Returns their name."""
    with _ruling(store, who) as (db, named):
        if read_entrants(db)[named.entrant].disqualified != undo:
            raise InputError(f'"{named.entrant}" is {"not" if undo else "already"} disqualified')
        db.execute("UPDATE entrants SET disqualified = ? WHERE name = ?", [not undo, named.entrant])
        record(db, "undo disqualify" if undo else "disqualify", reason, named.entrant)
    return named.entrant


def revoke(store: Store, who: str, withdraw: bool = False, reason: str = "") -> None:
    """End the tokens of `who`, whose entries stay in the standings unless `withdraw`."""
    with _ruling(store, who) as (db, named):
        db.executemany("UPDATE people SET token_hash = NULL WHERE id = ?", zip(named.ids))
        decisions.record(db, "revoke", reason, named.entrant, named.ids)
        if withdraw:
            _check_not_closed(db)
            submissions.withdraw(db, named.entrant)
            record(db, "withdraw", reason, named.entrant)


def rename(store: Store, who: str, name: str, reason: str = "") -> str:
    """Give an entrant another public name. Returns the old one."""
    name = public_name(name)
    with _ruling(store, who) as (db, named):
        for other in read_entrants(db).keys() - {named.entrant}:
            if other.casefold() == name.casefold():
                raise InputError(f'the name "{other}" is taken; choose another')
        record(db, "rename", reason, named.entrant, f"to {name}")
        _rename(db, named.entrant, name)
    return named.entrant


def remove(store: Store, who: str, reason: str = "") -> tuple[Named, bool]:
    """Remove one person, or all of an entrant's. Also says whether entries were withdrawn."""
    with _ruling(store, who) as (db, named):
        db.executemany("DELETE FROM people WHERE id = ?", zip(named.ids))
        decisions.record(db, "remove", reason, named.entrant, named.ids)
        return named, _retire_if_empty(db, named.entrant, reason)


def move(store: Store, who: str, team: str, withdraw: bool = False, reason: str = "") -> str:
    """Put one person, or all of an entrant's, in `team`, with their tokens. Returns its name.

    It takes `withdraw` to leave no one behind entries that are in the standings.
    """
    with _ruling(store, who) as (db, named):
        if read_entrants(db)[named.entrant].disqualified:
            raise InputError(f'"{named.entrant}" is disqualified; undo that first')
        team = team_called(db, team)
        db.executemany("UPDATE people SET entrant = ? WHERE id = ?", [(team, i) for i in named.ids])
        decisions.record(db, "move", reason, named.entrant, named.ids, f"to {team}")
        if _retire_if_empty(db, named.entrant, reason) and not withdraw:
            raise InputError(
                f'that would take the entries of "{named.entrant}" out of the standings for good; '
                "add --withdraw if that is meant"
            )
    return team


def record(
    db: sqlite3.Connection, decision: str, reason: str, entrant: str, details: str = ""
) -> None:
    """Log a decision that concerns all the people of `entrant`."""
    ids = [id for (id,) in db.execute("SELECT id FROM people WHERE entrant = ?", [entrant])]
    decisions.record(db, decision, reason, entrant, ids, details)


@contextmanager
def _ruling(store: Store, who: str) -> Iterator[tuple[sqlite3.Connection, Named]]:
    """The standings follow at once, whether or not a server is running."""
    with store.database.writing() as db:
        yield db, find(db, who)
        if terms := Terms.read(db):
            update_pairings(db, terms)


def _check_not_closed(db: sqlite3.Connection) -> None:
    if read_phase(db) == "closed":
        raise InputError(
            "the contest is closed, so no entry can be withdrawn from its standings; "
            "`arena disqualify` takes one out, and can be undone"
        )


def _rename(db: sqlite3.Connection, old: str, new: str) -> None:
    for table, column in (("entrants", "name"), ("people", "entrant"), ("submissions", "entrant")):
        db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [new, old])


def _retire_if_empty(db: sqlite3.Connection, entrant: str, reason: str) -> bool:
    """An entrant with no people frees its name, and keeps only its code.

    Says whether that took entries out of the standings.
    """
    if db.execute("SELECT 1 FROM people WHERE entrant = ?", [entrant]).fetchone():
        return False
    if not db.execute("SELECT 1 FROM submissions WHERE entrant = ?", [entrant]).fetchone():
        db.execute("DELETE FROM entrants WHERE name = ?", [entrant])
        return False
    if ranked := any(each.entrant == entrant for each in submissions.read_standing(db)):
        _check_not_closed(db)
        record(db, "withdraw", reason, entrant)
    submissions.withdraw(db, entrant)
    db.execute("UPDATE entrants SET until = NULL, team = 0 WHERE name = ?", [entrant])
    taken, retired = {name.casefold() for name in read_entrants(db)}, entrant
    while retired.casefold() in taken:
        retired += " (removed)"
    _rename(db, entrant, retired)
    return ranked
