"""Signs that a table is not what its user takes it for. Each is a warning, and changes nothing."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from typing import Any

from arena_adversaries.table_file.body import TableBody
from arena_adversaries.table_file.cells import is_number, number
from arena_adversaries.table_file.columns import Values
from arena_adversaries.table_file.header import Outline
from arena_adversaries.table_file.missing import suspect_codes
from arena_adversaries.table_file.words import shortened

_ARM_NAME = re.compile(
    r"(chosen|selected)?[ _]?(arm|action|choice|variant|treatment|item|ad|advert|ticker|symbol)"
    r"[ _]?(id|index|name)?",
    re.IGNORECASE,
)
_OUTCOME_NAME = re.compile(
    r"reward|loss|cost|outcome|payoff|click(ed)?|converted|conversion|return|price|close|value",
    re.IGNORECASE,
)
_DATES_COMPARED, _COLUMNS_TRIED, _DATE_LENGTH = 25, 10, 60


def about_a_log(outline: Outline) -> str | None:
    """A column that names an arm, beside one that holds its outcome."""
    outcomes = filter(_OUTCOME_NAME.fullmatch, outline.names)
    arms = (
        name
        for column, name in enumerate(outline.names)
        if _ARM_NAME.fullmatch(name)
        and all((number(cell, ".") or 0.0).is_integer() for cell in outline.filled(column))
    )
    if not ((outcome := next(outcomes, None)) and (arm := next(arms, None))):
        return None
    return (
        f'columns "{arm}" and "{outcome}" look like a log with one arm a row, '
        "but a table needs a column for each arm, with its value in every round"
    )


def about_codes(values: Values) -> str | None:
    codes = [f"{code:.12g}" for code in suspect_codes(values)]
    if not codes:
        return None
    option = codes[0] if len(codes) == 1 else f"[{', '.join(codes)}]"
    return (
        f"{codes[0]} looks like a code for a missing value; "
        f"pass missing={option} to leave out such rounds"
    )


def about_dates(body: TableBody, others: Sequence[int], *, reverse: bool) -> str | None:
    """Whether time runs backwards, by the first of the index and the `others` that tells."""
    for cells in (body.index, *map(body.outline.filled, others[:_COLUMNS_TRIED])):
        cells = cells[:: len(cells) // _DATES_COMPARED + 1]
        directions = set(map(_direction, _as_times(cells))) - {0}
        if directions == {1 if reverse else -1}:
            first, last = shortened(cells[0]), shortened(cells[-1])
            if reverse:
                return f"with reverse=True the dates run backwards ({last} before {first})"
            return (
                f"the dates run backwards ({first} before {last}); "
                "pass reverse=True to play the oldest first"
            )
        if directions:
            break
    return None


def _as_times(cells: Sequence[str]) -> Iterator[Sequence[Any]]:
    """Each way in which all of `cells` are times. 01/02/2024 has two."""
    if not cells or any(len(c) > _DATE_LENGTH or not re.search(r"\d", c) for c in cells):
        return
    if any(map(is_number, cells)):
        # Years, yyyymm, yyyymmdd and Unix times.
        if all(re.fullmatch(r"[0-9]{4,}(\.0)?", cell) for cell in cells):
            yield list(map(float, cells))
        return
    from dateutil.parser import parse

    epoch = datetime(2000, 1, 1)
    for dayfirst in (False,) if re.match(r"\d{4}", cells[0]) else (False, True):
        with suppress(ValueError, ArithmeticError):
            with warnings.catch_warnings(action="ignore"):
                times = [parse(c, default=epoch, dayfirst=dayfirst, ignoretz=True) for c in cells]
            yield times


def _direction(times: Sequence[Any]) -> int:
    """1 if they only rise, -1 if they only fall, and else 0."""
    steps = {1 if later > earlier else -1 for earlier, later in pairwise(times) if later != earlier}
    return sum(steps)
