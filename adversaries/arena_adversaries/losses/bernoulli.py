from collections.abc import Sequence

import numpy as np

from arena_adversaries.adversary import LaneAdversary
from arena_adversaries.delay import Delay, LaneDelay
from arena_clients.parameters import number
from arena_proto.arrays import Rows
from arena_proto.errors import InputError
from arena_proto.needs import Needs, Range


class Bernoulli(LaneAdversary):
    """Independent coin flips: every arm has mean loss 1/2, but a secret one has `gap` less.

    The gap is 0.1 by default, and `level` replaces the 1/2. `means` lists each arm's mean instead,
    and so fixes the arms.
    """

    def __init__(
        self,
        gap: float | None = None,
        means: Sequence[float] | None = None,
        delay: Delay | LaneDelay | None = None,
        level: float | None = None,
    ) -> None:
        for name, value in (("gap", gap), ("level", level)):
            if means is not None and value is not None:
                raise InputError(f"give {name} or means, not both")
        if means is not None and (np.array(means, object).ndim != 1 or len(means) < 2):
            raise InputError(f"means must list two arms or more, as in [0.3, 0.5], not {means!r}")
        self.level = 0.5 if level is None else number("level", level, 0, 1)
        self.gap = number("gap", 0.1 if gap is None else gap, 0, self.level)
        self.means = None if means is None else [number("a mean", mean, 0, 1) for mean in means]
        self.delay = delay

    def needs(self) -> Needs:
        return Needs(kind="arms", arms=Range.exactly(len(self.means)) if self.means else Range())

    def start(self) -> None:
        self._means = np.full((len(self.rngs), self.game.arms), self.means or self.level)
        if not self.means:
            for means, rng in zip(self._means, self.rngs, strict=True):
                means[rng.integers(self.game.arms)] -= self.gap

    def baseline(self, rounds: range) -> Rows:
        draws = np.empty((len(self.rngs), len(rounds), self.game.arms))
        for lane, rng in zip(draws, self.rngs, strict=True):
            rng.random(out=lane)
        return draws < self._means[:, None]
