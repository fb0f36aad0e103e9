"""Starting a bot's lanes, and taking its seat for them."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

import grpc

from arena_clients.connection import Ticket, play_seat
from arena_proto.errors import Foul
from arena_proto.messages import Answer, Failure, Hello, Question
from arena_proto.rules import LEARNER
from arena_proto.spec import StrategyKind
from arena_proto.wire.shared import OWN_KINDS
from arena_server.processes.piped import Piped
from arena_server.seating.adapter.adversaries import LONGEST_TURN, Adversaries
from arena_server.seating.adapter.adversary_lines import AdversaryLines
from arena_server.seating.adapter.lane import Lane, Pipes, ask
from arena_server.seating.adapter.learner_lines import LearnerLines
from arena_server.seating.adapter.learners import Learners
from arena_server.seating.adapter.python_lane import PythonSpeaker
from arena_server.seating.clock import Clock
from arena_server.seating.launch import Launcher
from arena_server.seating.timer import Timer
from arena_server.strategies import Strategy

DISCONNECTED = Foul("ended", "disconnected")
_LEAVING_SECONDS = 2.0


@asynccontextmanager
async def adapted(
    strategy: Strategy,
    launcher: Launcher,
    seating: Mapping[str, str],
    clock: Clock | None = None,
    count: int = 1,
) -> AsyncIterator[asyncio.Task[Foul]]:
    """Play the seat that `seating` names with `count` lanes, each on a clock of its own.

    The task ends as a bot's process does, with the reason. So a fault that no bot may report of
    itself, such as a missed deadline, reaches a referee in this process.
    """
    confined = launcher.confines(strategy)
    async with launcher.launch_lanes(strategy, count) as processes:
        lanes = [_lane(strategy, piped, clock, confined) for piped in processes]
        ticket = Ticket.from_environment(strategy.seat, seating)
        playing = asyncio.create_task(_play(strategy, lanes, ticket))
        try:
            yield playing
            if not confined:  # A user's own program may have files to save.
                for lane in lanes:
                    lane.pipes.end_input()
                exits = [piped.process.exit for piped in processes]
                await asyncio.wait(exits, timeout=_LEAVING_SECONDS)
        finally:
            playing.cancel()
            await asyncio.wait([playing])


def _lane(strategy: Strategy, piped: Piped, clock: Clock | None, confined: bool) -> Lane:
    pipes, timer = Pipes(piped), Timer(clock, 1, piped.process.usage, confined)
    if strategy.kind is not StrategyKind.STDIO:
        return Lane(pipes, PythonSpeaker(pipes, strategy.seat), timer)
    lines = LearnerLines(pipes) if strategy.seat == LEARNER else AdversaryLines(pipes)
    return Lane(pipes, lines, timer, lines.asked)


async def _play(strategy: Strategy, lanes: Sequence[Lane], ticket: Ticket) -> Foul:
    # A program of lines is asked round by round even when it is alone.
    longest_turn = None if strategy.kind is StrategyKind.STDIO else LONGEST_TURN
    several = Learners(lanes) if strategy.seat == LEARNER else Adversaries(lanes, longest_turn)

    async def answer(question: Question) -> Answer | Failure:
        try:
            if len(lanes) > 1:
                return await several.answer(question)
            alone: Answer = (await ask([(lanes[0], question)]))[0]
            return alone
        except Foul as foul:
            if foul.kind not in OWN_KINDS:
                raise
            return Failure(foul.reason, foul.details, kind=foul.kind)

    try:
        hellos: list[Hello] = await ask([(lane, None) for lane in lanes])
        await play_seat(ticket, next((each for each in hellos if each.failure), hellos[0]), answer)
    except Foul as foul:
        return foul
    except grpc.aio.AioRpcError:
        pass  # The referee has hung up, and knows why.
    return DISCONNECTED
