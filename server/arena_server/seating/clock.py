"""Rule 7's deadlines. `timer.py` holds a bot to them."""

import math
from dataclasses import asdict, dataclass

from arena_proto.errors import InputError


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
