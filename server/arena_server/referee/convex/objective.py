"""One lane's mean loss, as a search sees it. One step is one evaluation of every term."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arena_proto.arrays import Floats
from arena_proto.bodies import dot
from arena_server.referee.convex.kinks import Curved, Plane
from arena_server.referee.convex.totals import Kinks, Total
from arena_server.referee.resources import Resources

_SHARPEST = 1e-13


class Solution(NamedTuple):
    """No point of the body has a mean loss below `value - gap`."""

    point: Floats
    value: float
    gap: float


class OutOfSteps(Exception):
    """A search has used its share of the budget."""


class Objective:
    """It raises `OutOfSteps` in place of a step past the first `allowed`."""

    def __init__(self, total: Total, resources: Resources) -> None:
        self.total, self._resources = total, resources
        self.steps = self.allowed = 0

    def curved(self, x: Floats, mu: float) -> Curved:
        """The mean near `x`, with its kinks rounded off by barriers of weight `mu`."""
        total = self.total
        pull = dot(total.quadratic, x)
        value = total.constant + float(dot(total.linear + pull, x))
        gradient, hessian = total.linear + 2 * pull, 2 * total.quadratic
        for kinks, widths in self._rounded(mu):
            part = kinks.curved(x, widths)
            value, gradient, hessian = (
                value + part.value,
                gradient + part.gradient,
                hessian + part.hessian,
            )
        return Curved(value / total.rounds, gradient / total.rounds, hessian / total.rounds)

    def tangent(self, x: Floats) -> Plane:
        """A plane below the mean that all but touches it at `x`."""
        value, height, slope = self.plane(x, _SHARPEST, np.zeros_like(x))
        rounds = self.total.rounds
        return Plane(value / rounds, height / rounds, slope / rounds)

    def plane(self, x: Floats, mu: float, step: Floats) -> Plane:
        """A plane below the whole sum, with about the slope that the sum has at `x + step`."""
        total = self.total
        value = total.constant + float(dot(total.linear + dot(total.quadratic, x), x))
        height = value - float(dot(dot(total.quadratic, step), step))
        slope = total.linear + 2 * dot(total.quadratic, x + step)
        for kinks, widths in self._rounded(mu):
            plane = kinks.plane(x, widths, step)
            value, height, slope = value + plane.value, height + plane.height, slope + plane.slope
        return Plane(value, height, slope)

    def _rounded(self, mu: float) -> Iterator[tuple[Kinks, Floats]]:
        """The terms, and how widely to round each. Newton's method would not feel a light term's
        kink until it had overshot, so those are rounded more: no barrier is below μ / count.
        """
        if self.steps >= self.allowed:
            raise OutOfSteps
        self.steps += 1
        self._resources.pause()
        total = self.total
        for kinks in total.kinks():
            yield kinks, mu * np.maximum(total.rounds / total.count / kinks.table[0], 1)
