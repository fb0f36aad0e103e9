"""A text as rows of cells, each with the line that it came from."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from arena_adversaries.table_file.cells import is_number
from arena_adversaries.table_file.limits import MAX_COLUMNS, too_wide
from arena_adversaries.table_file.options import Options
from arena_proto.errors import InputError

SPACES = " "
_SEPARATORS = "\t;,|"

# The layout is judged from the top of the file: this many rows, or fewer if they are very wide.
_SAMPLE_ROWS = 500
_MIN_SAMPLE_ROWS = 50
_SAMPLE_CHARACTERS = 100_000

# A bare "#" starts no comment, because #N/A and #1 are cells.
COMMENT_MARKS = ("# ", "##", "```")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def width(self) -> int:
        """The number of cells, not counting those that trailing separators leave."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)


class Sheet:
    """The rows of a file, without its blank lines and comments."""

    def __init__(
        self, name: str, text: str, options: Options, separator: str | None = None
    ) -> None:
        self.name = name
        # The garbage collector skips a tuple of strings, but would walk a list again and again.
        self._lines = tuple(text.split("\n"))
        top = _top(self._lines)
        if options.columns is None and (count := _most_numbers(top)) > MAX_COLUMNS:
            raise too_wide(name, count)
        self.separator = separator or _separator(top)
        sample = islice(self.rows(), len(top))
        self.sample = [
            Row(line, list(map(str.strip, cells)))
            for line, cells in (self._through(options.rows, sample) if options.rows else sample)
        ]

    def _through(self, rounds: int, rows: Iterable[Row]) -> Iterator[Row]:
        """`rows` up to the first gap after that many `rounds`. Another table may follow it."""
        for row in rows:
            if rounds <= 0 and self.is_blank(row.line - 1) and not any(map(is_number, row.cells)):
                return
            rounds -= sum(map(is_number, row.cells)) > 1
            yield row

    def rows(self, first_line: int = 1) -> Iterator[Row]:
        # Strict, or an unclosed quote would swallow the rest of the file.
        reader = csv.reader(
            _uncommented(self.lines_from(first_line), self.separator),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,
        )
        line = first_line
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield Row(line, cells)
                line = first_line + reader.line_num
        except csv.Error as error:
            problem = f"cannot be split into cells ({error}); check its quotes"
            raise self.error(line, problem) from error

    def lines_from(self, first_line: int) -> Sequence[str]:
        return self._lines[first_line - 1 :]

    def is_blank(self, line: int) -> bool:
        """Whether `line` holds no row: it is empty, bare separators or a comment."""
        text = self._lines[line - 1]
        return not text.strip(self.separator + " \t") or text.startswith(COMMENT_MARKS)

    def comment_above(self, line: int) -> str:
        """The comment just above `line`, which is where numpy writes its header."""
        above = self._lines[line - 2] if line > 1 else ""
        return above[2:] if above.startswith("# ") else ""

    def contains(self, pattern: str) -> bool:
        return any(map(re.compile(pattern).search, self._lines))

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name} line {line}: {problem}")


def _uncommented(lines: Iterable[str], separator: str) -> Iterator[str]:
    """The lines as `csv` wants them. Comments stay as blanks, to keep the count of lines."""
    for line in lines:
        if line.startswith(COMMENT_MARKS):
            yield "\n"
        elif separator == SPACES:
            yield line.replace("\t", " ").strip() + "\n"
        else:
            yield line.rstrip(" ") + "\n"


def _top(lines: Iterable[str]) -> list[str]:
    filled = (line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS))
    top = list(islice(filled, _SAMPLE_ROWS))
    longest = max(map(len, top), default=1)
    return top[: max(_MIN_SAMPLE_ROWS, _SAMPLE_CHARACTERS // longest)]


def _most_numbers(top: list[str]) -> int:
    """The numbers in the last of the `top` lines, under the separator that yields the most."""
    line = top[-1] if top else ""
    return max(sum(map(is_number, _rough_cells(line, each))) for each in _SEPARATORS + SPACES)


def _separator(lines: list[str]) -> str:
    """The separator that yields the most numbers, and among those the fewest scraps of text."""

    @cache
    def fit(separator: str) -> tuple[int, int]:
        split = (_rough_cells(line, separator) for line in lines)
        cells = [cell for row in split if len(row) > 1 for cell in row]
        return sum(map(is_number, cells)), -len(cells)

    best = max(_SEPARATORS, key=fit)
    # Spaces also cut numbers out of labels such as "31 Jan 2024", so they rival only the comma,
    # which may be a decimal mark.
    if best != "," and 2 * sum(best in line for line in lines) > len(lines):
        return best
    return max(best, SPACES, key=fit)


def _rough_cells(line: str, separator: str) -> list[str]:
    """The filled cells of one line, for a separator that is only being tried."""
    try:
        cells = next(
            csv.reader(_uncommented([line], separator), delimiter=separator, skipinitialspace=True)
        )
    except csv.Error:
        return []
    return [cell for cell in cells if cell.strip()]
