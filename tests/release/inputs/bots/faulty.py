import os

from choices import any_action

from arena_adversaries import Adversary
from arena_clients import Learner


class Raises(Learner):
    """Plays five rounds, and then fails."""

    rounds = 0

    def act(self):
        self.rounds += 1
        return any_action(self.game, self.rng) if self.rounds <= 5 else self.fail()

    def fail(self):
        raise ValueError('played arm "7"\\\n\t\0 \x1b[31m é 猫 🎲')


class Strays(Raises):
    def fail(self):
        return [9.0] * self.game.dimension if self.game.body else 9


class Exits(Raises):
    def fail(self):
        if "ARENA_ADDRESS" in os.environ:  # It has a process of its own.
            os._exit(3)
        return any_action(self.game, self.rng)


class Overcharges(Adversary):
    def losses(self, t, recent):
        return [1.5] * self.game.arms


class Shortchanges(Adversary):
    def losses(self, t, recent):
        return self.rng.random(self.game.arms)

    def split(self, t, action, losses):
        return [losses[action] / (1 if t < 8 else 2)]
