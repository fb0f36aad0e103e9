"""What the built-in convex losses share: a target that drifts about a centre, and some noise."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from arena_adversaries.adversary import LaneAdversary
from arena_adversaries.convex import Function
from arena_adversaries.delay import Delay, LaneDelay
from arena_clients.parameters import number, point, positive
from arena_proto.arrays import Floats
from arena_proto.bodies import length, radius
from arena_proto.needs import Needs, Range

_OFF_CENTRE = 0.5


class Target(LaneAdversary):
    """A loss that grows with the distance from a target, plus a uniform draw from 0 to `noise`.

    Each coordinate of the target swings about that of `centre` as a sine of the given `period`
    and a secret phase, which keeps the target within `drift` of it.
    """

    def __init__(
        self,
        centre: Sequence[float] | None = None,
        drift: float = 0.0,
        period: float | None = None,
        noise: float = 0.1,
        delay: Delay | LaneDelay | None = None,
    ) -> None:
        self.centre = None if centre is None else point("centre", centre, most=10)
        self.drift = number("drift", drift, 0, 10)
        self.period = None if period is None else positive("period", period)
        self.noise = number("noise", noise, 0, 1)
        self.delay = delay

    def needs(self) -> Needs:
        dimension = Range.exactly(len(self.centre)) if self.centre else Range()
        return Needs(kind="convex", dimension=dimension)

    def start(self) -> None:
        n = self.game.dimension
        directions = np.array([rng.standard_normal(n) for rng in self.rngs])
        self._phases = np.array([rng.uniform(0, 2 * math.pi, n) for rng in self.rngs])
        self._centres = _OFF_CENTRE * directions / length(directions)[:, None]
        if self.centre:
            self._centres[:] = self.centre
        offset = math.hypot(*self.centre) if self.centre else _OFF_CENTRE
        self._reach = radius(self.game) + offset + self.drift

    @abstractmethod
    def around(self, targets: Floats, reach: float, most: float) -> Function:
        """The loss for `targets` `[lanes, rounds, n]`: at most `most`, as far as `reach` away."""

    def baseline(self, rounds: range) -> Function:
        targets = self._centres[:, None]
        if self.drift:
            turns = np.arange(rounds.start, rounds.stop) / (self.period or self.game.horizon)
            swing = np.sin(2 * math.pi * turns[:, None] + self._phases[:, None])
            targets = targets + self.drift / math.sqrt(self.game.dimension) * swing
        noise = np.array([rng.random(len(rounds)) for rng in self.rngs])
        return self.around(targets, self._reach, 1 - self.noise) + self.noise * noise
