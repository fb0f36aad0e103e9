import numpy as np

from arena_clients.learner import Hold, LaneLearner, Lanes
from arena_clients.parameters import number
from arena_proto.arrays import Floats, Ints, add_in_order
from arena_proto.needs import Needs


class Ucb1(LaneLearner):
    """UCB1: plays the arm whose mean loss could plausibly be the lowest.

    Source: Auer, Cesa-Bianchi and Fischer (2002). It plays each arm once, then the one with the
    least mean − √(α ln t / N), after t rounds of which N were that arm's; a tie goes to the first.
    For independent losses, seen at once, regret is at most Σ 8 ln T/Δ + (1 + π²/3)Δ over the arms'
    gaps Δ, at the default α. It is deterministic, so an adversary can force linear regret. It
    takes a round's sum, even one above 1, for the loss of the arm just played.
    """

    def __init__(self, alpha: float = 2.0) -> None:
        self.alpha = number("alpha", alpha, 0, 10**6)

    def needs(self) -> Needs:
        return Needs(kind="arms")

    def start(self) -> None:
        self._lanes = np.arange(len(self.rngs))
        self._played = np.zeros(len(self.rngs), np.int64)
        self._totals = np.zeros((len(self.rngs), self.game.arms))
        self._counts = np.zeros_like(self._totals)

    def act(self, lanes: Lanes) -> Ints | Hold:
        bounds = lower_bounds(self._totals[lanes], self._counts[lanes], self.alpha)
        arms: Ints = bounds.argmin(axis=1)
        self._played[lanes] = arms
        return arms

    def observe(self, lanes: Lanes, observed: Floats) -> None:
        played = self._lanes[lanes], self._played[lanes]
        self._totals[played] = add_in_order(self._totals[played], observed)
        self._counts[played] += observed.shape[1]


def lower_bounds(totals: Floats, counts: Floats, alpha: float) -> Floats:
    """Mean − √(α ln t / N) for each arm, `[lanes, arms]`, and −∞ for one not yet played."""
    log = np.log(np.maximum(counts.sum(axis=1, keepdims=True), 1))
    divisor = np.maximum(counts, 1)
    return np.where(counts > 0, totals / divisor - np.sqrt(alpha * log / divisor), -np.inf)
