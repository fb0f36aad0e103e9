"""The ellipsoid method: slow, but its steps are bounded by the dimension alone.

It is the last resort where Newton's method stalls, and fits the budget in a few dimensions.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from arena_proto.arrays import Floats
from arena_proto.bodies import dot, length, project, radius
from arena_proto.rules import Space
from arena_server.referee.convex.kinks import Plane
from arena_server.referee.convex.objective import Solution

# 2n(n + 1) steps shrink the ellipsoid's mean radius by a factor of e.
_SHRINKINGS = 30


def search(space: Space, plane_at: Callable[[Floats], Plane], gap: float) -> Iterator[Solution]:
    """Ever better solutions, as far as `gap`."""
    n = space.dimension
    x = best = np.zeros(n)
    axes = radius(space) * np.eye(n)  # The ellipsoid is x + axes·u, for u in the unit ball.
    widening = n / math.sqrt(max(n * n - 1, 1))
    above, inside, cut_off = math.inf, -math.inf, math.inf
    for _ in range(2 * n * (n + 1) * _SHRINKINGS):
        normal = x - project(space, x)
        if not normal.any():
            value, height, normal = plane_at(x)
            if value < above:
                best, above = x, value
            # The minimum is still inside, or was cut off by a plane that bounds it.
            inside = max(inside, height - float(length(dot(axes.T, normal))))
            cut_off = min(cut_off, height)
            yield Solution(best, above, above - min(inside, cut_off))
        tilt = dot(axes.T, normal)
        if above - min(inside, cut_off) <= gap or not length(tilt) > 0:
            break
        tilt = tilt / length(tilt)
        shift = dot(axes, tilt)
        x = x - shift / (n + 1)
        axes = widening * axes + (n / (n + 1) - widening) * np.outer(shift, tilt)
