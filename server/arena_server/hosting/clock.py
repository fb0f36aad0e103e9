"""Rule 7's deadlines. A seat's time runs only while the referee waits on that seat."""

import math
from dataclasses import dataclass

from arena_proto.errors import Foul, InputError
from arena_proto.messages import AdversaryStart, Begin, Block, LearnerStart, Question, Sums, Turn


@dataclass(frozen=True, kw_only=True)
class Clock:
    """All in seconds, with rounds counted over every lane.

    A bot has `startup` to connect, and as much for each message that opens the match. Any other
    message has `move + per_round·rounds`, and draws on a budget that begins at `reserve` and
    grows by `per_message + per_round·rounds` with each message.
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


class Timer:
    """One seat's time in one match. With no clock there are no limits."""

    missed: Foul
    """The foul of missing the deadline that was last given."""

    def __init__(self, clock: Clock | None, lanes: int) -> None:
        self._clock, self._lanes = clock, lanes
        self._budget = clock.reserve if clock else 0.0
        self._drawing = False

    def allow(self, question: Question | None) -> float | None:
        """The seconds in which to answer `question`, or to say hello."""
        clock = self._clock
        if clock is None:
            return None
        match question:
            case None | LearnerStart() | AdversaryStart() | Begin():
                self._drawing = False
                self.missed = Foul("slow_start", f"took more than {clock.startup:g} s to start")
                return clock.startup
            case Sums(values):
                work = clock.per_round * values.size
            case Block(rounds) | Turn(rounds):
                work = clock.per_round * len(rounds) * self._lanes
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
