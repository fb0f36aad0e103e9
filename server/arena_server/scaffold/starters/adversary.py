"""An adversary for Bandit Arena."""

import numpy as np

from arena_adversaries import Adversary


class Starter(Adversary):
    """One arm is a little better, but its losses come late; and switching costs extra."""

    def __init__(self, gap: float = 0.1, toll: float = 0.2) -> None:
        # A spec can set these parameters: file("….py", gap=0.05).
        self.gap, self.toll = gap, toll

    def start(self) -> None:
        # self.game has .arms, .horizon, .span and .memory. Draw only from self.rng.
        self.best = self.rng.integers(self.game.arms)

    def losses(self, t: int, recent: tuple[int, ...]) -> np.ndarray:
        # A loss in [0, 1] for each arm. `recent` is the last `memory` actions, oldest first.
        # Keep no state here: it is also asked what a learner that never switched would pay.
        losses = self.rng.uniform(0.3, 0.7, self.game.arms)
        losses[self.best] -= self.gap
        if recent:
            losses += self.toll
            losses[recent[-1]] -= self.toll
        return losses.clip(0, 1)

    def split(self, t: int, action: int, losses: np.ndarray) -> list[float]:
        # The parts of losses[action] that are due at lags 0, 1, …, span − 1. This may keep state.
        lag = self.game.span - 1 if action == self.best else 0
        return [0.0] * lag + [losses[action]]
