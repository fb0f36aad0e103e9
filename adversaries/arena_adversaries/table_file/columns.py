"""Which columns are arms, and which only say what round a row is."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena_adversaries.table_file.cells import is_date, is_label, is_number
from arena_adversaries.table_file.header import TELLING_ROUNDS, Outline
from arena_proto.errors import InputError, suggest

Values = NDArray[np.float64]

# What pandas, R and readr call a column that had no name.
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+")
_INDEX_NAME = re.compile(
    r"#|n|no\.?|nr\.?|t|i|ts|idx|id|index|level_\d+|row|round|step|trial|iter|iteration|episode"
    r"|epoch|period|date|datetime|time|timestamp|year|quarter|month|week|day|hour|minute",
    re.IGNORECASE,
)


def position_of(file: str, outline: Outline, column: str | int) -> int:
    """The position of a column that the user asked for."""
    if isinstance(column, int):
        if 0 <= column < outline.width:
            return column
        raise InputError(f"{file} has no column {column}; they count from 0 to {outline.width - 1}")
    if not outline.names:
        raise InputError(f'{file} has no header to find "{column}" in; give positions, from 0')
    if column not in outline.names:
        way_out = suggest(column, filter(None, outline.names))
        raise InputError(f'{file} has no column "{column}"; {way_out}')
    if outline.names.count(column) > 1:
        raise InputError(f'{file} has several columns "{column}"; give positions, from 0')
    return outline.names.index(column)


def numeric_columns(outline: Outline, index: bool | None) -> list[int]:
    """The columns that must hold a number in every row: all but margins, labels and row names."""
    kept: list[int] = []
    margin = True
    for column in range(outline.width):
        cells = outline.filled(column)
        if not cells and not outline.name(column) and (margin or outline.names):
            continue
        declared = margin and index
        unnamed = index is not False and not kept and _is_unnamed(outline, column)
        if not (declared or unnamed or _are_labels(cells)):
            kept.append(column)
        margin = False
    return kept


def _is_unnamed(outline: Outline, column: int) -> bool:
    # A short header may have lost any of its names, so there the values decide.
    if not outline.names or outline.short_header:
        return False
    return bool(_UNNAMED.fullmatch(outline.name(column)))


def _are_labels(cells: list[str]) -> bool:
    """One number makes a column an arm, and one word alone may be a typo."""
    if any(map(is_number, cells)):
        return False
    labels = [cell for cell in cells if is_label(cell)]
    if 2 * len(labels) <= len(cells):
        return False
    return len(labels) > 1 or is_date(labels[0])


def arms_among(
    file: str, outline: Outline, columns: list[int], values: Values, *, rescale: bool
) -> list[int]:
    """Which of the numeric `columns`, with `values` [rounds, columns], are not an index.

    The result counts along `columns`. A missing value is NaN, and each column has some other.
    """
    present = [column[~np.isnan(column)] for column in values.T]
    counts_only = all(_is_whole(column) and column.max() > 1 for column in present)
    arms: list[int] = []
    for i, position in enumerate(columns):
        column = _Column(
            present[i],
            outline.name(position),
            leading=not arms,
            stands_out=not counts_only and _is_whole(present[i]),
        )
        row_names = outline.short_header and position == 0
        if column.is_index() or (row_names and _are_row_numbers(column.values)):
            continue
        # Without rescaling, the range check stops whatever is not a loss.
        if row_names or (rescale and column.may_be_index()):
            raise InputError(
                f"{file}, {outline.describe(position)}: this could be an index or an arm; "
                f"pass {option_to_skip(position)} to leave it out, or index=False to keep it"
            )
        arms.append(i)
    return arms


def option_to_skip(column: int) -> str:
    return "index=True" if column == 0 else "columns=[the arms]"


@dataclass(frozen=True)
class _Column:
    values: Values
    name: str
    leading: bool  # no arm comes before it
    stands_out: bool  # whole numbers in a table of fractions, or of zeros and ones

    def is_index(self) -> bool:
        values = self.values
        if _INDEX_NAME.fullmatch(self.name) and self._bears_out_its_name():
            return True
        if len(values) > 2 and _is_counter(values):
            return self.leading or len(values) >= TELLING_ROUNDS
        return _is_yyyymmdd(values) or (self.leading and _is_unix_time(values))

    def may_be_index(self) -> bool:
        values = self.values
        if values.max() <= 1:
            return False
        in_order = _is_sorted(values) and values[0] != values[-1]
        if any(map(_INDEX_NAME.fullmatch, re.split(r"[\W_]+", self.name))):
            return in_order or _is_whole(values)
        if len(values) >= TELLING_ROUNDS and (in_order or _is_cyclic(values)):
            return self.leading or _is_whole(values)
        shuffled = _are_row_numbers(values) and values.min() >= 0 and values.max() <= len(values)
        if self.leading and shuffled and len(values) >= TELLING_ROUNDS:
            return True
        return self.stands_out and (self.leading or (in_order and len(values) > 2))

    def _bears_out_its_name(self) -> bool:
        """The name alone is not enough: "index" may be a stock index, and "day" a tariff."""
        values = self.values
        if values.max() > 1 and _is_whole(values):
            return self.stands_out or _is_sorted(values) or _is_cyclic(values)
        return _is_evenly_spaced(values) and (len(values) > 2 or _is_counter(values))


def _are_row_numbers(values: Values) -> bool:
    """Distinct whole numbers, which R keeps as row names after sorting or filtering."""
    return _is_whole(values) and len(np.unique(values)) == len(values)


def _is_whole(values: Values) -> bool:
    return bool((values == np.floor(values)).all())


def _is_sorted(values: Values) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def _is_evenly_spaced(values: Values) -> bool:
    steps = np.diff(values)
    return bool(steps.any() and np.allclose(steps, steps[0], atol=0))


def _is_counter(values: Values) -> bool:
    """Row numbers, years or a spreadsheet's days, oldest or newest first."""
    steps = np.diff(values)
    return _is_whole(values) and bool((steps == 1).all() or (steps == -1).all())


def _is_cyclic(values: Values) -> bool:
    """A count that starts again, as months do each year."""
    steps = np.diff(values)
    counts, restarts = steps == 1, values[1:] <= values.min()
    return bool((counts | restarts).all() and 2 * counts.sum() > len(steps))


def _is_yyyymmdd(values: Values) -> bool:
    if not (values.min() >= 1800_00_00 and values.max() < 2200_00_00 and _is_whole(values)):
        return False
    month, day = values // 100 % 100, values % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _is_unix_time(values: Values) -> bool:
    """Times from 1990 to 2100 in seconds, or in thousandths, millionths or billionths of one."""
    low, high = values.min(), values.max()
    recent = any(low >= 6.3e8 * unit and high <= 4.1e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    return recent and len(values) > 2 and _is_sorted(values)
