"""Blocks kept in temporary files, so that memory does not grow with the horizon."""

import pickle
import struct
import tempfile
from collections.abc import Iterator
from itertools import repeat
from typing import IO, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from arena_proto.arrays import Rows
from arena_proto.messages import Parts
from arena_server.referee.resources import Resources

T = TypeVar("T")

_HEADER = struct.Struct("<i")


class Spool(Generic[T]):
    """Append blocks, then read them in order any number of times, even side by side.

    The file has no name, so nothing else can open it, and it goes when the process does.
    """

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._opened: IO[bytes] | None = None
        self.size = 0

    def append(self, block: T) -> int:
        """Add `block`, and give the position at which to `read` it."""
        self._resources.pause()
        pieces = self._encode(block)
        size = sum(piece.nbytes for piece in pieces)
        self._resources.take_disk(size)
        position = self._file.seek(self.size)
        self._file.writelines(pieces)
        self.size += size
        return position

    def read(self, position: int) -> T:
        self._resources.pause()
        self._file.seek(position)
        return self._read()

    def __iter__(self) -> Iterator[T]:
        position = 0
        while position < self.size:
            block = self.read(position)
            position = self._file.tell()
            yield block

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    @property
    def _file(self) -> IO[bytes]:
        if self._opened is None:
            self._opened = tempfile.TemporaryFile(prefix="arena-")  # noqa: SIM115
        return self._opened

    def _encode(self, block: T) -> list[memoryview]:
        return [memoryview(pickle.dumps(block, protocol=5))]

    def _read(self) -> T:
        block: T = pickle.load(self._file)
        return block


class RowSpool(Spool[Rows]):
    """Rows as their bare numbers. With many parts a round, blocks are too short to pickle cheaply.

    Each block begins with its count of rounds, which is negative if its rows are booleans.
    """

    def __init__(self, resources: Resources, lanes: int, width: int) -> None:
        super().__init__(resources)
        self._lanes, self._width = lanes, width

    def _encode(self, block: Rows) -> list[memoryview]:
        bits = block.dtype == np.bool_
        numbers = np.ascontiguousarray(block, np.bool_ if bits else np.float64)
        return [memoryview(_HEADER.pack(block.shape[1] * (-1 if bits else 1))), numbers.data]

    def _read(self) -> Rows:
        [rounds] = _HEADER.unpack(self._file.read(_HEADER.size))
        kind = np.bool_ if rounds < 0 else np.float64
        block: Rows = np.empty((self._lanes, abs(rounds), self._width), kind)
        self._file.readinto(block.data)  # type: ignore[attr-defined]
        return block


class ShareSpool:
    """Each block's shares. Those that stay the same are kept once, and the latest in memory."""

    def __init__(self, resources: Resources) -> None:
        self.earlier: Spool[tuple[Parts, int]] = Spool(resources)
        self._latest: Parts | None = None
        self._repeats = 0

    def append(self, shares: Parts) -> None:
        shares = Parts(_once(shares.amounts), _once(shares.lags))
        if self._latest is None or not _same(shares, self._latest):
            if self._latest is not None:
                self.earlier.append((self._latest, self._repeats))
            # A copy, since in process the adversary may write its next shares in the same arrays.
            self._latest, self._repeats = Parts(shares.amounts.copy(), shares.lags.copy()), 0
        self._repeats += 1

    def __iter__(self) -> Iterator[Parts]:
        for shares, repeats in self.earlier:
            yield from repeat(shares, repeats)
        assert self._latest is not None
        yield from repeat(self._latest, self._repeats)


def _once(values: NDArray[Any]) -> NDArray[Any]:
    """`values` `[lanes, rounds, count]` as `[count]`, if they are the same throughout."""
    first = values[0, 0] if values.ndim > 1 else values
    return first if (values == first).all() else values


def _same(one: Parts, other: Parts) -> bool:
    return np.array_equal(one.amounts, other.amounts) and np.array_equal(one.lags, other.lags)
