"""The sum of a match's functions, kept in a form that the solver can read many times."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from arena_proto.arrays import Floats, Rows
from arena_proto.layout import Layout
from arena_server.referee.convex.kinks import Maxima, Norms
from arena_server.referee.spool import Spool

Kinks: TypeAlias = Norms | Maxima
Link: TypeAlias = tuple[Kinks, int | None]
"""Some of a lane's terms, and where in the spool its earlier ones are."""

_CHUNK_NUMBERS = 2**15
_WEIGHTLESS = 1e-30
_FEW_PIECES = 64  # As in abs(x - z).max() at 32 dimensions. Repeats among so few cost little.


@dataclass
class Total:
    """One lane's sum. The smooth terms add up to one quadratic; the rest must be kept."""

    rounds: int
    spool: Spool[Link]
    linear: Floats
    quadratic: Floats
    constant: float = 0.0
    barriers: int = 0
    """The most norms and pieces in one round's function, once repeats are left out."""
    _latest: dict[tuple[type[Kinks], int], Floats] = field(default_factory=dict)
    _link: int | None = None
    _spooled: int = 0
    _spooled_numbers: int = 0

    def add(self, layout: Layout, rows: Floats) -> None:
        """Add the functions of `rows` `[rounds, width]`."""
        smooth, terms = layout.terms(rows.sum(axis=0)), layout.terms(rows)
        self.constant += float(smooth.constant)
        self.linear += smooth.linear
        if layout.form.quadratic:
            self.quadratic += (smooth.quadratic + smooth.quadratic.T) / 2
        longest = 0
        if layout.form.norms:
            self._keep(Norms, _table(terms.weights, terms.centres))
        if layout.form.maxima:
            pieces = np.concatenate([terms.slopes, terms.offsets[..., None]], axis=-1)
            pieces = pieces.reshape(len(rows), layout.form.maxima, -1)
            table = _table(np.where(pieces.any(axis=-1), 1.0, 0.0), pieces)
            for count, shorter in _without_repeats(table, layout.form.pieces):
                self._keep(Maxima, shorter)
                longest = max(longest, count)
        self.barriers = max(self.barriers, layout.form.norms + layout.form.maxima * longest)

    @property
    def count(self) -> int:
        """The terms kept."""
        return self._spooled + sum(table.shape[1] for table in self._latest.values())

    @property
    def numbers(self) -> int:
        """The numbers in those terms."""
        return self._spooled_numbers + sum(table.size for table in self._latest.values())

    def kinks(self) -> Iterator[Kinks]:
        yield from (kind(table) for (kind, _), table in self._latest.items())
        link = self._link
        while link is not None:
            kinks, link = self.spool.read(link)
            yield kinks

    def _keep(self, kind: type[Kinks], table: Floats) -> None:
        shape = kind, len(table)
        if shape in self._latest:
            table = np.concatenate([self._latest.pop(shape), table], axis=1)
        table = table.compress(table[0] > _WEIGHTLESS, axis=1)
        if table.size == 0:
            return
        # A term that stays the same from round to round is kept once, with its weights added up.
        starts = np.flatnonzero(np.append(True, (table[1:, 1:] != table[1:, :-1]).any(axis=0)))
        merged = table.take(starts, axis=1)
        merged[0] = np.add.reduceat(table[0], starts)
        if merged.size < _CHUNK_NUMBERS:
            self._latest[shape] = merged
        else:
            self._link = self.spool.append((kind(merged), self._link))
            self._spooled += len(starts)
            self._spooled_numbers += merged.size


def _table(weights: Floats, shapes: Floats) -> Floats:
    """A column for each term of `weights` `[rounds, count]` and `shapes` `[rounds, count, …]`."""
    return np.concatenate([weights.T[None], shapes.T]).reshape(-1, weights.size)


def _without_repeats(table: Floats, pieces: int) -> Iterator[tuple[int, Floats]]:
    """The maxima of `table` without their padding, in tables by their count of pieces.

    Their pieces are padded again to a power of two, so that there are few tables.
    """
    if pieces <= _FEW_PIECES:
        yield pieces, table
        return
    columns: defaultdict[int, list[Floats]] = defaultdict(list)
    for column in np.ascontiguousarray(table.T):
        own = column[1:].reshape(pieces, -1) + 0.0  # So that −0.0 has the bytes of 0.0.
        _, first = np.unique(own.view(f"V{own[0].nbytes}"), return_index=True)
        if (count := 2 ** (len(first) - 1).bit_length()) < pieces:
            columns[count].append(np.append(column[0], own[np.resize(np.sort(first), count)]))
        else:
            columns[pieces].append(column)
    for count in sorted(columns):
        yield count, np.stack(columns[count], axis=1)


class Totals:
    """Each lane's `Total`. Rows reach it in chunks of one size, however messages cut them."""

    def __init__(self, layout: Layout, lanes: int, horizon: int, spool: Spool[Link]) -> None:
        n, size = layout.dimension, min(max(_CHUNK_NUMBERS // layout.width, 1), horizon)
        self.lanes = [Total(horizon, spool, np.zeros(n), np.zeros((n, n))) for _ in range(lanes)]
        self.rounds = 0
        self._layout, self._horizon = layout, horizon
        self._chunk = np.empty((lanes, size, layout.width))

    def add(self, rows: Rows) -> None:
        """Add the next rounds' `rows`. The totals are complete when they reach the horizon."""
        size = self._chunk.shape[1]
        while rows.shape[1]:
            start = self.rounds % size
            count = min(size - start, rows.shape[1])
            self._chunk[:, start : start + count], rows = rows[:, :count], rows[:, count:]
            self.rounds += count
            if start + count == size or self.rounds == self._horizon:
                for total, chunk in zip(self.lanes, self._chunk, strict=True):
                    total.add(self._layout, chunk[: start + count])
