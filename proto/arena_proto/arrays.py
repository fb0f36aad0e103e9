"""Array types, and the two operations that keep results independent of where messages are cut."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

Actions: TypeAlias = NDArray[Any]
"""Arms, as integers `[lanes]`, or points, as floats `[lanes, dimension]`."""

Rows: TypeAlias = NDArray[Any]
"""Losses `[lanes, rounds, width]`: floats, or booleans where every arm costs 0 or 1."""


def running_totals(total: Floats, values: NDArray[Any]) -> Floats:
    """`total` `[lanes, ...]` after each round of `values` `[lanes, rounds, ...]` is added to it.

    The sum runs in round order. `values.sum(axis=1)` adds in pairs, so its last bit would depend
    on how the rounds were cut into messages.
    """
    totals = values.astype(np.float64)
    totals[:, 0] += total
    return np.add.accumulate(totals, axis=1, out=totals)


def add_in_order(total: Floats, values: NDArray[Any]) -> Floats:
    """`total` `[lanes]` plus `values` `[lanes, rounds]`, added one round at a time.

    The result is the same to the last bit however the rounds are divided between calls.
    """
    if values.shape[1] == 1:
        added: Floats = total + values[:, 0]
        return added
    return running_totals(total, values)[:, -1].copy()


def with_next_row(blocks: Iterable[Rows]) -> Iterator[Rows]:
    """Each block but the last, extended by the first row of the one after it; then the last.

    A turn's answer reaches one round past the turn, and so past the end of its block.
    """
    following = iter(blocks)
    current = next(following)
    for block in following:
        yield np.concatenate([current, block[:, :1]], axis=1)
        current = block
    yield current
