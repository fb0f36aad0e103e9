from arena_clients import Hold, Learner


class Ada(Learner):
    def act(self):
        return Hold(int(self.rng.integers(self.game.arms)), 5)
