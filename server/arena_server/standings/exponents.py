"""Fitting regret = constant · size^exponent."""

from dataclasses import dataclass

import numpy as np

from arena_proto.arrays import Floats
from arena_server.standings.bootstrap import ROUNDING, TAIL, Interval


@dataclass(frozen=True)
class Fit:
    exponent: float
    constant: float
    interval: Interval | None


def fit_exponent(sizes: Floats, means: Floats, draws: Floats | None = None) -> Fit | None:
    """The least-squares line through log `means` against log `sizes`, both `[points]`.

    There is none through fewer than two points, or if a mean is zero or negative: dropping that
    point would bias the slope. The interval comes from refitting each of the means'
    bootstrap `draws` `[points, draws]`.
    """
    if len(sizes) < 2 or (means <= ROUNDING).any():
        return None
    logs = np.log(sizes)
    centred = logs - logs.mean()
    slope_weights = centred / (centred @ centred)
    exponent = float(slope_weights @ np.log(means))
    constant = float(np.exp(np.log(means).mean() - exponent * logs.mean()))
    return Fit(exponent, constant, None if draws is None else _interval(slope_weights, draws))


def _interval(slope_weights: Floats, draws: Floats) -> Interval | None:
    """Percentiles of the slope. A draw that has no slope counts against both ends."""
    positive = (draws > ROUNDING).all(axis=0)
    beyond = round(TAIL * draws.shape[1]) - np.count_nonzero(~positive)
    if beyond < 0:
        return None
    slopes = np.sort(slope_weights @ np.log(draws[:, positive]))
    return Interval(float(slopes[beyond]), float(slopes[-1 - beyond]))
