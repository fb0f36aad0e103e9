from choices import any_action

from arena_clients import Hold, Learner


class Mine(Learner):
    """Keeps an action for as long as its sums are small."""

    def __init__(self, patience=2):
        self.patience = patience

    def start(self):
        self.action, self.paid = any_action(self.game, self.rng), 0.0

    def act(self):
        if self.paid > self.patience / 3:
            self.action = any_action(self.game, self.rng)
        self.paid = 0.0
        return Hold(self.action, self.patience)

    def observe(self, observed):
        self.paid += observed
