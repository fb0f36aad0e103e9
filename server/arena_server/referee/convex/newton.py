"""An interior-point method.

Kinks are rounded off and the body's wall is padded, both by barriers of weight μ, and Newton's
method follows the minimum as μ falls. All values are means over the rounds.
"""

from collections.abc import Iterator

import numpy as np

from arena_proto.arrays import Floats
from arena_proto.bodies import as_balls, dot, support
from arena_proto.rules import Space
from arena_server.referee.convex.kinks import Curved
from arena_server.referee.convex.objective import Objective, Solution

_FALL = 0.1
_BARRIERS = _FALL ** np.arange(1, 14)
_NEWTON_STEPS = 300
_SHORTENINGS = 25
_ROUNDING = 1e-13


def search(space: Space, objective: Objective, gap: float, wall: float = 1) -> Iterator[Solution]:
    """Ever better solutions, as far as `gap`. The wall's barrier weighs `wall` times μ."""
    x = best = np.zeros(space.dimension)
    above, below, previous = np.inf, -np.inf, None
    for mu in _BARRIERS.tolist():
        # Near enough for the sum is nearly always enough. Failing that, be near for every barrier.
        near = 1e-2 * mu / (1 if mu * wall > gap / 50 else 1 + objective.total.count)
        x, step = _centre(space, objective, x, mu, wall, near)
        if mu < gap / 2:
            value, bound = _certify(space, objective, x, mu, step)
            if value < above:
                best, above = x, value
            below = max(below, bound)
            yield Solution(best, above, above - below)
            if above - below <= gap:
                return
        # The minimum moves almost linearly in μ, so its last move predicts the next.
        x = centre = x + _inside(space, x, step, 0.5)
        if previous is not None:
            x = centre + _inside(space, centre, _FALL * (centre - previous), _FALL / 2)
        previous = centre


def _centre(
    space: Space, objective: Objective, x: Floats, mu: float, wall: float, near: float
) -> tuple[Floats, Floats]:
    """A point whose value is `near` the minimum at this `mu`, and the Newton step from there."""

    def curved(x: Floats) -> Curved:
        return _walled(space, objective.curved(x, mu), x, mu * wall)

    here = curved(x)
    for _ in range(_NEWTON_STEPS):
        step = _newton_step(here)
        if -dot(here.gradient, step) < near:
            break
        # A point that runs up against the ball's wall can only creep along it.
        step = _inside(space, x, step, 0.5)
        for _ in range(_SHORTENINGS):
            there, fall = curved(x + step), float(dot(here.gradient, step))
            if -fall > _ROUNDING:
                if there.value <= here.value + 0.1 * fall:
                    break
            # A fall too small to show in the value still shows in the slope.
            elif dot(there.gradient, step) <= -fall / 2:
                break
            step = step / 3
        else:
            break
        x, here = x + step, there
    return x, _newton_step(here)


def _newton_step(here: Curved) -> Floats:
    # Beside a sharp kink, rounding can leave a flat direction with no curvature, or less.
    curvatures, axes = np.linalg.eigh(here.hessian)
    along = dot(axes.T, here.gradient) / np.maximum(curvatures, 1e-15 * curvatures[-1])
    return -dot(axes, along)


def _walled(space: Space, mean: Curved, x: Floats, mu: float) -> Curved:
    """The wall's barrier is −ln(1 − ‖x‖²) for the ball, and that for each coordinate of the box."""
    room = _room(space, x)
    push = 2 * x / room
    bend = np.outer(push, push) if space.body == "ball" else np.diag(push**2)
    return Curved(
        mean.value - mu * np.log(room).sum(),
        mean.gradient + mu * push,
        mean.hessian + mu * (bend + np.eye(len(x)) * 2 / room),
    )


def _certify(
    space: Space, objective: Objective, x: Floats, mu: float, step: Floats
) -> tuple[float, float]:
    """The true value at `x`, and a bound below the value at every point of the body."""
    value, height, slope = objective.plane(x, mu, step)
    rounds = objective.total.rounds
    return value / rounds, float(height - dot(slope, x) - support(space, slope)) / rounds


def _inside(space: Space, x: Floats, step: Floats, share: float) -> Floats:
    """`step`, shortened until it leaves that `share` of the room between `x` and the wall."""
    least = share * _room(space, x)
    while (_room(space, x + step) < least).any():
        step = step / 2
    return step


def _room(space: Space, x: Floats) -> Floats:
    balls = as_balls(space, x)
    return 1 - dot(balls, balls)
