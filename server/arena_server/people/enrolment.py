"""The ways into a contest: by name, from a roster, with its code, or from an earlier contest."""

import re
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from arena_proto.errors import InputError, suggest
from arena_server.model.refusals import OverLimit
from arena_server.people import decisions
from arena_server.people.aliases import made_up
from arena_server.people.entrants import (
    Person,
    find,
    issue_token,
    meanings,
    public_name,
    read_entrants,
    read_people,
    tidy,
)
from arena_server.people.roster import RosterRow
from arena_server.store import Store

_LINES_SHOWN = 10
# What people and spreadsheets write for "no team". It would make strangers one entrant.
_NO_TEAM = re.compile(r"[-–—?.0]+|#?n/?a|nan|null|none|no (team|group)|not in a group|tb[ad]|solo")


@dataclass(frozen=True)
class Invitation:
    """A new token. `person` is as they were before it, so `has_token` says that it replaced one."""

    person: Person
    token: str


class _Names:
    """The entrants' names, no two of which differ only in case."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, entrants = db, read_entrants(db).values()
        self._known = {each.name.casefold(): (each.name, each.team) for each in entrants}

    def take(self, name: str, team: bool = False) -> str:
        """Make an entrant called `name`, or one with a made-up name. A `team` may exist already."""
        name = public_name(name) if name else made_up(self._known)
        if known := self._known.get(name.casefold()):
            if team and known[1]:
                return known[0]
            raise InputError(f'the name "{known[0]}" is taken; choose another')
        self._db.execute("INSERT INTO entrants (name, team) VALUES (?, ?)", [name, team])
        self._known[name.casefold()] = name, team
        return name


def invite(store: Store, name: str, reason: str = "") -> Invitation:
    """A token for `name`, which is public. For someone who is known, it replaces their token."""
    name = public_name(name)
    with store.database.writing() as db:
        people = read_people(db)
        if not meanings(people, name):
            if ids := [each.id for each in people if each.name.casefold() == name.casefold()]:
                raise InputError(
                    f'"{name}" is enrolled already; `arena invite --id {ids[0]}` replaces the token'
                )
            return _add(db, name, name, "", _Names(db).take(name))
        named = find(db, name)
        if len(named.people) > 1:
            raise InputError(f'"{name}" is a team; name one of {", ".join(named.ids)} with --id')
        if name not in (named.entrant, *named.ids):
            raise InputError(
                f'"{named.entrant}" is invited already; use that spelling, or another name'
            )
        return _replace_token(db, named.people[0], reason)


def replace_token(store: Store, id: str, reason: str = "") -> Invitation:
    with store.database.writing() as db:
        people, id = {person.id: person for person in read_people(db)}, tidy(id)
        if id not in people:
            raise InputError(f'no one has the id "{id}"; {suggest(id, people)}')
        return _replace_token(db, people[id], reason)


def enrol(
    store: Store, rows: Sequence[RosterRow], source: str, replace: bool = False
) -> tuple[list[Invitation], list[str]]:
    """Add those of a roster who are new, or no one. Also returns notes on rows that were left.

    With `replace`, the others on it get new tokens too.
    """
    with store.database.writing() as db:
        known, names = {person.id: person for person in read_people(db)}, _Names(db)
        alike = {(_loosely(each.id), each.name): each.id for each in known.values()}
        new = [row for row in rows if row.id not in known]
        # A newcomer joins the team that their teammates are in, whatever it is called by now.
        teams = {name for name, entrant in read_entrants(db).items() if entrant.team}
        now_called: dict[str, set[str]] = defaultdict(set)
        for row in rows:
            if row.team and row.id in known and known[row.id].entrant in teams:
                now_called[row.team.casefold()].add(known[row.id].entrant)
        entrant_of, problems = {}, {}
        # Names that were given come first, so that none is taken by a made-up one.
        for row in sorted(new, key=lambda row: not (row.team or row.alias)):
            try:
                if id := alike.get((_loosely(row.id), row.name)):
                    raise InputError(
                        f'{row.name} is enrolled as "{id}", not "{row.id}"; '
                        "did a spreadsheet change the id?"
                    )
                if _NO_TEAM.fullmatch(row.team.casefold()):
                    raise InputError(f'"{row.team}" would be a team; for none, empty the cell')
                team, *others = now_called.get(row.team.casefold(), [row.team])
                entrant_of[row.id] = names.take(
                    (row.team if others else team) or row.alias, team=bool(row.team)
                )
            except InputError as error:
                problems[row.line] = f"{source} line {row.line}: {error}"
        if problems:
            lines = [problems[line] for line in sorted(problems)[:_LINES_SHOWN]]
            more = len(problems) - len(lines)
            raise InputError("; ".join([*lines, *[f"and {more:,} more"] * bool(more)]))
        added = [_add(db, row.id, row.name, row.email, entrant_of[row.id]) for row in new]
        if replace:
            added += [_replace_token(db, known[row.id], "") for row in rows if row.id in known]
    notes = [
        f"{source} line {row.line}: {row.id} stays {was.name}, of {was.entrant}"
        for row in rows
        if (was := known.get(row.id)) and _differs(row, was)
    ]
    return added, notes


def join(store: Store, name: str, limit: int) -> Invitation:
    """Enrol a stranger under the `name` that they chose, or a made-up one."""
    with store.database.writing() as db:
        if db.execute("SELECT count(*) FROM people WHERE joined").fetchone()[0] >= limit:
            raise OverLimit(f"this contest is full: {limit:,} have joined, which is its limit")
        entrant = _Names(db).take(tidy(name))
        # Not the name, or a stranger could take an id that a later roster holds.
        invitation = _add(db, f"joined-{secrets.token_hex(6)}", entrant, "", entrant)
        db.execute("UPDATE people SET joined = 1 WHERE id = ?", [invitation.person.id])
        return invitation


def take_over(store: Store, earlier: Store) -> int:
    """Copy the people of `earlier` who are new here, with their tokens. Returns how many."""
    with earlier.database.reading() as db:
        teams = {name for name, entrant in read_entrants(db).items() if entrant.team}
        rows = db.execute("SELECT * FROM people ORDER BY rowid").fetchall()
    if not rows:
        raise InputError(f"{earlier.folder} has no entrants")
    with store.database.writing() as db:
        known, names = {person.id for person in read_people(db)}, _Names(db)
        new = [dict(row) for row in rows if row["id"] not in known]
        for row in new:
            try:
                row["entrant"] = names.take(row["entrant"], team=row["entrant"] in teams)
            except InputError:
                raise InputError(
                    f'both contests have an entrant called "{row["entrant"]}"; rename one first'
                ) from None
        query = "INSERT INTO people VALUES (:id, :name, :email, :entrant, :token_hash, 0)"
        db.executemany(query, new)
    return len(new)


def team_called(db: sqlite3.Connection, name: str) -> str:
    """The team of that name, which is made if it is new."""
    return _Names(db).take(public_name(name), team=True)


def _add(db: sqlite3.Connection, id: str, name: str, email: str, entrant: str) -> Invitation:
    query = "INSERT INTO people (id, name, email, entrant) VALUES (?, ?, ?, ?)"
    db.execute(query, [id, name, email, entrant])
    return Invitation(Person(id, name, email, entrant, has_token=False), issue_token(db, id))


def _replace_token(db: sqlite3.Connection, person: Person, reason: str) -> Invitation:
    decisions.record(db, "replace token", reason, person.entrant, [person.id])
    return Invitation(person, issue_token(db, person.id))


def _loosely(id: str) -> str:
    return id.lstrip("0").casefold()


def _differs(row: RosterRow, person: Person) -> bool:
    given = row.team or row.alias or person.entrant
    return row.name != person.name or given.casefold() != person.entrant.casefold()
