"""An entrant's commands: `arena submit` and `arena status`."""

import sys
from typing import Annotated

import typer

from arena_proto.errors import HostError, InputError
from arena_proto.rules import Seat
from arena_server.cli import options, remote


def submit(
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="A .py file, FILE.py:Class, a folder or a zip.")
    ],
    server: remote.Server,
    seat: Annotated[
        Seat | None, typer.Option(help="Its seat.  [default: found by loading it]")
    ] = None,
    main: Annotated[
        str | None,
        typer.Option(metavar="FILE[:CLASS]", help="The bot, in a folder or zip that has several."),
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait for the trial's verdict.")] = True,
    token: remote.Token = None,
    tls: remote.Tls = False,
    tls_roots: remote.TlsRoots = None,
) -> None:
    """Enter a bot in a contest, and wait for the verdict of its trial. Exits 1 if it fails."""
    from arena_clients import entering
    from arena_clients.lobby import published
    from arena_proto.bandit_arena.v1 import contest_pb2 as pb
    from arena_server.cli.leaderboard import print_log
    from arena_server.cli.packing import pack

    arena = remote.reach(server, token, tls, tls_roots)
    name, content, named = pack(path, published(arena).upload_bytes)
    sent = entering.submit(arena, name, content, seat, main or named)
    which = f"Version {sent.version} of your {sent.seat}"
    if not wait:
        print(f"{which} is stored. `arena status` shows its trial.")
        return
    print(f"{which} is stored. Waiting for its trial.", file=sys.stderr, flush=True)
    try:
        ended = entering.verdict(arena, sent.seat, sent.version)
    except HostError as error:
        raise HostError(f"{error}. Your bot is stored, and `arena status` will show it") from None
    if ended.submission.trial == pb.TRIAL_UNPLAYED:
        raise HostError(ended.log)
    print_log(ended.log)
    if ended.submission.trial == pb.TRIAL_FAILED:
        print(f"\n{which} failed its trial, so the standings are as they were.")
        raise typer.Exit(1)
    print(f"\n{which} passed its trial, and is in the standings.")


def status(
    server: remote.Server,
    log: Annotated[
        Seat | None, typer.Option(help="Print the trial log of your bot in this seat.")
    ] = None,
    version: Annotated[int | None, options.count("With --log.  [default: the latest]")] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="After the final, print your bots' ranked faults.")
    ] = False,
    token: remote.Token = None,
    tls: remote.Tls = False,
    tls_roots: remote.TlsRoots = None,
) -> None:
    """Show the leaderboards and, with a token, your entries and your place in the queue."""
    from arena_clients import entering
    from arena_clients.lobby import published
    from arena_server.cli import leaderboard
    from arena_server.model.refusals import check_counts

    check_counts(version=version)
    if version and not log:
        raise InputError("--version goes with --log learner, or --log adversary")
    arena = remote.reach(server, token, tls, tls_roots)
    if faults:
        leaderboard.print_faults(entering.faults(arena))
        return
    own = entering.status(arena) if arena.token or log else None
    if own and log:
        versions = [each.version for each in own.submissions if each.seat == log]
        if not versions:
            raise InputError(f"you have submitted no {log}")
        found = entering.submission(arena, log, version or max(versions))
        leaderboard.print_log(found.log or "Its trial has not ended yet.")
        return
    leaderboard.print_contest(
        entering.leaderboard(arena), published(arena), own.entrant if own else None
    )
    if own:
        leaderboard.print_entrant(own)
