"""Rows from an adversary in the array form, whose baseline is drawn again as play reaches it."""

from typing import Any

import numpy as np

from arena_adversaries.adversary import LaneAdversary
from arena_adversaries.seeding import LOSSES
from arena_adversaries.sources.functions import LaneFunctions
from arena_clients.draws import generators
from arena_proto.arrays import Rows, with_next_row
from arena_proto.errors import Foul
from arena_proto.layout import Layout
from arena_proto.messages import Turn
from arena_proto.needs import Needs
from arena_proto.rules import Rules


class LaneSource:
    def __init__(self, adversary: LaneAdversary) -> None:
        self.adversary = adversary
        self.oblivious = type(adversary).losses is LaneAdversary.losses
        self.every_row = False
        self.layout: Layout | None = None
        self._giver: LaneAdversary | LaneFunctions = adversary
        self._block = range(0)
        self._block_size = 0
        self._promised: Rows | None = None

    def needs(self) -> Needs:
        return self.adversary.needs()

    def start(self, rules: Rules, seeds: list[bytes]) -> None:
        self._rules, self._seeds = rules, seeds
        if rules.body:
            self._giver = LaneFunctions(self.adversary, rules, self._restart)
            self.layout = self._giver.layout
        self._restart()

    def _restart(self) -> None:
        self.adversary.game, self.adversary.rngs = self._rules, generators(self._seeds, LOSSES)
        self.adversary.start()

    def baseline(self, rounds: range) -> Rows:
        self._block_size = self._block_size or len(rounds)
        return self._checked(self._giver.baseline(rounds), rounds, "baseline")

    def begin(self) -> None:
        self._restart()
        self._blocks = with_next_row(
            self.baseline(self._block_at(start)).copy()
            for start in range(0, self._rules.horizon, self._block_size)
        )

    def turn(self, turn: Turn) -> tuple[Rows, Rows | None]:
        rounds, count = turn.rounds, len(turn.rounds)
        if rounds.start == self._block.stop:
            self._block, self._rows = self._block_at(rounds.start), next(self._blocks)
            self._rows.flags.writeable = False
        offset = rounds.start - self._block.start
        rows = self._rows[:, offset : offset + count + 1]
        later = range(rounds.start + 1, rounds.start + rows.shape[1])
        ahead = self._giver.losses(later, turn.actions, rows[:, 1:]) if later else None
        if ahead is None and later and self.every_row:
            ahead = rows[:, 1:]
        if ahead is None and self._promised is None:
            return rows[:, :count], None
        first = rows[:, :1] if self._promised is None else self._promised
        rest = rows[:, 1:] if ahead is None else self._checked(ahead, later, "losses")
        rows = np.concatenate([first, rest], axis=1)
        self._promised = None if ahead is None else rows[:, count:]
        return rows[:, :count], None if ahead is None else rows[:, 1:]

    def _block_at(self, start: int) -> range:
        return range(start, min(start + self._block_size, self._rules.horizon))

    def _checked(self, given: Any, rounds: range, method: str) -> Rows:
        width = self.layout.width if self.layout else self._rules.arms
        rows, shape = np.asarray(given), (len(self._seeds), len(rounds), width)
        if rows.shape != shape:
            wanted = f"[lanes, rounds, arms] = {shape}"
            raise Foul("loss", f"{method} must give {wanted}, not {rows.shape}")
        return rows if rows.dtype == np.bool_ else rows.astype(np.float64, copy=False)
