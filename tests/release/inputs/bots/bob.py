from arena_adversaries import Adversary


class Bob(Adversary):
    def losses(self, t, recent):
        return self.rng.random(self.game.arms)

    def split(self, t, action, losses):
        return [0.0, losses[action]]
