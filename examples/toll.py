"""An adversary in the simple form. One arm is better but is seen late, and a switch costs extra."""

from arena_adversaries import Adversary


class Toll(Adversary):
    def start(self):
        self.best = self.rng.integers(self.game.arms)

    def losses(self, t, recent):
        losses = self.rng.uniform(0.3, 0.7, self.game.arms)
        losses[self.best] -= 0.1
        if recent:
            losses += 0.2
            losses[recent[-1]] -= 0.2
        return losses

    def split(self, t, action, losses):
        lag = self.game.span - 1 if action == self.best else 0
        return [0.0] * lag + [losses[action]]
