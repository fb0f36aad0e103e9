"""The gRPC driver, and a private referee for bots that this host starts."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import Executor, wait
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from arena_proto.errors import Foul
from arena_proto.messages import Answer, Failure, Hello, Move, Question, Score, Splits, Turn
from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_proto.spec import StrategyKind
from arena_server.model.results import Result
from arena_server.processes.reaper import reaped
from arena_server.referee import Ask, Referee, Setup
from arena_server.referee.core import Steps
from arena_server.seating.bot_stream import BotStream
from arena_server.seating.clock import Clock, Timer
from arena_server.seating.launch import Launcher, seating
from arena_server.seating.service import RefereeService, listen, new_server
from arena_server.strategies import Strategy

_SOCKET_PATH_BYTES = 100
_LEAVING_SECONDS = 2.0
_SLIGHT_ROUNDS = 64


async def drive(
    setup: Setup, streams: Mapping[Seat, BotStream], aside: Executor | None = None
) -> list[Result]:
    """Referee one stream's matches, and tell both bots the score.

    Where matches share a loop, the referee's long steps run `aside`, so that none stalls the rest.
    """
    with closing(Referee(setup).play()) as game:
        step: Ask | list[Result] = next(game)
        while isinstance(step, tuple):
            seat, question = step
            answer: Answer | Foul
            try:
                answer = await streams[seat].ask(question)
            except Foul as foul:
                answer = foul
            # In a convex game even one round can make the judge read the whole baseline.
            if aside is None or (not setup.rules.body and _is_slight(question, answer)):
                step = _advance(game, answer)
                continue
            working = aside.submit(_advance, game, answer)
            try:
                step = await asyncio.wrap_future(working)
            finally:
                if not (working.done() or working.cancel()):
                    # This was cancelled, but a game cannot be closed in the middle of a step.
                    setup.resources.stop("the match was cancelled")
                    wait([working])
    score = Score([result.outcome for result in step])
    await asyncio.gather(*(stream.finish(score) for stream in streams.values()))
    return step


def _advance(game: Steps[list[Result]], answer: Answer | Foul) -> Ask | list[Result]:
    try:
        return game.throw(answer) if isinstance(answer, Foul) else game.send(answer)
    except StopIteration as end:
        results: list[Result] = end.value
        return results


def _is_slight(question: Question, answer: Answer | Foul) -> bool:
    """Whether the step after `answer` plays a few rounds, with no block to judge or solve."""
    if isinstance(answer, Splits):
        return isinstance(question, Turn) and len(question.rounds) <= _SLIGHT_ROUNDS
    return isinstance(answer, Move) and answer.hold <= _SLIGHT_ROUNDS


@dataclass(frozen=True)
class Venue:
    """A referee's service, and the address at which the bots that it starts can reach it."""

    service: RefereeService
    address: str

    @asynccontextmanager
    async def seat(
        self, strategy: Strategy, launcher: Launcher, clock: Clock | None, lanes: int = 1
    ) -> AsyncIterator[BotStream]:
        """Start `strategy` in its seat. Once it has its score, a user's own gets a moment to leave.

        No other has anything to save, and Python is slow to exit.
        """
        with self.service.reserve(strategy.seat) as reservation:
            variables = seating(strategy, self.address, reservation.ticket)
            async with launcher.launch(strategy, variables) as running:
                yield BotStream(reservation, Timer(clock, lanes), running)
                scored = reservation.arrival.done() and reservation.arrival.result().done.is_set()
                if (
                    scored
                    and strategy.kind is not StrategyKind.INSTALLED
                    and not launcher.confines(strategy)
                ):
                    await asyncio.wait([running.exit], timeout=_LEAVING_SECONDS)

    async def play(
        self,
        setup: Setup,
        learner: Strategy,
        adversary: Strategy,
        launcher: Launcher,
        clock: Clock | None,
    ) -> list[Result]:
        async with (
            self.seat(learner, launcher, clock, setup.lanes) as learner_line,
            self.seat(adversary, launcher, clock, setup.lanes) as adversary_line,
        ):
            return await drive(setup, {LEARNER: learner_line, ADVERSARY: adversary_line})

    async def greet(self, strategy: Strategy, launcher: Launcher, clock: Clock | None) -> Hello:
        """Start `strategy` only to hear what it needs."""
        async with self.seat(strategy, launcher, clock) as stream:
            try:
                return await stream.hello()
            except Foul as foul:
                return Hello(failure=Failure(foul.reason, kind=foul.kind))


@asynccontextmanager
async def private_venue(callers: int | None = None) -> AsyncIterator[Venue]:
    """A referee on a unix socket, or on a loopback port where there can be no such socket.

    It takes at most `callers` connections and streams, so that no bot can use up its files.
    """
    service = RefereeService()
    server = new_server(service, callers, callers)
    with tempfile.TemporaryDirectory(prefix="arena-") as folder, reaped(folder):
        socket = Path(folder, "referee")
        if sys.platform == "win32" or len(os.fsencode(socket)) > _SOCKET_PATH_BYTES:
            address = f"127.0.0.1:{listen(server, '127.0.0.1:0')}"
        else:
            listen(server, address := f"unix:{socket}")
        await server.start()
        try:
            yield Venue(service, address)
        finally:
            await server.stop(None)
