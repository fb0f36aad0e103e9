"""A running total, kept at the checkpoints alone."""

import numpy as np

from arena_proto.arrays import Ints
from arena_server.model.results import checkpoints


class Curve:
    def __init__(self, lanes: int, horizon: int) -> None:
        self.checkpoints = checkpoints(horizon)
        self.values = np.zeros((lanes, len(self.checkpoints)))

    def within(self, rounds: range) -> tuple[slice, Ints]:
        """The checkpoints that `rounds` reach, and the offset in `rounds` at which each falls."""
        points = slice(*np.searchsorted(self.checkpoints, [rounds.start, rounds.stop], "right"))
        return points, self.checkpoints[points] - rounds.start - 1
