"""Phrases that several messages about a table share."""

from collections.abc import Sequence

_LISTED = 8


def shortened(text: str) -> str:
    """A cell or a name, cut to fit in a message."""
    return text if len(text) <= 40 else text[:40] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str | int]) -> str:
    """The first few of `names`. A number stands for a column that has none."""
    shown = [f'"{shortened(n)}"' if isinstance(n, str) else str(n) for n in names[:_LISTED]]
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(shown) + more


def no_number(cell: str) -> str:
    return f'"{shortened(cell)}" is not a number' if cell else "the cell is empty"


def drop_or_mend(cell: str) -> str:
    """What to do about a `cell` that is no number, in a column that is an arm."""
    return (
        "every round needs a number for every arm, "
        f'or pass missing="{shortened(cell)}" to leave out such rounds'
    )
