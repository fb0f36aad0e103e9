"""Starting a bot's lanes, and answering the referee for them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from arena_proto.messages import Answer, Hello, Question, Score
from arena_proto.rules import LEARNER
from arena_proto.spec import StrategyKind
from arena_server.processes.piped import Piped
from arena_server.seating.adapter.adversaries import LONGEST_TURN, Adversaries
from arena_server.seating.adapter.adversary_lines import AdversaryLines
from arena_server.seating.adapter.lane import Lane, Pipes, ask
from arena_server.seating.adapter.learner_lines import LearnerLines
from arena_server.seating.adapter.learners import Learners
from arena_server.seating.adapter.python_lane import PythonSpeaker
from arena_server.seating.clock import Clock
from arena_server.seating.launch import LEAVING_SECONDS, Launcher
from arena_server.seating.timer import Timer
from arena_server.strategies import Strategy


class Adapter:
    """A referee in this process asks it directly. `remote.py` takes it to any other."""

    def __init__(self, strategy: Strategy, lanes: Sequence[Lane], confined: bool) -> None:
        self._lanes, self._confined = lanes, confined
        self._hello: Hello | None = None
        # A program of lines is asked round by round even when it is alone.
        longest = None if strategy.kind is StrategyKind.STDIO else LONGEST_TURN
        self._several = Learners(lanes) if strategy.seat == LEARNER else Adversaries(lanes, longest)

    async def hello(self) -> Hello:
        if self._hello is None:
            hellos: list[Hello] = await ask([(lane, None) for lane in self._lanes])
            self._hello = next((each for each in hellos if each.failure), hellos[0])
        return self._hello

    async def ask(self, question: Question) -> Answer:
        if failure := (await self.hello()).failure:
            raise failure.foul
        await asyncio.sleep(0)  # Quick lanes would never give the event loop a turn.
        if len(self._lanes) > 1:
            return await self._several.answer(question)
        alone: Answer = (await ask([(self._lanes[0], question)]))[0]
        return alone

    async def finish(self, score: Score) -> None:
        """No lane is told the score. A user's own bot gets a moment to exit."""
        if not self._confined:
            for lane in self._lanes:
                lane.pipes.end_input()
            exits = [lane.pipes.process.exit for lane in self._lanes]
            await asyncio.wait(exits, timeout=LEAVING_SECONDS)


@asynccontextmanager
async def adapted(
    strategy: Strategy, launcher: Launcher, clock: Clock | None = None, count: int = 1
) -> AsyncIterator[Adapter]:
    """Start `count` lanes of `strategy`, each on a clock of its own, and kill them afterwards."""
    confined = launcher.confines(strategy)
    async with launcher.launch_lanes(strategy, count) as processes:
        lanes = [_lane(strategy, piped, clock, confined) for piped in processes]
        yield Adapter(strategy, lanes, confined)


def _lane(strategy: Strategy, piped: Piped, clock: Clock | None, confined: bool) -> Lane:
    pipes, timer = Pipes(piped), Timer(clock, 1, piped.process.usage, confined)
    if strategy.kind is not StrategyKind.STDIO:
        return Lane(pipes, PythonSpeaker(pipes, strategy.seat), timer)
    lines = LearnerLines(pipes) if strategy.seat == LEARNER else AdversaryLines(pipes)
    return Lane(pipes, lines, timer, lines.asked)
