"""The host's commands: `arena serve`, `invite`, `revoke` and `close`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena_server.cli import options
from arena_server.cli.progress import showing_progress

Folder = Annotated[Path, typer.Option("--store", metavar="DIR", help="The contest's store.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="As the leaderboard shows it.")]
ContestFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="[FILE]", help="The contest.  [default: the store's own, or a built-in one]"
    ),
]
SandboxName = Annotated[
    str | None,
    typer.Option(
        metavar=options.SANDBOXES,
        help="Where submitted bots run.  [default: bubblewrap, or docker for an image]",
    ),
]


def serve(
    store: Folder,
    file: ContestFile = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where bots and `arena` connect.")
    ] = "127.0.0.1:50051",
    web: Annotated[
        str, typer.Option(metavar="HOST:PORT", help='Where the web page is, or "none".')
    ] = "127.0.0.1:8080",
    open: Annotated[bool, typer.Option("--open", help="Let anyone practise.")] = False,
    sandbox: SandboxName = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    workers: options.Workers = None,
) -> None:
    """Host a contest, and practice for it, until stopped."""
    import asyncio

    from arena_server.config.listening import Endpoint, Tls
    from arena_server.contest.opening import open_contest
    from arena_server.serve import server
    from arena_server.serve.logs import start_logging

    def announce(site: server.Site) -> None:
        print(f"The referee is at {site.referee}", flush=True)
        if site.web:
            print(f"The web page is at http{'s' * bool(site.tls)}://{site.web}", flush=True)

    site = server.Site(
        referee=Endpoint.parse(listen, "--listen"),
        web=None if web == "none" else Endpoint.parse(web, "--web"),
        tls=Tls.of(tls_cert, tls_key),
        open=open,
    )
    start_logging()
    with open_contest(file, store, sandbox, workers) as contest:
        asyncio.run(server.serve(contest, site, announce))


def invite(name: Name, store: Folder) -> None:
    """Print a token for an entrant. For a name that has one, it replaces the old."""
    from arena_server.contest import entrants
    from arena_server.store import Store
    from arena_server.store.database import FILE_NAME

    if not (store / FILE_NAME).exists():
        print(f"Making a new store in {store}.", file=sys.stderr)
    print(entrants.invite(Store(store, create=True), name))


def revoke(
    name: Name,
    store: Folder,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Also take their entries out of the standings.")
    ] = False,
) -> None:
    """End an entrant's token. Their entries stay in the standings."""
    from arena_server.contest import entrants
    from arena_server.store import Store

    entrants.revoke(Store(store), name, withdraw)


def close(
    store: Folder,
    workers: options.Workers = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """End submissions for good, play the final on fresh seeds, and reveal the keys."""
    import logging

    from rich.console import Console

    from arena_server.cli.standings import print_standings
    from arena_server.contest import closing
    from arena_server.contest.phases import phase_of
    from arena_server.model.refusals import check_counts
    from arena_server.scheduling.scheduler import cores
    from arena_server.serve.logs import start_logging
    from arena_server.store import Store

    check_counts(workers=workers)
    kept = Store(store)
    terms = closing.terms_of(kept)
    if sys.stdin.isatty() and not yes and phase_of(kept) == "open":
        typer.confirm("A closed contest cannot be opened again. Close it?", abort=True, err=True)
    start_logging(logging.WARNING)
    try:
        with showing_progress() as progress:
            closing.close(kept, workers or cores(), progress)
    except KeyboardInterrupt:
        print("Stopped. A server, or the same command, finishes the final.", file=sys.stderr)
        raise
    print_standings(kept.record(curves=False), Console())
    print(f"The ladder's key is {terms.key}\nThe final's key is {terms.final_key}")
