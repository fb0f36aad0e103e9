"""`arena close` and `arena reveal`: ending submissions, and seeing the final played."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from arena_proto.errors import HostError
from arena_server.contest import submissions
from arena_server.contest.ladder import Ladder
from arena_server.contest.phases import note_stall, phase_of, read_phase, stall_of
from arena_server.contest.rejudging import complete_final, kept_sandbox
from arena_server.contest.terms import Terms, terms_of
from arena_server.people import decisions
from arena_server.people.entrants import last_extension
from arena_server.scheduling.scheduler import Progress
from arena_server.scheduling.waiting_cluster import choose_workers
from arena_server.store import Store
from arena_server.store.lock import InUse
from arena_server.store.store import write_settings

_POLL_SECONDS = 0.5


def close(
    store: Store,
    workers: int | None,
    progress: Progress,
    reveal: bool = False,
    reason: str = "",
    cluster: str | None = None,
) -> datetime | None:
    """Wait for the store's server to play the final, or play it here if there is no server.

    While an extension is open there is no final, and this returns when the last one ends. To
    `reveal` is to end them all now. With no server, the final is played on the Dask scheduler at
    `cluster`, for which this waits as long as it takes.
    """
    local, _ = choose_workers(workers, cluster)  # Bad input must close nothing.
    terms = terms_of(store)
    _end_submissions(store, reveal, reason)
    while phase_of(store) != "closed":
        if until := _extended(store):
            return until
        try:
            with store.held():
                note_stall(store, None)
                _play_out(store, terms_of(store), workers, cluster, progress)
        except InUse:
            if stall := stall_of(store):
                raise HostError(
                    f"submissions have ended, but the server cannot finish the final: {stall}. "
                    "Mend that, and close again"
                ) from None
        progress(*_final_progress(store, terms))
        time.sleep(_POLL_SECONDS)
    complete_final(store, local, progress)
    return None


def _end_submissions(store: Store, reveal: bool, reason: str) -> None:
    with store.database.writing() as db:
        if read_phase(db) == "open":
            write_settings(db, {"phase": "closing"})
            decisions.record(db, "close", reason)
        if reveal and read_phase(db) == "closing":
            query = "UPDATE entrants SET until = :now WHERE until > :now"
            ended = db.execute(query, {"now": datetime.now(UTC).timestamp()}).rowcount
            decisions.record(db, "reveal", reason, details=f"extensions cut short: {ended:,}")


def _extended(store: Store) -> datetime | None:
    with store.database.reading() as db:
        return last_extension(db) if read_phase(db) == "closing" else None


def _play_out(
    store: Store, terms: Terms, workers: int | None, cluster: str | None, progress: Progress
) -> None:
    sandbox = kept_sandbox(store) if submissions.listed(store) else None
    local, remote = choose_workers(workers, cluster)
    ladder, stop = Ladder(store, terms, sandbox, local, cluster=remote), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(ladder.run, stop)
        try:
            while not (playing.done() or _extended(store)):
                if (backlog := ladder.backlog).stalled and not backlog.awaiting_cluster:
                    raise HostError(
                        "the final is not finished; mend the error above and close again"
                    )
                progress(*_final_progress(store, terms))
                time.sleep(_POLL_SECONDS)
        finally:
            stop.set()
    playing.result()


def _final_progress(store: Store, terms: Terms) -> tuple[int, int]:
    final = "SELECT id FROM pairings WHERE json_extract(pairing, '$.key') = :key"
    query = f"""SELECT (SELECT count(*) FROM matches WHERE pairing IN ({final})),
        (SELECT count(*) FROM ({final}))"""
    with store.database.reading() as db:
        played, pairings = db.execute(query, {"key": terms.final_key}).fetchone()
    return played, max(pairings, 1) * terms.final_replicates
