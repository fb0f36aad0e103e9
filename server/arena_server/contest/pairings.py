"""Who is in a contest, and who meets whom."""

from collections.abc import Iterable, Sequence

from arena_proto.rules import ADVERSARY, LEARNER, Rules
from arena_server.contest.submissions import Submission
from arena_server.contest.terms import SEATS, Terms
from arena_server.model.pairings import Entry, Pairing
from arena_server.scheduling.planner import pair


def pairings(terms: Terms, standing: Iterable[Submission], final: bool) -> list[Pairing]:
    """The ladder's pairings, or the final's, among the house and the `standing` versions."""
    entries = {seat: list(terms.house[seat]) for seat in SEATS}
    for submission in standing:
        seated = entries[submission.seat]
        seated.append(_entry(submission, seated))
    key = terms.final_key if final else terms.key
    replicates = terms.final_replicates if final else terms.replicates

    def rules(learner: Entry, adversary: Entry) -> Rules | None:
        if learner.entrant is None or adversary.entrant is None:
            return terms.rules
        meet = terms.pairings == "all" and learner.entrant != adversary.entrant
        return terms.rules if meet else None

    return pair(entries[LEARNER], entries[ADVERSARY], rules, key, replicates)


def _entry(submission: Submission, others: Sequence[Entry]) -> Entry:
    label = submission.entrant
    while any(label == other.label for other in others):
        label += " (entrant)"
    return Entry(
        label=label, spec=submission.main, strategy=submission.strategy, entrant=submission.entrant
    )
