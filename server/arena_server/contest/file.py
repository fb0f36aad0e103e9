"""From a contest's file to its terms. All bad input shows here, before anything is served."""

import itertools
from datetime import UTC, datetime
from pathlib import Path

from arena_proto.errors import InputError
from arena_proto.rules import ADVERSARY, Seat
from arena_server.config.bot_folders import expand_patterns, read_tournament
from arena_server.config.file import ListedEntry, TournamentFile, read_toml
from arena_server.contest.terms import SEATS, Terms
from arena_server.model.pairings import Entry
from arena_server.referee.setup import new_key
from arena_server.sandbox import check_secret
from arena_server.scheduling.planner import Planner
from arena_server.seating.drivers import OverGrpc
from arena_server.store import Store
from arena_server.strategies import Strategy
from arena_server.strategies.entries import enter_all

DEFAULT_FILE = Path(__file__).with_name("default.toml")

BySeat = dict[Seat, list[Entry]]


def read_terms(
    path: Path, earlier: Terms | None, store: Store | None = None
) -> tuple[Terms, list[Strategy]]:
    """The terms in the file at `path`, and the house's strategies. The `earlier` key is kept."""
    file = read_tournament(read_toml(path), str(path), path.parent)
    (_, settings), *sweep = itertools.islice(file.game.points(), 2)
    if sweep:
        raise InputError(f"{path}: a contest has one set of rules, so [game] cannot hold a list")
    key, deadline = _key(file, earlier), file.contest.deadline
    # A mistyped year would otherwise close the contest for good, and publish its keys.
    if deadline and deadline <= datetime.now(UTC) and deadline != (earlier and earlier.deadline):
        raise InputError(
            f"{path}: the deadline {deadline.isoformat()} has passed; `arena close` ends a contest"
        )
    planner, folder = Planner(OverGrpc(clock=file.limits.clock), earlier=store), path.parent
    house = {seat: planner.enter(enter_all(seat, file.listed(seat), folder)) for seat in SEATS}
    practice = _practice(planner, file, house, folder)
    planner.greet(house=True)
    # The house fills in what [game] leaves out. An entrant's adversary has no say in the rules.
    everyone = [entry for seat in SEATS for entry in house[seat] + practice[seat]]
    rules = planner.rules(settings, house[ADVERSARY], everyone)
    terms = Terms(
        name=file.name or path.stem,
        key=key,
        rules=rules,
        replicates=file.replicates,
        final_replicates=file.contest.final_replicates or file.replicates,
        pairings=file.contest.pairings,
        deadline=deadline,
        house=house,
        practice=practice,
        lanes=frozenset(planner.lanes),
        arm_names=planner.arm_names,
        limits=file.limits,
        sandbox=file.sandbox,
    )
    return terms, list(planner.strategies.values())


def _key(file: TournamentFile, earlier: Terms | None) -> str:
    if file.seed is None:
        return earlier.key if earlier else new_key()
    check_secret(key := str(file.seed))
    if earlier and key != earlier.key:
        raise InputError(
            "this contest began with another seed, whose hash is public; "
            "take seed out of the file, or use a new store"
        )
    return key


def _practice(planner: Planner, file: TournamentFile, house: BySeat, folder: Path) -> BySeat:
    strategies = planner.strategies
    if file.contest.practice is None:
        # Practice on a table would show the very rows that ranked matches use.
        return {
            seat: [e for e in house[seat] if not strategies[e.strategy].files] for seat in SEATS
        }
    practice: BySeat = {seat: [] for seat in SEATS}
    for one in file.contest.practice:
        named = [entry for seat in SEATS for entry in house[seat] if entry.label == one.spec]
        if one.label or not named:
            listed = expand_patterns([ListedEntry(spec=one.spec, label=one.label)], folder)
            named = planner.enter(enter_all(one.seat, [(e.spec, e.label) for e in listed], folder))
        for entry in named:
            offered = practice[strategies[entry.strategy].seat]
            if any(entry.label == other.label for other in offered):
                raise InputError(f'practice lists "{entry.label}" twice')
            offered.append(entry)
    return practice
