"""The learner's side of the protocol."""

import numpy as np

from arena_clients.draws import generators
from arena_clients.learner import ALL, LaneLearner
from arena_clients.player import Player
from arena_proto.messages import Answer, Hello, LearnerStart, Move, Pass, Question, Sums


class LearnerBot:
    def __init__(self, learner: LaneLearner) -> None:
        self._learner = learner
        self._round = 0
        self.hello = Hello(learner.needs(), lanes=True)

    def answer(self, question: Question) -> Answer:
        match question:
            case Sums():
                # As over gRPC: the layout decides the last bit of a sum along the rounds.
                values = np.ascontiguousarray(question.values)
                values.setflags(write=False)  # In process, the referee's trace shares them.
                self._player.observe(ALL, values)
                self._round += values.shape[1]
                return Move(self._round, *self._player.move()) if question.your_move else Pass()
            case LearnerStart(game, seeds):
                self._player: Player = Player(self._learner, game, generators(seeds))
                return Move(0, *self._player.move())
        raise TypeError(f"a learner is never sent a {type(question).__name__}")
