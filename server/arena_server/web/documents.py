"""The JSON documents. They are public interface, and docs/web.md describes them."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, TypeAlias

from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_server.contest.contest import About, Status
from arena_server.contest.ladder import Progress
from arena_server.contest.leaderboard import Board, Profile, Version
from arena_server.contest.submissions import Submission, stamp
from arena_server.standings import Standing

Document: TypeAlias = dict[str, Any]


def health(about: About, board: Board) -> dict[str, str]:
    submissions = "closed" if board.phase != "open" else "off" if about.refusal else "open"
    return {"status": "serving", "submissions": submissions}


def standings(board: Board, progress: Progress) -> Document:
    def places(seat: Seat) -> list[Document]:
        return [_standing(s, board.versions.get((seat, s.entry.label))) for s in board.seats[seat]]

    return {
        "phase": board.phase,
        "learners": places(LEARNER),
        "adversaries": places(ADVERSARY),
        "progress": {
            "played": progress.played,
            "left": progress.left,
            "seconds_left": progress.seconds_left,
            "final_seconds": progress.final_seconds,
            "stalled": progress.stalled,
        },
        "queue": [{"entrant": owner, **_turn(progress, owner)} for owner in progress.places],
    }


def matrix(board: Board) -> Document:
    learners, adversaries = ([s.entry.label for s in board.seats[x]] for x in (LEARNER, ADVERSARY))
    rows = ([board.squares.get((row, column)) for column in adversaries] for row in learners)
    return {
        "phase": board.phase,
        "learners": learners,
        "adversaries": adversaries,
        "pairings": [[square and vars(square) for square in row] for row in rows],
    }


def entry(profile: Profile) -> Document:
    return {
        "seat": profile.seat,
        **_standing(profile.standing, profile.version),
        "rounds": profile.rounds,
        "opponents": [
            {
                "label": meeting.opponent,
                **vars(meeting.square),
                "interval": meeting.interval and list(meeting.interval),
                "curve": meeting.curve,
                "reasons": list(map(asdict, meeting.faults)),
            }
            for meeting in profile.meetings
        ],
    }


def rules(about: About, keys: Mapping[str, str]) -> Document:
    return {
        "name": about.name,
        "rules": about.rules.to_dict(),
        "replicates": about.replicates,
        "final_replicates": about.final_replicates,
        "pairings": about.pairings,
        "deadline": about.deadline and stamp(about.deadline),
        "practice": {"learners": about.practice[LEARNER], "adversaries": about.practice[ADVERSARY]},
        "limits": about.limits.model_dump(),
        "sandbox": about.sandbox
        and {
            "kind": about.sandbox,
            **about.sandbox_limits.model_dump(exclude={"python", "image"}),
            "packages": about.packages,
        },
        "key_hash": about.key_hash,
        "keys": keys or None,
    }


def status(own: Status, progress: Progress) -> Document:
    return {
        "entrant": own.entrant,
        "submissions": list(map(submission, own.submissions)),
        "submissions_left": own.submissions_left,
        **_turn(progress, own.entrant),
    }


def submission(sent: Submission) -> Document:
    return {
        "seat": sent.seat,
        "version": sent.version,
        "main": sent.main,
        "submitted": stamp(sent.submitted),
        "trial": sent.trial,
    }


def _turn(progress: Progress, owner: str | None) -> Document:
    return {"place": progress.places.get(owner), "waiting": progress.waiting.get(owner, 0)}


def _standing(place: Standing, version: Version | None) -> Document:
    return {
        "label": place.entry.label,
        "entrant": place.entry.entrant,
        "version": version and version.number,
        "submitted": version and stamp(version.submitted),
        "rank": place.rank,
        "tied": place.tied,
        "score": place.score,
        "interval": place.interval and list(place.interval),
        "against": place.against and place.against.label,
        "mean": place.mean,
        "house": place.house,
        "matches": place.matches,
        "faults": place.faults,
        "void": place.void,
        "provisional": place.provisional,
    }
