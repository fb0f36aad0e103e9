"""An adversary's random numbers. Losses and delay draw apart, so no loss depends on the delay."""

import numpy as np

from arena_adversaries.adversary import Adversary
from arena_clients.draws import generators
from arena_proto.rules import Rules

LOSSES, DELAY, ROUNDS = range(3)


class Seeded:
    """Starts an adversary of the simple form, and sets its `rng` for each round."""

    def __init__(self, adversary: Adversary, rules: Rules, seed: bytes) -> None:
        self._adversary, adversary.game = adversary, rules
        [adversary.rng] = generators([seed], LOSSES)
        [keys] = generators([seed], ROUNDS)
        self._bits = np.random.Philox(key=keys.integers(2**64, size=2, dtype=np.uint64))
        self._origin = self._bits.state
        self._generator = np.random.Generator(self._bits)
        adversary.start()

    def at(self, t: int) -> Adversary:
        """The adversary, with an `rng` whose draws depend on the seed and `t` alone."""
        # Philox counts its draws in word 0, so no round runs into the next.
        self._origin["state"]["counter"][2] = t
        self._bits.state = self._origin
        self._adversary.rng = self._generator
        return self._adversary
