"""Rule 7's deadlines. A seat's time runs only while the referee waits on that seat."""

import math
from dataclasses import asdict, dataclass

from arena_proto.errors import Foul, InputError
from arena_proto.messages import AdversaryStart, Begin, Block, LearnerStart, Question, Sums, Turn


@dataclass(frozen=True, kw_only=True)
class Clock:
    """A bot's time limits, in seconds. Rounds are counted over every lane.

    A bot has `startup` to connect, and as much for each message that opens the match. Any other
    message has `move + per_round·rounds`, and draws on a budget that begins at `reserve` and
    grows by `per_message + per_round·rounds` with each message.

    `per_round` grows by a hundredth for each loss that a bot may have to compute in the round:
    one for each arm, or for each pair of arms in the baseline of an adversary with memory.
    """

    startup: float = 30.0
    move: float = 5.0
    per_message: float = 0.02
    per_round: float = 0.001
    reserve: float = 30.0

    @classmethod
    def of(cls, move_seconds: float) -> "Clock":
        """The clock of `--move-seconds`, whose budget allows that long for every move."""
        if not 0 < move_seconds < math.inf:
            raise InputError(f"move_seconds must be a number above 0, not {move_seconds}")
        startup = max(cls.startup, move_seconds)
        return cls(startup=startup, move=move_seconds, per_message=move_seconds, reserve=0.0)

    def times(self, factor: float) -> "Clock":
        return Clock(**{name: factor * seconds for name, seconds in asdict(self).items()})


class Timer:
    """One seat's time in one match. With no clock there are no limits."""

    missed: Foul
    """The foul of missing the deadline that was last given."""

    def __init__(self, clock: Clock | None, lanes: int) -> None:
        self._clock, self._lanes = clock, lanes
        self._budget = clock.reserve if clock else 0.0
        self._drawing = False
        self._row = self._baseline_row = 0  # The losses that a bot computes for one round.

    def allow(self, question: Question | None) -> float | None:
        """The seconds in which to answer `question`, or to say hello."""
        clock = self._clock
        if clock is None:
            return None
        match question:
            case LearnerStart(game):
                self._row = game.arms
            case AdversaryStart(rules):
                self._row = rules.arms
                self._baseline_row = rules.arms ** (2 if rules.window else 1)
        match question:
            case None | LearnerStart() | AdversaryStart() | Begin():
                self._drawing = False
                self.missed = Foul("slow_start", f"took more than {clock.startup:g} s to start")
                return clock.startup
            case Sums(values):
                count, losses = values.size, self._row
            case Turn(rounds):
                count, losses = len(rounds) * self._lanes, self._row
            case Block(rounds):
                count, losses = len(rounds) * self._lanes, self._baseline_row
        work = clock.per_round * count * (1 + losses / 100)
        self._drawing = True
        self._budget += clock.per_message + work
        limit = clock.move + work
        if self._budget < limit:
            self.missed = Foul("deadline", "used up its time budget")
            return self._budget
        self.missed = Foul("deadline", f"missed the deadline of {limit:.3g} s for one message")
        return limit

    def spent(self, seconds: float) -> None:
        if self._drawing:
            self._budget = max(self._budget - seconds, 0.0)
