"""From a tournament file to its pairings."""

from dataclasses import dataclass
from pathlib import Path

from arena_proto.rules import ADVERSARY, LEARNER
from arena_server.config.file import TournamentFile
from arena_server.model.pairings import Pairing
from arena_server.scheduling.planner import Lineup
from arena_server.seating.drivers import Driver
from arena_server.strategies.entries import enter_all


@dataclass(frozen=True)
class Plan:
    pairings: list[Pairing]
    lineup: Lineup


def plan(file: TournamentFile, folder: Path, key: str, driver: Driver) -> Plan:
    """Every pairing of `file`, whose paths are relative to `folder`. All bad input shows here."""
    learners = enter_all(LEARNER, [(one.spec, one.label) for one in file.learners], folder)
    adversaries = enter_all(ADVERSARY, [(one.spec, one.label) for one in file.adversaries], folder)
    points = list(file.game.points())
    lineup = Lineup([strategy for _, strategy in learners + adversaries], driver)
    pairings = [
        Pairing(
            learner=learner,
            adversary=adversary,
            rules=lineup.rules(learner, adversary, settings),
            key=key,
            replicates=file.replicates,
            point=point,
        )
        for point, settings in points
        for learner, _ in learners
        for adversary, _ in adversaries
    ]
    return Plan(pairings, lineup)
