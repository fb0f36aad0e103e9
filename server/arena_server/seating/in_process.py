"""The in-process driver: the same referee and the same bots, with no wire between them."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stdout

from arena_adversaries.building import adversary_bot
from arena_clients.building import learner_bot
from arena_clients.guarded import Guarded
from arena_clients.own_modules import OwnModules
from arena_proto.errors import InputError
from arena_proto.messages import Answer, Bot, Failure, Hello, Question
from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_proto.spec import StrategyKind
from arena_server.model.results import Result
from arena_server.referee import Referee, Setup
from arena_server.strategies import Strategy


class WithOwnModules(Guarded):
    """A bot that shares this process, but not its modules."""

    def __init__(self, build: Callable[[], Bot]) -> None:
        self._modules = OwnModules()
        with self._modules:
            super().__init__(build)

    def answer(self, question: Question) -> Answer | Failure:
        with self._modules:
            return super().answer(question)


def drive(referee: Referee, bots: Mapping[Seat, Guarded]) -> list[Result]:
    with closing(referee.play()) as game:
        try:
            seat, question = next(game)
            while True:
                answer = bots[seat].answer(question)
                if isinstance(answer, Failure):
                    seat, question = game.throw(answer.foul)
                else:
                    seat, question = game.send(answer)
        except StopIteration as end:
            results: list[Result] = end.value
            return results


def play(setup: Setup, learner: Strategy, adversary: Strategy) -> list[Result]:
    with built(learner) as learner_, built(adversary) as adversary_:
        return drive(Referee(setup), {LEARNER: learner_, ADVERSARY: adversary_})


def greet(strategy: Strategy) -> Hello:
    with built(strategy) as bot:
        return bot.hello


@contextmanager
def built(strategy: Strategy) -> Iterator[Guarded]:
    if strategy.kind is StrategyKind.PROGRAM:
        raise InputError("a program runs in a process of its own, so it cannot play in process")
    build = learner_bot if strategy.seat == LEARNER else adversary_bot
    # As from a bot's own process, what it prints goes to standard error.
    with strategy.on_disk() as placed, redirect_stdout(sys.stderr):
        # A class that the caller passed lives among the caller's modules.
        guard = WithOwnModules if placed.kind is StrategyKind.FILE else Guarded
        yield guard(lambda: build(placed.factory or placed.spec))
