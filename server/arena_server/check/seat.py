"""Finding out whether a bot is a learner, an adversary or a delay, without importing it."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path

from arena_proto.errors import InputError
from arena_proto.messages import Hello
from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_proto.spec import Spec, parse
from arena_server.check.checked_bot import with_losses
from arena_server.seating.drivers import Driver
from arena_server.strategies import Recipe, Strategy, load


def find_seat(
    recipe: Recipe, folder: Path, driver: Driver, given: Seat | None = None
) -> tuple[Strategy, Hello]:
    """The bot and its hello: in the `given` seat, or the first that it takes, or one it crashes in.

    A delay comes back as an adversary, with losses to split.
    """
    if given:
        strategy = load(given, recipe, folder)
        return strategy, driver.greet([strategy])[0]
    crashes, refusals = [], []
    for seat, candidate in _candidates(recipe):
        strategy = load(seat, candidate, folder)
        # What a program prints when it is tried in the wrong seat would only mislead.
        with redirect_stderr(io.StringIO()) as said:
            [hello] = driver.greet([strategy])
        if not hello.failure:
            return strategy, hello
        if hello.failure.bad_input:
            refusals.append(hello.failure.reason)
        else:
            crashes.append((strategy, hello, said.getvalue()))
    if crashes and not refusals:
        # Which seat it was meant for is unknown, so what it said in either may be the cause.
        sys.stderr.writelines(dict.fromkeys(output for _, _, output in crashes))
    elif crashes:
        sys.stderr.write(crashes[0][2])
    elif len(set(refusals)) == 1:
        raise InputError(refusals[0])
    else:
        roles = zip(("a learner", "an adversary", "a delay"), refusals, strict=False)
        reasons = "".join(f"\n  as {role}: {reason}" for role, reason in roles)
        raise InputError(f"it cannot be checked{reasons}")
    return crashes[0][:2]


def _candidates(recipe: Recipe) -> Iterator[tuple[Seat, Recipe]]:
    yield LEARNER, recipe
    yield ADVERSARY, recipe
    spec = parse(os.fspath(recipe)) if isinstance(recipe, str | os.PathLike) else recipe
    if isinstance(spec, Spec) and not spec.kind.is_command:
        yield ADVERSARY, with_losses(spec)
