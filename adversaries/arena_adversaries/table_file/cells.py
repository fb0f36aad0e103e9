"""What one cell holds: a number, a failed attempt at one, or text."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

# Most cells are spelt so, and a wide table has half a million to judge.
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?")
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+([{mark}]\d+)?")
    for mark, other in _OTHER_MARK.items()
}
_PLACEHOLDER = re.compile(
    r"[-+]?(nan|inf|infinity)|<?n/?a>?|none|null|missing|true|false|#n/a|#\S+[!?]|[-–—.?]+", re.I
)
_DRESSED_NUMBER = re.compile(
    r"""
      (?<![\w.:/]) \d+ (,\d{3})* [.,] \d+ (?![\d.:/-])   # $1.20, 0.5s, tensor(0.5)
    | ^ [^\w\#]* \d[\d.,]*+ \W* $                        # $12, [1
    | ^ \d+ \s? (?!st|nd|rd|th|am|pm) [a-zµ]{1,2} $      # 12 ms, but not 1st
    """,
    re.VERBOSE,
)
_DATE = re.compile(r"\d([-/.])\d+\1\d|\d:\d\d")


def number(cell: str, decimal: str) -> float | None:
    """The finite number that `cell` spells with this decimal mark, if any."""
    text = cell.strip().replace("−", "-")
    if text.endswith("%"):
        text, exponent = text[:-1].rstrip(), "e-2"  # exact, where dividing by 100 is not
    else:
        exponent = ""
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-+\d{decimal}]", "", text)
    if "_" in text or _OTHER_MARK[decimal] in text:  # float() takes 1_0 for 10
        return None
    try:
        value = float(text.replace(",", ".") + exponent)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def numbers(cells: Sequence[str], decimal: str) -> NDArray[np.float64]:
    """`number` for a whole column, with a value that is not finite wherever there is none."""
    text = "\n".join(cells) + "\n"
    if "_" not in text and _OTHER_MARK[decimal] not in text:
        plain = text.replace(",", ".").replace("%\n", "e-2\n").split("\n")[:-1]
        if len(plain) == len(cells):
            with suppress(ValueError):
                return np.fromiter(map(float, plain), np.float64, len(plain))
    return np.array([number(cell, decimal) for cell in cells], np.float64)


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    if _PLAIN.fullmatch(cell):
        return True
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_placeholder(cell: str) -> bool:
    """Whether `cell` is what a program writes in place of a number, such as NA or #DIV/0!."""
    return bool(_PLACEHOLDER.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(_DATE.search(cell))


def is_name(cell: str) -> bool:
    """Whether `cell` could head a column, and is not a mistyped number such as 0.5x."""
    if not cell or is_number(cell) or is_placeholder(cell):
        return False
    return is_date(cell) or not re.match(r"\W*\d+[.,]\d", cell)


def is_label(cell: str) -> bool:
    """Whether `cell` could name a round, and is not a number with a unit or a currency."""
    if not cell or is_number(cell) or is_placeholder(cell):
        return False
    return is_date(cell) or not _DRESSED_NUMBER.search(cell)


def marks_shown(cells: Iterable[str]) -> Iterator[str]:
    """The decimal mark of each cell that is a number under one mark only."""
    readings = ([mark for mark in ".," if number(cell, mark) is not None] for cell in cells)
    return (marks[0] for marks in readings if len(marks) == 1)
