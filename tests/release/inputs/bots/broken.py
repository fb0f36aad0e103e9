from arena_clients import Learner


class Broken(Learner):
    def act(self):
        return self.game.arms
