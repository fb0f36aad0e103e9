"""A convex loss as a row of coefficients, as `Form` in `referee.proto` lays it out."""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from arena_proto.arrays import Floats, Rows
from arena_proto.bodies import dot, length, total
from arena_proto.messages import Form


class Coefficients(NamedTuple):
    """c + b·x + xᵀQx + Σ_i max_j (s_ij·x + o_ij) + Σ_k w_k ‖x − z_k‖, after the rows' own axes."""

    constant: Floats  # c
    linear: Floats  # b [n]
    quadratic: Floats  # Q [n, n], or [0, n] if the form has none
    slopes: Floats  # s [maxima, pieces, n]
    offsets: Floats  # o [maxima, pieces]
    weights: Floats  # w [norms]
    centres: Floats  # z [norms, n]


class Layout:
    """Reads rows. The referee and the SDK both use it, so they agree on a loss to the last bit."""

    def __init__(self, form: Form, dimension: int) -> None:
        self.form, self.dimension, self.width = form, dimension, form.width(dimension)
        n, pieces = dimension, (form.maxima, form.pieces)
        shapes = [
            (n,),
            (n * form.quadratic, n),
            (*pieces, n),
            pieces,
            (form.norms,),
            (form.norms, n),
        ]
        ends = pairwise(accumulate(map(math.prod, shapes), initial=1))
        self._fields = [(slice(*end), shape) for end, shape in zip(ends, shapes, strict=True)]

    def terms(self, rows: Rows) -> Coefficients:
        """Views of `rows` `[..., width]`."""
        axes = rows.shape[:-1]
        fields = [rows[..., where].reshape(axes + shape) for where, shape in self._fields]
        return Coefficients(rows[..., 0], *fields)

    def values(self, rows: Rows, points: Floats) -> Floats:
        """What `points` `[lanes, n]` cost in `rows` `[lanes, rounds, width]`: `[lanes, rounds]`."""
        terms, x = self.terms(rows), points[:, None, None]
        slope = terms.linear + dot(terms.quadratic, x) if self.form.quadratic else terms.linear
        value = terms.constant + dot(slope, points[:, None])
        if self.form.maxima:
            value += total((dot(terms.slopes, x[:, None]) + terms.offsets).max(axis=-1))
        if self.form.norms:
            value += dot(terms.weights, length(x - terms.centres))
        # A legal function can leave the range by a rounding error, and no part may be negative.
        return np.minimum(np.maximum(value, 0.0), 1.0)
