"""The contest that a host gets with no file."""

from functools import partial

import numpy as np

import arena_server
from arena_clients import Hold, Learner
from arena_server.contest.file import DEFAULT_FILE
from arena_server.standings import standings


class Probe(Learner):
    """Plays each arm for `rounds`, and keeps the one whose `last` sums were lowest."""

    def __init__(self, rounds, last):
        self.rounds, self.last, self.seen = rounds, last, []

    def act(self):
        if len(self.seen) < self.game.arms * self.rounds:
            return Hold(len(self.seen) // self.rounds, self.rounds)
        ends = np.reshape(self.seen, (self.game.arms, self.rounds))[:, -self.last :]
        return Hold(int(ends.mean(axis=1).argmin()), self.game.horizon)

    def observe(self, observed):
        self.seen.append(observed)


def test_no_length_of_probe_comes_near_the_best_house_learner():
    probes = [partial(Probe, 5, 1), *(partial(Probe, n, n - 4) for n in (50, 400, 1200))]
    record = arena_server.tournament(
        DEFAULT_FILE,
        learners=["steady", *probes],
        seed=1,
        replicates=24,
        in_process=True,
        workers=1,
    )
    best, *others = standings(record)[0].learners
    assert best.entry.label == "steady"
    assert all(other.score > 1.4 * best.score for other in others)
