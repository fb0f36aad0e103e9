"""Refereeing a match between two bots that are in other processes."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, wait
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing
from typing import Protocol

from arena_proto.errors import Foul
from arena_proto.messages import AdversaryStart, Answer, Hello, Move, Question, Score, Splits, Turn
from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_server.model.results import Result
from arena_server.referee.core import Ask, Referee, Steps, advance
from arena_server.referee.setup import Setup

_SLIGHT_ROUNDS = 64


class Seated(Protocol):
    """A bot in its seat: a `BotStream` over gRPC, or an `Adapter`. A failure raises a `Foul`."""

    async def hello(self) -> Hello: ...

    async def ask(self, question: Question) -> Answer: ...

    async def finish(self, score: Score) -> None: ...


async def drive(
    setup: Setup,
    learner: Seated,
    start_adversary: Callable[[], AbstractAsyncContextManager[Seated]],
    aside: Executor | None = None,
) -> list[Result]:
    """Referee one stream's matches, and tell both bots the score.

    If matches share an event loop, long steps go to the executor `aside`, so that none blocks it.
    """
    streams: dict[Seat, Seated] = {LEARNER: learner}
    async with AsyncExitStack() as running:
        with closing(Referee(setup).play()) as game:
            step: Ask | list[Result] = next(game)
            while isinstance(step, tuple):
                seat, question = step
                if isinstance(question, AdversaryStart):
                    await running.aclose()
                    streams[ADVERSARY] = await running.enter_async_context(start_adversary())
                answer: Answer | Foul
                try:
                    answer = await streams[seat].ask(question)
                except Foul as foul:
                    answer = foul
                # In a convex game even one round can make the judge read the whole baseline.
                if aside is None or (not setup.rules.body and _is_slight(question, answer)):
                    step = advance(game, answer)
                else:
                    step = await _advance_aside(aside, setup, game, answer)
        score = Score([result.outcome for result in step])
        await asyncio.gather(*(stream.finish(score) for stream in streams.values()))
    return step


async def _advance_aside(
    aside: Executor, setup: Setup, game: Steps[list[Result]], answer: Answer | Foul
) -> Ask | list[Result]:
    working = aside.submit(advance, game, answer)
    try:
        return await asyncio.wrap_future(working)
    finally:
        if not (working.done() or working.cancel()):
            # This was cancelled, but a game cannot be closed in the middle of a step.
            setup.resources.stop("the match was cancelled")
            wait([working])


def _is_slight(question: Question, answer: Answer | Foul) -> bool:
    """Whether the step after `answer` plays a few rounds, with no block to judge or solve."""
    if isinstance(answer, Splits):
        return isinstance(question, Turn) and len(question.rounds) <= _SLIGHT_ROUNDS
    return isinstance(answer, Move) and answer.hold <= _SLIGHT_ROUNDS
