"""Random numbers for lanes: one generator each, drawn in blocks."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from arena_clients.learner import ALL, Lanes
from arena_proto.arrays import Floats, Ints

Sampler: TypeAlias = Callable[[np.random.Generator, tuple[int, ...]], Floats]

_BLOCK = 1024
_TINY = sys.float_info.min  # A smaller total has too few digits to draw from.


def generators(seeds: Sequence[bytes], purpose: int = 0) -> list[np.random.Generator]:
    """One generator a lane. Those of different purposes are independent."""
    return [np.random.default_rng([*np.frombuffer(seed, "<u4"), purpose]) for seed in seeds]


def spawn(rngs: Sequence[np.random.Generator]) -> list[np.random.Generator]:
    """A new generator for each lane, independent of what `rngs` draw."""
    return [rng.spawn(1)[0] for rng in rngs]


def arms_at(cumulative: Floats, uniform: Floats) -> Ints:
    """The arm on which each lane's `uniform` draw falls, by running totals `[lanes, arms]`."""
    # A uniform draw is below 1, so some total exceeds it, and never first at a weight of 0.
    arms: Ints = (cumulative > (uniform * cumulative[:, -1])[:, None]).argmax(axis=1)
    return arms


def _bad_weights(weights: Floats) -> ValueError:
    totals = weights.cumsum(axis=1)[:, -1]
    good = (weights >= 0).all(axis=1) & (totals >= _TINY) & np.isfinite(totals)
    shown = np.array2string(bad := weights[good.argmin()], separator=", ", threshold=12)
    why = "each must be a finite number, 0 or more, and their total above 0"
    if np.isfinite(bad).all() and bad.min() >= 0 and bad.any():
        why = f"their total {'over' if bad.max() > 1 else 'under'}flows; divide them by the largest"
    return ValueError(f"cannot choose by the weights {shown}: {why}")


class Draws:
    """A sequence of draws for each lane, which no other lane and no other `Draws` affects.

    A draw is uniform on [0, 1) unless `sampler` is given, such as `Generator.standard_normal`.
    """

    def __init__(
        self,
        rngs: Sequence[np.random.Generator],
        sampler: Sampler = np.random.Generator.random,
        shape: tuple[int, ...] = (),
    ) -> None:
        self._rngs, self._sampler = spawn(rngs), sampler
        self._block = np.empty((_BLOCK, len(rngs), *shape))
        self._lanes = np.arange(len(rngs))
        self._used: int | Ints = _BLOCK  # One number for as long as the lanes draw in step.

    def next(self, lanes: Lanes = ALL) -> Floats:
        """The next draw of each of `lanes`, `[lanes, *shape]`."""
        if isinstance(self._used, int):
            if lanes is ALL:
                if self._used == _BLOCK:
                    self._refill(self._lanes)
                    self._used = 0
                self._used += 1
                draws: Floats = self._block[self._used - 1].copy()
                return draws
            self._used = np.full(len(self._lanes), self._used)
        drawing = self._lanes[lanes]
        used = self._used[drawing] % _BLOCK
        self._refill(drawing[used == 0])
        self._used[drawing] = used + 1
        return self._block[used, drawing]

    def choose(self, lanes: Lanes, weights: Floats) -> Ints:
        """For each of `lanes`, an arm drawn in proportion to `weights` `[lanes, arms]`."""
        cumulative = weights.cumsum(axis=1)
        totals = cumulative[:, -1].tolist()
        # NaN fails the first test. Lists, because they are quicker than arrays for a few lanes.
        if totals and not (weights.min() >= 0 and min(totals) >= _TINY and max(totals) < math.inf):
            raise _bad_weights(weights)
        return arms_at(cumulative, self.next(lanes))

    def _refill(self, lanes: Ints) -> None:
        shape = (_BLOCK, *self._block.shape[2:])
        for lane in lanes.tolist():
            self._block[:, lane] = self._sampler(self._rngs[lane], shape)
