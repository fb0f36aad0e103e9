"""The rows of a text as an array, or an error that names the first bad cell."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from arena_adversaries.table_file.cells import (
    is_date,
    is_number,
    is_placeholder,
    marks_shown,
    number,
    numbers,
)
from arena_adversaries.table_file.columns import option_to_skip
from arena_adversaries.table_file.header import Outline, find_outline
from arena_adversaries.table_file.options import Options
from arena_adversaries.table_file.sheet import COMMENT_MARKS, SPACES, Row, Sheet
from arena_adversaries.table_file.words import counted, drop_or_mend, no_number
from arena_proto.errors import InputError

# A cell takes far more memory as text than as a number, so rows are converted in batches.
# Small ones stay in the processor's cache and are gone before the garbage collector looks.
_BATCH_ROWS = 250
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.IGNORECASE)


def _find_decimal(sheet: Sheet, outline: Outline, columns: list[int]) -> str:
    """The decimal mark that most cells use. 1,234 alone does not tell."""
    cells = [row.cell(column) for row in outline.sample for column in columns]
    # Only a cell with a comma can show that mark, and only one with a point the other.
    marked = [cell for cell in cells if "." in cell or "," in cell]
    marks = marks_shown(marked)
    if shown := Counter(marks if "," in "".join(marked) else islice(marks, 1)):
        return shown.most_common(1)[0][0]
    lines = (row.line for row in outline.sample for _ in columns)
    for line, cell in zip(lines, cells, strict=True) if marked else ():
        # Only where semicolons separate the cells is a point likely to group thousands.
        if number(cell, ".") != number(cell, ",") and ("," in cell or sheet.separator == ";"):
            raise sheet.error(
                line, f'{cell} could be a fraction or thousands; pass decimal="," or decimal="."'
            )
    return "," if sheet.separator != "," and sheet.contains(r"\b0,\d") else "."


class TextBody:
    index: Sequence[str] = ()

    def __init__(self, sheet: Sheet, options: Options, left_out: Sequence[str] = ()) -> None:
        self.name, self.sheet, self._options = sheet.name, sheet, options
        outline = find_outline(sheet, header=options.header, rescale=options.rescale)
        self.outline = replace(outline, sample=outline.sample[: options.rows])
        self.left_out = list(left_out)
        if outline.titles:
            self.left_out.append(f"{counted(outline.titles, 'line')} above the table")

    def read(self, columns: list[int], rounds: int | None) -> NDArray[np.float64]:
        self._decimal = self._options.decimal or _find_decimal(self.sheet, self.outline, columns)
        plain = self._read_plain(columns, rounds)
        return self._read_any(columns, rounds) if plain is None else plain

    def find(self, round_: int, column: int) -> tuple[str, str]:
        row = next(islice(self._rows(), round_, None))
        return self._place(row, column), row.cell(column).strip()

    def _rows(self) -> Iterator[Row]:
        return self.sheet.rows(self.outline.sample[0].line)

    def _read_plain(self, columns: list[int], rounds: int | None) -> NDArray[np.float64] | None:
        """numpy's reader is over twice as fast, for a faultless table with a row on every line."""
        first, separator = self.outline.sample[0].line, self.sheet.separator
        lines = list(self.sheet.lines_from(first))
        while not lines[-1]:
            lines.pop()
        lines = lines[:rounds]
        if self._decimal != "." or any(line.startswith(COMMENT_MARKS) for line in lines):
            return None
        # A field for every column makes numpy check each row's length, which usecols would not.
        arms = set(columns)
        fields = [(str(i), "f8" if i in arms else "U1") for i in range(self.outline.width)]
        delimiter = None if separator == SPACES else separator
        try:
            rows = np.loadtxt(
                lines, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        values = np.column_stack([rows[str(column)] for column in columns])
        if len(values) != len(lines) or not np.isfinite(values).all():
            return None
        self._refuse_summary(next(self.sheet.rows(first + len(lines) - 1)))
        return values

    def _read_any(self, columns: list[int], rounds: int | None) -> NDArray[np.float64]:
        rows = islice(self._rows(), rounds)
        blocks = []
        first = last = self.outline.sample[0]
        while batch := list(islice(rows, _BATCH_ROWS)):
            blocks.append(self._convert(batch, columns))
            last = batch[-1]
        self._refuse_summary(last)
        if blanks := sum(map(self.sheet.is_blank, range(first.line, last.line))):
            self.left_out.append(f"{counted(blanks, 'blank or comment line')} among the rounds")
        return np.concatenate(blocks)

    def _convert(self, batch: list[Row], columns: list[int]) -> NDArray[np.float64]:
        width, missing = self.outline.width, self._options.missing_texts
        even = [row.cells if len(row.cells) == width else self._evened(row) for row in batch]
        by_column = list(zip(*even, strict=True))
        block = np.column_stack([numbers(by_column[column], self._decimal) for column in columns])
        for i, j in np.argwhere(~np.isfinite(block)):
            row, column = batch[i], columns[j]
            if row.cell(column).strip().lower() not in missing or self._is_heading(row):
                self._refuse_second_table(row)
                raise self._bad_cell(row, column)
            block[i, j] = np.nan
        return block

    def _evened(self, row: Row) -> list[str]:
        width = self.outline.width
        if "".join(row.cells[width:]).strip():
            self._refuse_second_table(row)
            raise self.sheet.error(
                row.line,
                f"there are {row.width} cells, but the table has {width} columns; "
                f'the first extra one is "{next(filter(str.strip, row.cells[width:]))}"',
            )
        return (row.cells + [""] * width)[:width]

    def _refuse_summary(self, last: Row) -> None:
        for column, cell in enumerate(last.cells):
            word = cell.strip()
            if _SUMMARY.fullmatch(word) and self.outline.filled(column).count(word) <= 1:
                raise self.sheet.error(
                    last.line, f'"{word}" marks a summary, not a round; delete this row'
                )

    def _refuse_second_table(self, bad: Row) -> None:
        """Give the likelier cause of a `bad` row, if it is a heading or lies below one."""
        rows = self._rows()
        for rounds, row in enumerate(rows):
            if row.line > bad.line:
                return
            if rounds and self._is_heading(row):
                more = any(sum(map(is_number, below.cells)) > 1 for below in islice(rows, 10))
                what = "a second table starts here" if more else "this text is below the table"
                raise self.sheet.error(
                    row.line, f"{what}; pass rows={rounds} to read only the rounds above it"
                )

    def _is_heading(self, row: Row) -> bool:
        """Whether `row` is the header again, or words alone after a gap."""
        cells = [cell.strip() for cell in row.cells]
        if cells == self.outline.names:
            return True
        return self.sheet.is_blank(row.line - 1) and not any(
            is_number(cell) or is_placeholder(cell) or is_date(cell) for cell in cells
        )

    def _bad_cell(self, row: Row, column: int) -> InputError:
        cell = row.cell(column).strip()
        if is_number(cell):
            problem = f'{cell} does not use the table\'s decimal mark "{self._decimal}"'
        else:
            problem = f"{no_number(cell)}; {self._way_out(row, column)}"
        return InputError(f"{self._place(row, column)}: {problem}")

    def _way_out(self, row: Row, column: int) -> str:
        sample = self.outline.sample
        if 2 * sum(is_number(other.cell(column)) for other in sample) < len(sample):
            return f"if this column is not an arm, pass {option_to_skip(column)}"
        if row.line == sample[0].line and not self.outline.names:
            return 'correct it, or pass header=True for a header, or start a title with "# "'
        return drop_or_mend(row.cell(column).strip())

    def _place(self, row: Row, column: int) -> str:
        return f"{self.name} line {row.line}, {self.outline.describe(column)}"
