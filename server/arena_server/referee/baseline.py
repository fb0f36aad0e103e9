"""Rule 1: the baseline, checked and spooled as it is committed, and read back during play."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from arena_proto import limits, messages
from arena_proto.arrays import Floats, Rows, with_next_row
from arena_proto.errors import Foul
from arena_proto.messages import Parts, Plan
from arena_proto.rules import Rules
from arena_server.referee import legal
from arena_server.referee.arms import ArmsJudge
from arena_server.referee.convex import ConvexJudge
from arena_server.referee.judge import Judge
from arena_server.referee.spool import Spool

UNDELAYED = Parts(np.ones(1), np.zeros(1, np.int64))


class Baseline:
    plan: Plan
    judge: Judge

    def __init__(self, rules: Rules, lanes: int) -> None:
        self._rules, self._lanes = rules, lanes
        self._rows: Spool[Rows] = Spool()
        self._shares: Spool[Parts] = Spool()
        self._scratch: Spool[Any] | None = None
        self._block = range(0)

    def expect(self, plan: Plan) -> Iterator[range]:
        """Accept the adversary's `plan`, and give the blocks in which to ask for the baseline."""
        rules = self._rules
        if not 1 <= plan.parts <= rules.span:
            raise Foul("lag", f"planned {plan.parts} parts, but the span allows 1 to {rules.span}")
        width, widest = plan.width(rules), limits.MAX_FUNCTION_NUMBERS
        if rules.body and width > widest:
            raise Foul(
                "too_large", f"planned functions of {width:,} numbers, past the limit of {widest:,}"
            )
        size = limits.MESSAGE_NUMBERS // (self._lanes * (width + 2 * plan.parts))
        if size == 0:
            raise Foul("too_large", f"planned rows of {width} numbers, too many for one message")
        self.plan = plan
        if rules.body:
            self._scratch = Spool()
            self.judge = ConvexJudge(rules, self._lanes, plan.form, self._rows, self._scratch)
        else:
            self.judge = ArmsJudge(rules, self._lanes)
        self._reader = zip(self._blocks(size), with_next_row(self._rows), self._shares, strict=True)
        return self._blocks(size)

    def add(self, rounds: range, block: messages.Baseline) -> None:
        if self.plan.scripted != (block.shares is not None):
            raise Foul(
                "protocol", "a baseline carries shares if, and only if, the plan is scripted"
            )
        if block.shares:
            whole = np.ones(block.shares.amounts.shape[:-1])
            legal.parts(block.shares, whole, rounds, self.plan.parts, self._rules.span)
        self.judge.check_rows(block.rows)
        self.judge.commit(rounds, block.rows)
        self._rows.append(block.rows)
        self._shares.append(block.shares or UNDELAYED)
        # Rows alone fit, by the rules' own limit. Twice that leaves shares as much again.
        if self._rows.size + self._shares.size > 2 * limits.MAX_SPOOL_BYTES:
            raise Foul("too_large", "sent a baseline past the spool's limit")

    def read(self, start: int, cut: int) -> tuple[range, Rows]:
        """The rounds from `start` to `cut` or the block's end, with their rows and the next."""
        if start == self._block.stop:
            self._block, self._block_rows, self._block_shares = next(self._reader)
        stop, first = min(cut, self._block.stop), self._block.start
        return range(start, stop), self._block_rows[:, start - first : stop - first + 1]

    def split(self, rounds: range, losses: Floats) -> Parts:
        """The `losses` of the rounds last read, split as scripted, or else undelayed."""
        shares, lags = self._block_shares.amounts, self._block_shares.lags
        here = slice(rounds.start - self._block.start, rounds.stop - self._block.start)
        return Parts(
            losses[:, :, None] * (shares if shares.ndim == 1 else shares[:, here]),
            lags if lags.ndim == 1 else lags[:, here],
        )

    def close(self) -> None:
        self._rows.close()
        self._shares.close()
        if self._scratch:
            self._scratch.close()

    def _blocks(self, size: int) -> Iterator[range]:
        horizon = self._rules.horizon
        return (range(start, min(start + size, horizon)) for start in range(0, horizon, size))
