"""Ranked matches that one of the host's commands plays itself, with or without a server."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from arena_proto.errors import InputError
from arena_server.contest import rulings, submissions
from arena_server.contest.pairings import own_seats, pairings
from arena_server.contest.phases import phase_of
from arena_server.contest.terms import Terms, terms_of
from arena_server.model.pairings import Pairing
from arena_server.people import decisions
from arena_server.people.entrants import find, read_entrants
from arena_server.sandbox import Sandbox, open_sandbox
from arena_server.scheduling.planner import Planner
from arena_server.scheduling.scheduler import Progress, play_jobs
from arena_server.store import Store


def rejudge(
    store: Store, who: str, reason: str, workers: int, progress: Progress
) -> tuple[str, int, int]:
    """Play again the matches in which an entrant's own bots were at fault.

    Returns the entrant's name, and the number of such matches before and after. A result is
    replaced only once the new one exists.
    """
    terms = terms_of(store)
    with store.database.reading() as db:
        entrant = find(db, who).entrant
        if read_entrants(db)[entrant].disqualified:
            raise InputError(f'"{entrant}" is disqualified; undo that first')
    ranked = pairings(terms, submissions.standing(store), phase_of(store))
    own = [pairing for pairing in ranked if own_seats(pairing, entrant)]
    before = _faulted(store, own, entrant)
    names = [f"{id}-{replicate}" for id in before for replicate in before[id]]
    sandbox = kept_sandbox(store) if names else None
    with store.database.writing() as db:
        rulings.record(db, "rejudge", reason, entrant, " ".join(names) or "no faulted match")
    _play(store, terms, sandbox, own, before, workers, progress)
    return entrant, len(names), sum(map(len, _faulted(store, own, entrant).values()))


def complete_final(store: Store, workers: int, progress: Progress) -> None:
    """Play what a closed contest lacks, as it does once a disqualification is undone."""
    if phase_of(store) == "closed":
        terms = terms_of(store)
        final = pairings(terms, submissions.standing(store), "closed")
        missing = store.missing(final, retry_faults=False)
        if any(missing.values()):
            _play(store, terms, kept_sandbox(store), final, missing, workers, progress)


def kept_sandbox(store: Store) -> Sandbox:
    """The sandbox that `arena serve` last asked for."""
    kept = store.setting("sandbox", Sandbox.from_setting)
    return open_sandbox(kept.kind, kept.section, hidden=[store.folder])


def _faulted(store: Store, own: Sequence[Pairing], entrant: str) -> dict[str, list[int]]:
    return {
        pairing.id: [
            r.replicate for r in results if any(map(r.at_fault, own_seats(pairing, entrant)))
        ]
        for pairing, results in zip(own, store.results(own), strict=True)
    }


def _play(
    store: Store,
    terms: Terms,
    sandbox: Sandbox | None,
    wanted: Sequence[Pairing],
    replicates: Mapping[str, Sequence[int]],
    workers: int,
    progress: Progress,
) -> None:
    planner = Planner(terms.driver(sandbox), terms.lanes, store.strategy)
    jobs = list(map(planner.job, planner.streams(wanted, replicates)))
    with closing(play_jobs(jobs, workers, progress)) as played:
        for job, results in played:
            store.add(job.pairing, results)
            with store.database.writing() as db:
                decisions.note_change(db)
