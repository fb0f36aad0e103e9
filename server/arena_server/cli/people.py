"""The host's commands about who may enter: `arena invite`, `entrants` and `revoke`."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_proto.errors import InputError
from arena_server.cli import options
from arena_server.cli.output import print_rows, tell

if TYPE_CHECKING:
    from arena_server.people.enrolment import Invitation
    from arena_server.store import Store


Pair = tuple[str, str] | None


def invite(
    store: options.ContestStore,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="One entrant's public name.")
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Enrol a class list, and print its tokens as CSV."),
    ] = None,
    id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Replace this person's token.")
    ] = None,
    earlier: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Take over that contest's people and tokens."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="With --roster, also replace everyone else's token.")
    ] = False,
    reason: options.Reason = "",
) -> None:
    """Print a token for an entrant, or for each new person on a roster."""
    from arena_server.people import enrolment
    from arena_server.people.roster import read_roster
    from arena_server.standings.text import counted
    from arena_server.store import Store

    if sum(each is not None for each in (name, roster, id, earlier)) != 1:
        raise InputError("give one of NAME, --roster, --id and --from")
    if replace and roster is None:
        raise InputError("--replace goes with --roster")
    if roster is not None:
        listed = read_roster(roster)
        tell(listed.note)
        added, notes = enrolment.enrol(_made(store), listed.rows, str(roster), replace)
        _print_tokens(added)
        sizes = Counter(each.person.entrant for each in added)
        people, entrants = counted(len(added), "person", "people"), counted(len(sizes), "entrant")
        tell(f"Of {len(listed.rows):,} on the roster, {people} got a token, for {entrants}.")
        for team, size in sizes.most_common(1):
            tell(f'The largest team among them is "{team}", with {size:,}.' * (size > 1))
        tell(*notes, *["`arena entrants` renames and moves people."] * bool(notes))
    elif earlier is not None:
        source = Store(earlier, read_only=True)
        count = enrolment.take_over(_made(store), source)
        tell(f"Took over {counted(count, 'person', 'people')}, whose tokens now work here too.")
    elif id is not None:
        _print_token(enrolment.replace_token(Store(store), id, reason))
    elif name is not None:
        _print_token(enrolment.invite(_made(store), name, reason))


def entrants(
    store: options.ContestStore,
    rename: Annotated[
        Pair, typer.Option(metavar="ENTRANT NAME", help="Change an alias or a team's name.")
    ] = None,
    move: Annotated[
        Pair, typer.Option(metavar="ID TEAM", help="Put a person in a team, new or not.")
    ] = None,
    remove: Annotated[
        str | None,
        typer.Option(metavar="ENTRANT", help="Remove one person by id, or a whole entrant."),
    ] = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="With --move, give up entries that are left behind.")
    ] = False,
    reason: options.Reason = "",
) -> None:
    """List a contest's people as CSV, or rename, move or remove one."""
    from arena_server.contest import rulings
    from arena_server.grading import exports
    from arena_server.store import Store

    if sum(each is not None for each in (rename, move, remove)) > 1:
        raise InputError("give only one of --rename, --move and --remove")
    if rename:
        tell(f"{rulings.rename(Store(store), *rename, reason)} is now called {rename[1]}.")
    elif move:
        team = rulings.move(Store(store), *move, withdraw, reason)
        tell(f"{move[0]} is now in the team {team}, and shares its entries and its grade.")
    elif remove is not None:
        removed, withdrawn = rulings.remove(Store(store), remove, reason)
        tell(f"Removed {', '.join(removed.ids)}, of {removed.entrant}.")
        tell("Its entries have left the standings." * withdrawn)
    else:
        print_rows(exports.PEOPLE, exports.people_rows(Store(store, read_only=True)))


def revoke(
    name: options.Entrant,
    store: options.ContestStore,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Also take their entries out of the standings.")
    ] = False,
    reason: options.Reason = "",
) -> None:
    """End one person's token, or all of a team's. Their entries stay in the standings."""
    from arena_server.contest import rulings
    from arena_server.store import Store

    rulings.revoke(Store(store), name, withdraw, reason)


def _made(folder: Path) -> "Store":
    from arena_server.store import Store
    from arena_server.store.database import FILE_NAME

    if not (folder / FILE_NAME).exists():
        print(f"Making a new store in {folder}.", file=sys.stderr)
    store = Store(folder, create=True)
    store.make_private()
    return store


def _print_token(invitation: "Invitation") -> None:
    if (person := invitation.person).has_token:
        tell(f"This replaced the token of {person.name}, and the old one no longer works.")
    print(invitation.token)


def _print_tokens(added: Iterable["Invitation"]) -> None:
    rows = (vars(each.person) | {"token": each.token} for each in added)
    print_rows(("id", "token", "name", "email", "entrant"), rows)
