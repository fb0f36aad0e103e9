"""The host's commands about how a contest ends: extensions, the close, and rulings on entrants."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from arena_proto.errors import InputError
from arena_server.cli import options
from arena_server.cli.output import tell
from arena_server.cli.progress import showing_progress

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


def extend(
    entrant: options.Entrant,
    store: options.ContestStore,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="With its offset, as in 2030-06-03T17:00+02:00."),
    ] = None,
    undo: Undo = False,
    reason: options.Reason = "",
) -> None:
    """Give one entrant longer to submit. The final waits for it."""
    from arena_server.config.contest import as_moment
    from arena_server.contest import rulings
    from arena_server.contest.terms import Terms
    from arena_server.store import Store

    if undo == (until is not None):
        raise InputError("give either --until TIME or --undo")
    try:
        end = None if until is None else as_moment(until.strip())
    except ValueError as error:
        raise InputError(f"--until {error}") from None
    name, terms = rulings.extend(kept := Store(store), entrant, end, reason), Terms.kept_in(kept)
    tell(f"{name} may submit until {end.isoformat()}." if end else f"{name} has no extension now.")
    if end and terms and terms.deadline and end <= terms.deadline:
        tell(f"That is no later than the deadline, {terms.deadline.isoformat()}. Is it mistyped?")


def close(
    store: options.ContestStore,
    workers: options.Workers = None,
    yes: Yes = False,
    reason: options.Reason = "",
    cluster: options.Cluster = None,
) -> None:
    """End submissions for good, and once no extension is open, play the final."""
    _close(store, workers, cluster, yes, reason, reveal=False)


def reveal(
    store: options.ContestStore,
    workers: options.Workers = None,
    yes: Yes = False,
    reason: options.Reason = "",
    cluster: options.Cluster = None,
) -> None:
    """End all submissions and extensions now, play the final, and publish the keys."""
    _close(store, workers, cluster, yes, reason, reveal=True)


def disqualify(
    entrant: options.Entrant,
    store: options.ContestStore,
    undo: Undo = False,
    reason: options.Reason = "",
    workers: options.Workers = None,
) -> None:
    """Take an entrant out of the standings and the grades, before or after the close."""
    from arena_server.contest import rejudging, rulings
    from arena_server.store import Store

    with _playing(workers) as (count, progress):
        name = rulings.disqualify(kept := Store(store), entrant, reason, undo)
        tell(f"{name} is {'no longer ' * undo}disqualified.")
        if undo:
            rejudging.complete_final(kept, count, progress)


def rejudge(
    entrant: options.Entrant,
    store: options.ContestStore,
    reason: options.Reason = "",
    workers: options.Workers = None,
) -> None:
    """Play again, on the same seeds, the ranked matches in which an entrant's bot was at fault."""
    from arena_server.contest import rejudging
    from arena_server.standings.text import counted
    from arena_server.store import Store

    with _playing(workers) as (count, progress):
        name, before, after = rejudging.rejudge(Store(store), entrant, reason, count, progress)
    tell(f"Played {counted(before, 'match', 'matches')} again. {name} is at fault in {after:,}.")


def _close(
    store: Path, workers: int | None, cluster: str | None, yes: bool, reason: str, reveal: bool
) -> None:
    from rich.console import Console

    from arena_server.cli.standings import print_standings
    from arena_server.contest import closing
    from arena_server.contest.phases import phase_of
    from arena_server.contest.submissions import stamp
    from arena_server.contest.terms import terms_of
    from arena_server.standings.text import too_few_replicates
    from arena_server.store import Store

    terms = terms_of(kept := Store(store))
    if sys.stdin.isatty() and not yes and phase_of(kept) in ("open", "closing" * reveal):
        typer.confirm("A closed contest cannot be opened again. Close it?", abort=True, err=True)
    try:
        with _playing(workers) as (_, progress):
            extended = closing.close(kept, workers, progress, reveal, reason, cluster)
    except KeyboardInterrupt:
        tell("Stopped. A server, or the same command, finishes the final.")
        raise
    if extended:
        print(
            f"Submissions have ended, but an extension is open until {stamp(extended)}.\n"
            "A running server then plays the final and publishes the keys; with no server, run "
            "this again then.\n`arena reveal` ends the extensions now."
        )
        return
    tell(*map(too_few_replicates, print_standings(kept.record(curves=False), Console())))
    print(f"The ladder's key is {terms.key}\nThe final's key is {terms.final_key}")


@contextmanager
def _playing(workers: int | None) -> Iterator[tuple[int, Callable[[int, int], None]]]:
    """The number of workers, and where to report progress."""
    import logging

    from arena_server.model.refusals import check_counts
    from arena_server.processes.room import cores
    from arena_server.serve.logs import start_logging

    check_counts(workers=workers)
    start_logging(logging.WARNING)
    with showing_progress() as progress:
        yield workers or cores(), progress
