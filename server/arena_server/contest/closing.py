"""`arena close`: ending submissions, and seeing the final played."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from arena_proto.errors import HostError, InputError
from arena_server.contest import submissions
from arena_server.contest.ladder import Ladder
from arena_server.contest.phases import move_on, note_stall, phase_of, stall_of
from arena_server.contest.terms import Terms
from arena_server.sandbox import Sandbox, open_sandbox
from arena_server.scheduling.scheduler import Progress
from arena_server.store import Store
from arena_server.store.lock import InUse

_POLL_SECONDS = 0.5


def terms_of(store: Store) -> Terms:
    if (terms := Terms.kept_in(store)) is None:
        raise InputError(f"{store.folder} holds no contest: `arena serve` has never run on it")
    return terms


def close(store: Store, workers: int, progress: Progress) -> None:
    """Wait for the store's server to play the final, or play it here if there is no server."""
    terms = terms_of(store)
    move_on(store, "open", "closing")
    while phase_of(store) != "closed":
        try:
            with store.held():
                note_stall(store, None)
                _play_out(store, terms_of(store), workers, progress)
        except InUse:
            if stall := stall_of(store):
                raise HostError(
                    f"submissions have ended, but the server cannot finish the final: {stall}. "
                    "Mend that, and close again"
                ) from None
        progress(*_final_progress(store, terms))
        time.sleep(_POLL_SECONDS)


def _play_out(store: Store, terms: Terms, workers: int, progress: Progress) -> None:
    sandbox = None
    if submissions.listed(store):
        kept = store.setting("sandbox", Sandbox.from_setting)
        sandbox = open_sandbox(kept.kind, kept.section, hidden=[store.folder])
    ladder, stop = Ladder(store, terms, sandbox, workers), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(ladder.run, stop)
        try:
            while not playing.done():
                if ladder.backlog.stalled:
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
