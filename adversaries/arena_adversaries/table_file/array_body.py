"""A table whose format keeps each column as an array, so that it has no header to find."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena_adversaries.table_file.cells import is_number, numbers
from arena_adversaries.table_file.columns import Values, option_to_skip
from arena_adversaries.table_file.header import Outline
from arena_adversaries.table_file.limits import MAX_COLUMNS, check_cells, too_wide
from arena_adversaries.table_file.options import Options
from arena_adversaries.table_file.sheet import Row
from arena_adversaries.table_file.words import drop_or_mend, no_number
from arena_proto.errors import InputError
from arena_proto.frames import INDEX_FIELD

Array = NDArray[Any]

_REAL = "biuf"
# Columns of labels are told from arms as in a text, by the first rows spelt out.
_SAMPLE_ROWS, _MIN_SAMPLE_ROWS, _SAMPLE_CELLS = 500, 10, 20_000


class ArrayBody:
    def __init__(
        self,
        name: str,
        columns: Sequence[Array] | Array,
        options: Options,
        *,
        names: Sequence[str] = (),
        index: Array | None = None,
    ) -> None:
        width = len(columns)
        if not width or not len(columns[0]):
            raise InputError(f"{name} is empty; a table has a row for each round")
        if options.columns is None and width > MAX_COLUMNS:
            raise too_wide(name, width)
        check_cells(name, width * len(columns[0]))
        self.name, self._columns, self._options = name, columns, options
        count = min(max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // width), _SAMPLE_ROWS)
        top = slice(min(count, options.rows or count))
        rows = zip(*(_spelt(column[top]) for column in columns), strict=True)
        sample = [Row(i, list(cells)) for i, cells in enumerate(rows)]
        self.outline = Outline(width, [" ".join(each.split()) for each in names], sample)
        self.index: Sequence[str] = () if index is None else _spelt(index[top])
        self.left_out = [] if index is None else ["the index"]

    @classmethod
    def of(cls, name: str, array: Array, options: Options) -> "ArrayBody":
        """The table in a matrix, or in an array of records."""
        fields = array.dtype.names
        if fields and array.ndim == 1 and not any(array.dtype[field].shape for field in fields):
            names = [field for field in fields if field != INDEX_FIELD]
            index = array[INDEX_FIELD] if INDEX_FIELD in fields else None
            return cls(name, [array[field] for field in names], options, names=names, index=index)
        if array.ndim != 2:
            raise InputError(f"{name} has the shape {array.shape}, but a table's is (rounds, arms)")
        if array.dtype.kind not in _REAL:
            raise InputError(f"{name} holds values of the type {array.dtype}, not real numbers")
        return cls(name, array.T, options)

    def read(self, columns: list[int], rounds: int | None) -> Values:
        return np.column_stack([self._numbers(column, rounds) for column in columns])

    def find(self, round_: int, column: int) -> tuple[str, str]:
        place = f"{self.name} row {round_} (counting from 0), {self.outline.describe(column)}"
        return place, _spelt(self._columns[column][round_ : round_ + 1])[0]

    def _numbers(self, column: int, rounds: int | None) -> Values:
        cells = self._columns[column][:rounds]
        if cells.dtype.kind in _REAL:
            values = cells.astype(np.float64)
        else:
            values = numbers(_spelt(cells), self._options.decimal or ".")
        bad = np.flatnonzero(~np.isfinite(values))
        missing = self._options.missing_texts
        if missing & {"", "nan"}:  # An empty cell in a column of numbers is kept as NaN.
            missing |= {"", "nan"}
        for round_, cell in zip(bad.tolist(), _spelt(cells[bad]), strict=True):
            if cell.lower() not in missing:
                raise self._bad_cell(round_, column)
        values[bad] = np.nan
        return values

    def _bad_cell(self, round_: int, column: int) -> InputError:
        place, cell = self.find(round_, column)
        if is_number(cell):
            return InputError(f"{place}: {cell} has another decimal mark; pass it as decimal=")
        if any(map(is_number, self.outline.filled(column))):
            return InputError(f"{place}: {no_number(cell)}; {drop_or_mend(cell)}")
        way_out = f"if this column is not an arm, pass {option_to_skip(column)}"
        return InputError(f"{place}: {no_number(cell)}; {way_out}")


def _spelt(cells: Array) -> list[str]:
    if cells.dtype.kind == "M":
        return ["" if c == "NaT" else c for c in np.datetime_as_string(cells, "auto").tolist()]
    return list(map(_text, cells if cells.dtype.kind == "m" else cells.tolist()))


def _text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    return "" if cell is None else str(int(cell) if isinstance(cell, bool) else cell).strip()
