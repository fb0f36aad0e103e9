"""What went wrong in an entrant's ranked matches, for that entrant alone."""

from dataclasses import dataclass, replace
from typing import Literal

from arena_proto.errors import FaultKind
from arena_proto.escaping import printable
from arena_proto.rules import LEARNER, Seat
from arena_server.contest import submissions
from arena_server.contest.pairings import own_seats, pairings
from arena_server.contest.phases import Phase, phase_of
from arena_server.contest.terms import Terms
from arena_server.model.refusals import NotNow
from arena_server.store import Store

MOST_FAULTS = 50
_LENGTH = 16_000  # Of a traceback, so that all of them fit in one gRPC message.

Stage = Literal["final", "ladder"]
_STAGES: dict[Stage, Phase] = {"final": "closed", "ladder": "open"}


@dataclass(frozen=True, kw_only=True)
class RankedFault:
    """The first of `count` faults with one opponent and one reason. `details` is its traceback."""

    seat: Seat
    stage: Stage
    opponent: str
    match: str
    round: int
    kind: FaultKind
    reason: str
    details: str
    count: int = 0


def ranked_faults(store: Store, terms: Terms, entrant: str) -> list[RankedFault]:
    """The faults of the entrant's versions in the standings, the final's first."""
    if phase_of(store) != "closed":
        raise NotNow("a fault could tell you about an instance, so wait until the keys are public")
    standing = submissions.standing(store)
    found: dict[object, RankedFault] = {}
    for stage, phase in _STAGES.items():
        own = [each for each in pairings(terms, standing, phase) if own_seats(each, entrant)]
        for pairing, results in zip(own, store.results(own), strict=True):
            seats = own_seats(pairing, entrant)
            for result, fault in ((r, f) for r in results for f in r.faults if f.seat in seats):
                opponent = pairing.adversary if fault.seat == LEARNER else pairing.learner
                alike = stage, fault.seat, opponent.label, fault.kind, fault.reason
                first = found.get(alike) or RankedFault(
                    seat=fault.seat,
                    stage=stage,
                    opponent=opponent.label,
                    match=pairing.match_id(result.replicate),
                    round=fault.round,
                    kind=fault.kind,
                    reason=printable(fault.reason),
                    details="\n".join(map(printable, fault.details.splitlines()))[-_LENGTH:],
                )
                found[alike] = replace(first, count=first.count + 1)
    return list(found.values())[:MOST_FAULTS]
