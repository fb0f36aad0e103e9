import numpy as np

from arena_adversaries.adversary import LaneAdversary
from arena_adversaries.delay import Delay, LaneDelay
from arena_clients.parameters import number
from arena_proto.arrays import Rows
from arena_proto.needs import Needs


class Sleeper(LaneAdversary):
    """Coin flips in which the arm that starts worst ends best, to punish a learner that drops it.

    Our own. The losses change once, in a secret round between the fractions `earliest` and `latest`
    of the horizon. Until then every arm has mean loss `before`, but a secret one has `handicap`
    more. From then on every arm has mean loss `after`, but the secret one has `gap` less. Where
    `before` and `after` differ, means that were measured at different times cannot be compared.
    """

    def __init__(
        self,
        gap: float = 0.2,
        handicap: float = 0.3,
        before: float = 0.5,
        after: float = 0.5,
        earliest: float = 0.05,
        latest: float = 0.2,
        delay: Delay | LaneDelay | None = None,
    ) -> None:
        self.before = number("before", before, 0, 1)
        self.after = number("after", after, 0, 1)
        self.gap = number("gap", gap, 0, self.after)
        # Rounded, because 1 − 0.8 is just under 0.2.
        self.handicap = number("handicap", handicap, 0, round(1 - self.before, 12))
        self.earliest = number("earliest", earliest, 0, 1)
        self.latest = number("latest", latest, self.earliest, 1)
        self.delay = delay

    def needs(self) -> Needs:
        return Needs(kind="arms")

    def start(self) -> None:
        shape = len(self.rngs), 1, self.game.arms
        self._early, self._late = np.full(shape, self.before), np.full(shape, self.after)
        self._change = np.empty((len(self.rngs), 1, 1))
        for lane, rng in enumerate(self.rngs):
            secret = rng.integers(self.game.arms)
            self._early[lane, 0, secret] += self.handicap
            self._late[lane, 0, secret] -= self.gap
            self._change[lane] = rng.uniform(self.earliest, self.latest) * self.game.horizon

    def baseline(self, rounds: range) -> Rows:
        draws = np.stack([rng.random((len(rounds), self.game.arms)) for rng in self.rngs])
        early = np.arange(rounds.start, rounds.stop)[:, None] < self._change
        return draws < np.where(early, self._early, self._late)
