"""From a contest's file to its terms. All bad input shows here, before anything is served."""

import functools
import itertools
import operator
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from arena_proto.errors import InputError
from arena_proto.needs import Needs
from arena_proto.rules import ADVERSARY, Seat
from arena_server.config.bot_folders import expand_patterns, read_tournament
from arena_server.config.file import ListedEntry, TournamentFile, read_toml
from arena_server.contest.terms import SEATS, Terms
from arena_server.model.pairings import Entry
from arena_server.referee.setup import new_key
from arena_server.sandbox import check_secret
from arena_server.seating.drivers import OverGrpc
from arena_server.seating.notes import arm_names, show_notes
from arena_server.strategies import Strategy
from arena_server.strategies.entries import enter_all

DEFAULT_FILE = Path(__file__).with_name("default.toml")

Entered = dict[Seat, list[tuple[Entry, Strategy]]]


def read_terms(path: Path, earlier: Terms | None) -> tuple[Terms, list[Strategy]]:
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
    house: Entered = {
        seat: enter_all(seat, [(one.spec, one.label) for one in listed], path.parent)
        for seat, listed in zip(SEATS, (file.learners, file.adversaries), strict=True)
    }
    practice = _practice(file, house, path.parent)
    everyone = [pair for seat in SEATS for pair in house[seat] + practice[seat]]
    strategies = {strategy.id: strategy for _, strategy in everyone}
    greeted = OverGrpc(clock=file.limits.clock).greet(list(strategies.values()))
    hellos = dict(zip(strategies, greeted, strict=True))
    for entry, strategy in everyone:
        if failure := hellos[strategy.id].failure:
            raise InputError(f"the house's {strategy.seat} {entry.label}: {failure.reason}")
    show_notes(greeted)

    # The house fills in what [game] leaves out. An entrant's adversary has no say in the rules.
    needs = [hellos[strategy.id].needs for _, strategy in house[ADVERSARY]]
    rules = settings.resolve(functools.reduce(operator.and_, needs, Needs()), "the house")
    for entry, strategy in everyone:
        hellos[strategy.id].needs.check(rules, entry.label)

    terms = Terms(
        name=file.name or path.stem,
        key=key,
        rules=rules,
        replicates=file.replicates,
        final_replicates=file.contest.final_replicates or file.replicates,
        pairings=file.contest.pairings,
        deadline=deadline,
        house={seat: _entries(house[seat]) for seat in SEATS},
        practice={seat: _entries(practice[seat]) for seat in SEATS},
        lanes=frozenset(id for id, hello in hellos.items() if hello.lanes),
        arm_names=arm_names(hellos),
        limits=file.limits,
        sandbox=file.sandbox,
    )
    return terms, list(strategies.values())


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


def _practice(file: TournamentFile, house: Entered, folder: Path) -> Entered:
    if file.contest.practice is None:
        # Practice on a table would show the very rows that ranked matches use.
        return {seat: [pair for pair in house[seat] if not pair[1].files] for seat in SEATS}
    practice: Entered = {seat: [] for seat in SEATS}
    for one in file.contest.practice:
        named = [pair for seat in SEATS for pair in house[seat] if pair[0].label == one.spec]
        if one.label or not named:
            listed = expand_patterns([ListedEntry(spec=one.spec, label=one.label)], folder)
            named = enter_all(one.seat, [(each.spec, each.label) for each in listed], folder)
        for entry, strategy in named:
            if any(entry.label == other.label for other, _ in practice[strategy.seat]):
                raise InputError(f'practice lists "{entry.label}" twice')
            practice[strategy.seat].append((entry, strategy))
    return practice


def _entries(entered: Iterable[tuple[Entry, Strategy]]) -> list[Entry]:
    return [entry for entry, _ in entered]
