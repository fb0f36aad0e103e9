"""What a table offers once it is open, in whichever format it came."""

from collections.abc import Sequence
from typing import Protocol

from arena_adversaries.table_file.columns import Values
from arena_adversaries.table_file.header import Outline


class TableBody(Protocol):
    name: str
    outline: Outline

    index: Sequence[str]
    """The first cells of a DataFrame's index, which is none of its columns."""

    left_out: list[str]
    """What was skipped besides columns, in words. Each step of the reading adds to it."""

    def read(self, columns: list[int], rounds: int | None) -> Values:
        """The first `rounds` of `columns`, as [rounds, columns]. A `missing` text gives NaN."""

    def find(self, round_: int, column: int) -> tuple[str, str]:
        """Where a cell is, in words, and what it holds."""
