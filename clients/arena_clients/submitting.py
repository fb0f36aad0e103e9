"""Submitting a bot in one call, from a notebook, a script or `arena submit`.

Every bot imports this module with its SDK, so gRPC and the rest are imported only by a call.
"""

import os
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from arena_proto.errors import HostError, InputError
from arena_proto.escaping import printable
from arena_proto.rules import ADVERSARY, LEARNER, Seat

if TYPE_CHECKING:
    from arena_clients.class_source import ClassSource
    from arena_clients.remote import Remote
    from arena_proto.bandit_arena.v1.contest_pb2 import Submission

# By name, since this package does not import the adversaries'.
_SEATS: dict[str, Seat] = {
    "arena_clients.learner": LEARNER,
    "arena_adversaries.adversary": ADVERSARY,
}


@dataclass(frozen=True)
class Submitted:
    """A version that the host has stored. `passed` is None if its trial was not waited for.

    `log` is the trial's, and `source` is the file that was written for a class.
    """

    seat: Seat
    version: int
    passed: bool | None
    log: str = field(default="", repr=False)
    source: str = field(default="", repr=False)


def submit(
    bot: type | str | os.PathLike[str],
    server: str | None = None,
    token: str | None = None,
    tls: bool = False,
    roots: str | os.PathLike[str] | None = None,
    *,
    seat: Seat | None = None,
    main: str | None = None,
    wait: bool = True,
) -> Submitted:
    """Enter a learner or an adversary in a contest, and print the verdict of its trial.

    `bot` is a class, or a path as `arena submit` takes it. A class is sent as source text, with the
    imports, definitions and constants that it uses. `server` is "HOST:PORT", or else comes from
    `ARENA_SERVER`. `token`, `tls` and `roots` are as in `Remote.at`.
    """
    from arena_clients import entering
    from arena_clients.class_source import write_class
    from arena_clients.lobby import published
    from arena_clients.packing import pack, pack_class
    from arena_clients.remote import Remote

    if not (server := server or os.environ.get("ARENA_SERVER")):
        raise InputError('name the contest with server="HOST:PORT", or set ARENA_SERVER')
    if seat not in (None, LEARNER, ADVERSARY):
        raise InputError(f'a seat is "learner" or "adversary", not {seat!r}')
    remote = Remote.at(server, token, tls, roots)
    remote.warn_of_plain_text()
    if isinstance(bot, str | os.PathLike):
        text = ""
        name, content, named = pack(os.fspath(bot), published(remote).upload_bytes)
    else:
        seat = _seat_of(bot, seat)
        if main:
            raise InputError("main= is for a folder or a zip; leave it out for a class")
        source = _without_token(write_class(bot), remote.token)
        text = source.text
        name, content, named = pack_class(source, published(remote).upload_bytes)
    sent = entering.submit(remote, name, content, seat, main or named)
    passed, log = _report(remote, sent, wait)
    return Submitted(cast(Seat, sent.seat), sent.version, passed, log, text)


def _seat_of(bot: object, asked: Seat | None) -> Seat:
    """The seat of a class that the host will be able to make."""
    from arena_clients.building import check_call

    if not isinstance(bot, type):
        raise InputError(
            f"submit takes a class or a path, not an object of type {type(bot).__name__}; "
            "pass the class itself, as in submit(Mine), and give its parameters defaults"
        )
    seat = next(filter(None, (_SEATS.get(base.__module__) for base in bot.__mro__)), None)
    if seat is None:
        raise InputError(f"{bot.__name__} is no bot: it must extend Learner or Adversary")
    if asked not in (None, seat):
        raise InputError(f"{bot.__name__} plays as the {seat}, not as the {asked}")
    try:
        check_call(bot.__name__, bot, (), {})
    except InputError as error:
        raise InputError(f"{error}; the host makes your bot as {bot.__name__}()") from None
    return seat


def _without_token(source: "ClassSource", token: str | None) -> "ClassSource":
    for name, content in source.files.items():
        if token and token.encode() in content:
            where = "the class, or something that it uses," if name == source.script else name
            raise InputError(f"{where} holds your token, so nothing was sent; keep it elsewhere")
    return source


def _report(remote: "Remote", sent: "Submission", wait: bool) -> tuple[bool | None, str]:
    """Print what came of a version. Returns whether it passed its trial, and the trial's log."""
    from arena_clients import entering
    from arena_proto.bandit_arena.v1 import contest_pb2 as pb

    which = f"Version {sent.version} of your {sent.seat}"
    if not wait:
        print(f"{which} is stored. `arena status` shows its trial.")
        return None, ""
    print(f"{which} is stored. Waiting for its trial.", file=sys.stderr, flush=True)
    try:
        ended = entering.verdict(remote, sent.seat, sent.version)
    except HostError as error:
        raise HostError(f"{error}. Your bot is stored, and `arena status` will show it") from None
    if ended.submission.trial == pb.TRIAL_UNPLAYED:
        raise HostError(ended.log)
    print("\n".join(map(printable, ended.log.splitlines())))
    if passed := ended.submission.trial != pb.TRIAL_FAILED:
        print(f"\n{which} passed its trial, and is in the standings.")
    else:
        print(f"\n{which} failed its trial, so the standings are as they were.")
    return passed, ended.log
