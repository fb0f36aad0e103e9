"""A sufficient test that each row is convex, within [0, 1] and Lipschitz on the body.

The quadratic, each maximum and each norm is bounded alone, and the bounds are added up.
docs/convex.md states every formula, so that an adversary can know what will pass.
"""

from typing import NamedTuple

import numpy as np

from arena_proto.arrays import Floats
from arena_proto.bodies import as_balls, dot, length, project, support, total
from arena_proto.errors import Foul
from arena_proto.layout import Coefficients, Layout
from arena_proto.limits import MAX_COEFFICIENT
from arena_proto.rules import Space

ROUNDING = 1e-9
_TINY = 1e-300


class Bounds(NamedTuple):
    least: Floats
    most: Floats
    steepest: Floats


def check(space: Space, layout: Layout, rows: Floats) -> None:
    """Raise a `Foul` unless the test shows each of `rows` to be legal."""
    # NaN fails this test, so the rest need not think of it.
    if not np.abs(rows).max() <= MAX_COEFFICIENT:
        wild = rows[~(np.abs(rows) <= MAX_COEFFICIENT)][0]
        raise Foul("function", f"gave a coefficient of {wild}, outside ±{MAX_COEFFICIENT:,}")
    least, most, steepest = bounds(space, layout, rows)
    if least.min() < -ROUNDING:
        raise _unproven("leave [0, 1]", "least values", least.min(), "add a constant")
    if most.max() > 1 + ROUNDING:
        raise _unproven("leave [0, 1]", "largest values", most.max(), "scale it down")
    if steepest.max() > space.lipschitz * (1 + ROUNDING):
        risk = f"be steeper than the Lipschitz constant {space.lipschitz:g}"
        raise _unproven(risk, "slopes", steepest.max(), "scale it down")


def bounds(space: Space, layout: Layout, rows: Floats) -> Bounds:
    """Bounds on each row's function. It raises a `Foul` if a term is not convex."""
    terms, form = layout.terms(rows), layout.form
    parts = [_quadratic(space, terms) if form.quadratic else _affine(space, terms)]
    if form.maxima:
        parts.append(_maxima(space, terms))
    if form.norms:
        parts.append(_norms(space, terms))
    return Bounds(*(sum(others, first) for first, *others in zip(*parts, strict=True)))


def _affine(space: Space, terms: Coefficients) -> Bounds:
    swing = support(space, terms.linear)
    return Bounds(terms.constant - swing, terms.constant + swing, length(terms.linear))


def _quadratic(space: Space, terms: Coefficients) -> Bounds:
    linear, matrix = terms.linear, (terms.quadratic + terms.quadratic.swapaxes(-1, -2)) / 2
    # Along each principal axis: the curvature, the linear term, and how far the body reaches.
    curvatures, slopes = matrix.diagonal(0, -2, -1).copy(), linear.copy()
    reach, row_sums = np.ones_like(slopes), total(np.abs(matrix))
    tilted = total(row_sums - np.abs(curvatures)) > 0
    if tilted.any():
        curvatures[tilted], columns = np.linalg.eigh(matrix[tilted])
        axes = columns.swapaxes(-1, -2)
        slopes[tilted], reach[tilted] = dot(axes, linear[tilted][:, None]), support(space, axes)
    if curvatures.min() < -ROUNDING / space.dimension:
        raise Foul(
            "function",
            f"gave a function that is not convex: Q has the eigenvalue {curvatures.min():.6g}",
        )
    by_axis = total(_dip(np.abs(slopes), curvatures, reach))
    flattest = curvatures.min(axis=-1, keepdims=True)
    by_ball = total(_dip(length(as_balls(space, linear)), flattest, 1.0))
    if space.body == "ball":
        rise = curvatures.max(axis=-1)
        steepest = length(linear) + 2 * rise
    else:
        rise, steepest = total(row_sums), length(np.abs(linear) + 2 * row_sums)
    most = terms.constant + support(space, linear) + rise
    return Bounds(terms.constant + np.maximum(by_axis, by_ball), most, steepest)


def _dip(slope: Floats, curvature: Floats, reach: Floats | float) -> Floats:
    """The least value of curvature·r² − slope·r for r from 0 to `reach`."""
    r = np.minimum(slope / np.maximum(2 * curvature, _TINY), reach)
    return r * (curvature * r - slope)


def _maxima(space: Space, terms: Coefficients) -> Bounds:
    slopes, offsets = terms.slopes, terms.offsets
    swing = support(space, slopes)
    # A maximum is above any mixture of its pieces. Where two slopes are opposed, as in |x − z|,
    # their flattest mixture is the constant at the bottom of the V.
    turn = np.roll(slopes, -1, axis=-2) - slopes
    share = np.clip(-dot(slopes, turn) / np.maximum(dot(turn, turn), _TINY), 0, 1)
    mixed = offsets + share * (np.roll(offsets, -1, axis=-1) - offsets)
    mixed -= support(space, slopes + share[..., None] * turn)
    least = total(np.maximum(offsets - swing, mixed).max(axis=-1))
    by_term = total(length(slopes).max(axis=-1))
    by_coordinate = length(total(np.abs(slopes).max(axis=-2).swapaxes(-1, -2)))
    return Bounds(least, total((offsets + swing).max(axis=-1)), np.minimum(by_term, by_coordinate))


def _norms(space: Space, terms: Coefficients) -> Bounds:
    weights, centres = terms.weights, terms.centres
    if weights.min() < 0:
        raise Foul(
            "function",
            f"gave a function that is not convex: a norm has the weight {weights.min():.6g}",
        )
    if space.body == "ball":
        distance = length(centres)
        nearest, farthest = np.maximum(distance - 1, 0), distance + 1
    else:
        nearest, farthest = length(centres - project(space, centres)), length(np.abs(centres) + 1)
    return Bounds(dot(weights, nearest), dot(weights, farthest), total(weights))


def _unproven(risk: str, figures: str, bound: float, way_out: str) -> Foul:
    return Foul(
        "function",
        f"gave a function that may {risk}: the {figures} of its terms on the body add up to "
        f"{bound:.10g}; {way_out}",
    )
