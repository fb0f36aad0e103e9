"""The wrapper that tries whether a learner cares how its sums are divided between calls."""

import itertools

from arena_clients import Hold, LaneLearner, Lanes, Needs
from arena_clients.player import Player
from arena_proto.arrays import Floats


class Uneven(LaneLearner):
    """Plays as `base` does, but hands it the sums of a hold in pieces of odd lengths."""

    def __init__(self, base: LaneLearner) -> None:
        self._base = base
        self._ends = itertools.cycle((1, 3, 2, 5))

    def needs(self) -> Needs:
        return self._base.needs()

    def start(self) -> None:
        self._player = Player(self._base, self.game, self.rngs)

    def act(self, lanes: Lanes) -> Hold:
        return Hold(*self._player.move(lanes))

    def observe(self, lanes: Lanes, observed: Floats) -> None:
        # Short first and last pieces, since a mistaken learner tends to keep one of those.
        rounds = observed.shape[1]
        cuts = {0, next(self._ends), rounds // 3, rounds - next(self._ends), rounds}
        for start, stop in itertools.pairwise(sorted(cut for cut in cuts if 0 <= cut <= rounds)):
            self._player.observe(lanes, observed[:, start:stop].copy())
