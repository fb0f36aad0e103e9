import numpy as np

from arena_clients.learner import Hold, Lanes
from arena_clients.learners.ucb1 import Ucb1, lower_bounds
from arena_clients.parameters import whole


class ArsUcb(Ucb1):
    """ARS-UCB: UCB on visits that grow, so that it need not know the delay.

    Source: Wang, Wang and Huang (2021), whose regret is logarithmic for independent losses and
    delays. The formulas are our reading. The k-th visit to an arm lasts k^`power` rounds, and all
    its sums, even those above 1, count as that arm's losses. The next arm has the least
    max(0, mean − √(α ln t / N)); a tie goes to the least played. It is deterministic, so an
    adversary can force linear regret.
    """

    def __init__(self, alpha: float = 4.0, power: int = 2) -> None:
        super().__init__(alpha)
        self.power = whole("power", power, 1, 8)

    def start(self) -> None:
        super().start()
        self._visits = np.zeros(self._totals.shape, np.int64)

    def act(self, lanes: Lanes) -> Hold:
        counts = self._counts[lanes]
        bounds = np.maximum(lower_bounds(self._totals[lanes], counts, self.alpha), 0)
        tied = bounds == bounds.min(axis=1, keepdims=True)
        arms = self._played[lanes] = np.where(tied, counts, np.inf).argmin(axis=1)
        played = self._lanes[lanes], arms
        self._visits[played] += 1
        return Hold(arms, self._visits[played] ** self.power)
