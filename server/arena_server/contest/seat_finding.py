"""Finding the seat of an upload that names none, by loading it in the sandbox."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from arena_proto.errors import InputError
from arena_proto.escaping import printable
from arena_proto.messages import Failure
from arena_proto.rules import Seat
from arena_proto.spec import split_target
from arena_server.contest.terms import SEATS
from arena_server.scheduling.job import JobProgress
from arena_server.seating.drivers import Driver
from arena_server.strategies import Strategy
from arena_server.strategies.bundles import main_of, relative_files
from arena_server.strategies.classes import bot_classes, parse_scripts

_BOTH = "this upload holds both a learner and an adversary; name the seat (--seat)"
_REASON_LENGTH = 200  # Two reasons must fit in a gRPC status.


@dataclass(frozen=True)
class SeatFinding:
    """A task for a worker. `candidates` are one upload, as a bot for each seat that it may take."""

    candidates: Sequence[Strategy]
    driver: Driver

    def run(self, progress: JobProgress) -> Seat:
        """The seat in which the upload loads.

        It may load in both, with an opponent kept for practice. The bot is then the one whose
        class extends `Learner` or `Adversary` by name. If that one fails, the other is not taken.
        """
        anywhere, in_main = self._plain_seats()
        if len(in_main) > 1 or anywhere - {bot.seat for bot in self.candidates}:
            raise InputError(_BOTH)
        preferred = in_main or anywhere
        loaded: list[Seat] = []
        failures: dict[Seat, str] = {}
        for bot in sorted(self.candidates, key=lambda bot: bot.seat not in preferred):
            [hello] = self.driver.greet([bot])
            if not hello.failure and preferred == {bot.seat}:
                return bot.seat
            if not hello.failure:
                loaded.append(bot.seat)
                continue
            failures[bot.seat] = _explain(hello.failure, bot)
            if bot.seat in in_main or hello.failure.kind == "slow_start":
                return self._meant(preferred, failures)
        if not loaded:
            return self._meant(preferred, failures)
        if len(loaded) > 1:
            raise InputError(_BOTH)
        return loaded[0]

    def _meant(self, preferred: set[Seat], failures: dict[Seat, str]) -> Seat:
        """The seat of a bot that does not load, if its text shows one. Its trial then says why."""
        meant = [
            bot.seat
            for bot in self.candidates
            # By a pattern, since a file with a syntax error cannot be parsed.
            for line in [rb"(?m)^class \w+\([\w.]{0,99}%b\b" % bot.seat.title().encode()]
            for code in [relative_files(bot)[split_target(main_of(bot))[0]]]
            if (bot.seat in preferred if preferred else re.search(line, code))
        ]
        if len(meant) != 1:
            raise _refusal(failures)
        return meant[0]

    def _plain_seats(self) -> tuple[set[Seat], set[Seat]]:
        """The seats that have a plain class in any file, and those that have one as their main."""
        trees = parse_scripts(relative_files(self.candidates[0]))
        plain = {seat: [c for c in bot_classes(seat, trees) if c.plain] for seat in SEATS}
        in_main = {
            bot.seat
            for bot in self.candidates
            for script, name in [split_target(main_of(bot))]
            if any(c.script == script and name in (None, c.name) for c in plain[bot.seat])
        }
        return {seat for seat in SEATS if plain[seat]}, in_main


def _explain(failure: Failure, bot: Strategy) -> str:
    """The reason, and the last line of the bot's own that its traceback names."""
    reason = printable(failure.reason)[:_REASON_LENGTH]
    names = sorted(relative_files(bot), key=len, reverse=True)
    frames = re.findall(r'^  File "(.{1,1200})", line (\d{1,9})', failure.details, re.MULTILINE)
    for path, line in reversed(frames):
        if own := next((name for name in names if path.endswith(f"/bot/{name}")), None):
            # A SyntaxError names its line itself.
            return reason if reason.endswith(f"line {line})") else f"{reason} ({own}, line {line})"
    return reason


def _refusal(failures: dict[Seat, str]) -> InputError:
    if len(set(failures.values())) == 1:
        why = next(iter(failures.values()))
    else:
        why = "; ".join(f"as the {seat}, {reason}" for seat, reason in failures.items())
    return InputError(
        f"the bot does not load: {why}. This cost you no submission. "
        "For a trial with its full log, name the seat (--seat)"
    )
