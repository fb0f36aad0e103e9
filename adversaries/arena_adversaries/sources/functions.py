"""Rows from an adversary of a convex game, in either form.

The plan states the form before any row is sent. Unless the adversary gives it, it is found by
trying some rounds.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from arena_adversaries.adversary import Adversary, LaneAdversary
from arena_adversaries.convex.function import Function
from arena_adversaries.convex.rows import as_function, covering, pack, unpack
from arena_adversaries.seeding import Seeded
from arena_proto.arrays import Actions, Floats, Rows
from arena_proto.layout import Layout
from arena_proto.messages import Form
from arena_proto.rules import Rules

_TRIED_ROUNDS = 32


class LaneFunctions:
    """An adversary of the array form, with rows in place of its functions."""

    def __init__(self, adversary: LaneAdversary, rules: Rules, restart: Callable[[], None]) -> None:
        self._adversary, self._dimension = adversary, rules.dimension
        adversary.x = Function.variable(rules.dimension)
        restart()
        self._lanes = len(adversary.rngs)
        self._baseline_form = Form()
        self.layout = Layout(adversary.form() or covering(self._tried(rules)), rules.dimension)

    def baseline(self, rounds: range) -> Rows:
        function = self._baseline(rounds)
        self._baseline_form = covering([self._baseline_form, function.form])
        return pack(function, self.layout, (self._lanes, len(rounds)))

    def losses(self, rounds: range, previous: Actions, baseline: Rows) -> Rows | None:
        committed = unpack(baseline, self.layout, self._baseline_form)
        function = self._losses(rounds, previous, committed)
        return None if function is None else pack(function, self.layout, baseline.shape[:2])

    def _tried(self, rules: Rules) -> Iterator[Form]:
        yield self._baseline(range(1)).form
        if later := range(1, min(rules.horizon, _TRIED_ROUNDS)):
            yield (baseline := self._baseline(later)).form
            layout, centre = Layout(baseline.form, self._dimension), np.zeros(self._dimension)
            rows = pack(baseline, layout, (self._lanes, len(later)))
            committed = unpack(rows, layout, baseline.form)
            function = self._losses(later, np.tile(centre, (self._lanes, 1)), committed)
            if function is not None:
                yield function.form

    def _baseline(self, rounds: range) -> Function:
        return as_function(self._adversary.baseline(rounds), self._dimension, "baseline")

    def _losses(self, rounds: range, previous: Actions, baseline: Function) -> Function | None:
        given = self._adversary.losses(rounds, previous, baseline)
        return None if given is None else as_function(given, self._dimension, "losses")


class SimpleFunctions:
    """One lane of an adversary of the simple form. Set `layout` before asking for rows."""

    layout: Layout

    def __init__(self, adversary: Adversary, rules: Rules, seed: bytes) -> None:
        self._adversary, self._rules = adversary, rules
        self._recent: deque[Floats] = deque(maxlen=rules.window)
        self._x = adversary.x = Function.variable(rules.dimension)
        self._seeded = Seeded(adversary, rules, seed)

    def form(self) -> Form:
        return self._adversary.form() or covering(self._tried())

    def baseline(self, t: int) -> Floats:
        return pack(self._baseline(t), self.layout, ())

    def after(self, action: list[float], t: int) -> Floats:
        """The row of round `t`, given the action of the round before it."""
        self._recent.append(_frozen(action))
        if not self._recent:
            return self.baseline(t)
        return pack(self._losses(t, tuple(self._recent)), self.layout, ())

    def _tried(self) -> Iterator[Form]:
        horizon, centre = self._rules.horizon, _frozen([0.0] * self._rules.dimension)
        spread = np.linspace(0, horizon - 1, _TRIED_ROUNDS).astype(int).tolist()
        for t in sorted({*range(min(horizon, _TRIED_ROUNDS)), *spread}):
            yield self._baseline(t).form
            yield self._losses(t, (centre,) * min(t, self._rules.window)).form

    def _baseline(self, t: int) -> Function:
        if (given := self._seeded.at(t).baseline(t)) is not None:
            return as_function(given, self._rules.dimension, "baseline")
        # With x itself for a history, one call covers every constant learner.
        return self._losses(t, (self._x,) * min(t, self._rules.window))

    def _losses(self, t: int, recent: tuple[Any, ...]) -> Function:
        return as_function(self._seeded.at(t).losses(t, recent), self._rules.dimension, "losses")


def _frozen(point: list[float]) -> Floats:
    array = np.array(point)
    array.flags.writeable = False
    return array
