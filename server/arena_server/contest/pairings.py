"""Who is in a contest, and who meets whom."""

from collections.abc import Iterable, Sequence

from arena_proto.rules import ADVERSARY, LEARNER
from arena_server.contest.submissions import Submission
from arena_server.contest.terms import SEATS, Terms
from arena_server.model.pairings import Entry, Pairing


def pairings(terms: Terms, standing: Iterable[Submission], final: bool) -> list[Pairing]:
    """The ladder's pairings, or the final's, among the house and the `standing` versions."""
    entries = {seat: list(terms.house[seat]) for seat in SEATS}
    for submission in standing:
        seated = entries[submission.seat]
        seated.append(_entry(submission, seated))
    key = terms.final_key if final else terms.key
    replicates = terms.final_replicates if final else terms.replicates
    return [
        Pairing(
            learner=learner, adversary=adversary, rules=terms.rules, key=key, replicates=replicates
        )
        for learner in entries[LEARNER]
        for adversary in entries[ADVERSARY]
        if _meet(learner, adversary, terms)
    ]


def _entry(submission: Submission, others: Sequence[Entry]) -> Entry:
    label = submission.entrant
    while any(label == other.label for other in others):
        label += " (entrant)"
    return Entry(
        label=label, spec=submission.main, strategy=submission.strategy, entrant=submission.entrant
    )


def _meet(learner: Entry, adversary: Entry, terms: Terms) -> bool:
    if learner.entrant is None or adversary.entrant is None:
        return True
    return terms.pairings == "all" and learner.entrant != adversary.entrant
