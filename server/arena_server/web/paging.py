"""Long lists, a page at a time, so that a page's cost does not grow with the contest."""

import math
from dataclasses import dataclass

ROWS = 150
"""A large class and the house fit on one page."""


@dataclass(frozen=True)
class Page:
    """Page `number`, counted from 1, of a list of `total` rows."""

    number: int
    total: int

    @classmethod
    def nearest(cls, number: int, total: int) -> "Page":
        """A list can shrink under a reader who is on its last page."""
        return cls(max(1, min(number, math.ceil(total / ROWS))), total)

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * ROWS, min(self.number * ROWS, self.total))

    @property
    def siblings(self) -> list["Page"]:
        """All the list's pages, this one included."""
        return [Page(n + 1, self.total) for n in range(math.ceil(self.total / ROWS))]
