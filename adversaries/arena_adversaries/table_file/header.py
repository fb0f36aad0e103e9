"""Where the data starts, and what its columns are called.

A row is skipped only if it is plainly a title or a header. Any other row is left among the data,
where a bad cell is reported.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, compress, count, dropwhile, takewhile

from arena_adversaries.table_file.cells import is_name, is_number, is_placeholder, number
from arena_adversaries.table_file.sheet import SPACES, Row, Sheet
from arena_adversaries.table_file.words import shortened
from arena_proto.errors import InputError
from arena_proto.frames import joined_levels

# No round of real data counts 0, 1, 2, … across this many arms.
_TELLING_RUN = 5
# Over fewer rounds than this, a pattern is often chance.
TELLING_ROUNDS = 8


@dataclass(frozen=True)
class Outline:
    width: int
    names: list[str]  # one a column, or none if there is no header
    sample: list[Row]  # the first rows of data
    short_header: bool = False  # R leaves out the cell above its row names
    titles: int = 0  # the rows above the header, or above the data if it has none

    def name(self, column: int) -> str:
        return self.names[column] if self.names else ""

    def filled(self, column: int) -> list[str]:
        """The cells of `column` in the sample, less the empty ones."""
        return [cell for row in self.sample if (cell := row.cell(column))]

    def describe(self, column: int) -> str:
        name = self.name(column)
        if name and self.names.count(name) == 1:
            return f'column "{shortened(name)}"'
        return f"column {column} (counting from 0)"


def find_outline(sheet: Sheet, *, header: bool | None, rescale: bool) -> Outline:
    shape = _RowShape.of(sheet)
    start = next((i for i, row in enumerate(sheet.sample) if shape.is_mostly_numbers(row)), 0)
    above, body = sheet.sample[:start], sheet.sample[start:]
    named = [row for row in above if shape.is_names(row)]

    if header is not False:
        if levels := _levels(above, body, shape):
            return _under_levels(levels, body, shape, titles=len(above) - len(levels))
        if named and shape.fits(named[-1]):
            _refuse_second_header(sheet, shape, named)
            return _under(named[-1], sheet, shape)
        if sheet.comment_above(body[0].line) and not above:
            return _headerless(sheet, shape, body)
        if header:
            # A header of some numbers and more names stands above the first row of numbers.
            return _under(above[-1] if above and shape.fits(above[-1]) else body[0], sheet, shape)
        if _is_numeric_header(sheet, shape, body, rescale):
            return _under(body[0], sheet, shape)
        if named and named[-1].line + 1 == body[0].line and sheet.separator != SPACES:
            raise sheet.error(
                named[-1].line,
                f"{named[-1].width} names stand above rows of {shape.width} cells; "
                "name every column, or pass header=False if the line is a title",
            )
    return _headerless(sheet, shape, list(dropwhile(shape.is_title, above)) + body)


@dataclass(frozen=True)
class _RowShape:
    """The shape of a typical row of data, against which the top rows are judged."""

    width: int
    numeric: list[int]
    ragged_titles: bool  # spaces split a title into any number of cells

    @classmethod
    def of(cls, sheet: Sheet) -> "_RowShape":
        found = {
            row.line: list(compress(count(), map(is_number, row.cells))) for row in sheet.sample
        }
        counts = list(map(len, found.values()))
        if not any(counts):
            raise InputError(
                f"{sheet.name} has no rows of plain numbers; "
                "a table has a row for each round and a column for each arm"
            )
        enough = min(2, max(counts))
        rows = [row for row in sheet.sample if len(found[row.line]) >= enough]
        widths = Counter(row.width for row in rows)
        width = max(widths, key=lambda width: (widths[width], width))
        rows = [row for row in rows if row.width == width]
        tally = Counter(chain.from_iterable(found[row.line] for row in rows))
        most = max(tally.values())
        numeric = sorted(i for i in tally if 2 * tally[i] >= most)
        return cls(width, numeric, sheet.separator == SPACES)

    def values(self, row: Row) -> list[str]:
        """The cells of `row` that stand where the data has numbers."""
        return [row.cell(column) for column in self.numeric]

    def is_mostly_numbers(self, row: Row) -> bool:
        return 2 * sum(map(is_number, self.values(row))) > len(self.numeric) or _counts_up(row)

    def is_names(self, row: Row) -> bool:
        values = self.values(row)
        several = sum(map(bool, row.cells)) > 1
        return several and any(map(is_name, values)) and not any(map(is_number, values))

    def fits(self, row: Row) -> bool:
        if self.ragged_titles and row.width > self.width:
            return False
        return row.width >= self.width - 1

    def is_title(self, row: Row) -> bool:
        values = self.values(row)
        if any(is_number(cell) or is_placeholder(cell) for cell in values):
            return False
        if len(row.cells) >= self.width and not self.ragged_titles:
            # Spreadsheets pad a title, but "Monday,,," may be a round whose losses are missing.
            return sum(map(bool, row.cells)) == 1 and any(map(is_name, values))
        return any(re.search(r"[^\W\d]{2}", cell) for cell in row.cells)


def _under(header: Row, sheet: Sheet, shape: _RowShape) -> Outline:
    body = [row for row in sheet.sample if row.line > header.line]
    if not body:
        raise sheet.error(header.line, "there is no data below this header")
    short = len(header.cells) == shape.width - 1
    width = max(shape.width, header.width)
    names = [""] * short + [" ".join(header.cell(i).split()) for i in range(width - short)]
    return Outline(width, names, body, short_header=short, titles=sheet.sample.index(header))


def _levels(above: list[Row], body: list[Row], shape: _RowShape) -> list[Row]:
    """The header that pandas writes for columns of several levels, if `above` ends with one.

    It is a full row of names for each level, and then a row with the index's name alone.
    """
    if not above or above[-1].width != 1 or not _has_corner(above[-1], body, shape):
        return []
    full = takewhile(lambda row: row.width == shape.width and all(row.cells[1:]), above[-2::-1])
    levels = list(takewhile(shape.is_names, full))[::-1]
    return [*levels, above[-1]] if len(levels) > 1 else []


def _under_levels(header: list[Row], body: list[Row], shape: _RowShape, titles: int) -> Outline:
    *levels, index = header
    names = joined_levels([row.cells[1 : shape.width] for row in levels])
    return Outline(shape.width, [index.cell(0), *names], body, titles=titles)


def _headerless(sheet: Sheet, shape: _RowShape, body: list[Row]) -> Outline:
    comment, titles = sheet.comment_above(body[0].line), len(sheet.sample) - len(body)
    for names in comment.split(sheet.separator), comment.split(","), comment.split():
        if comment and len(names) == shape.width and all(names):
            return Outline(shape.width, [name.strip() for name in names], body, titles=titles)
    return Outline(shape.width, [], body, titles=titles)


def _refuse_second_header(sheet: Sheet, shape: _RowShape, named: list[Row]) -> None:
    """Text right below a complete header may be units, but it may as well be a spoilt round."""
    if len(named) < 2 or shape.ragged_titles:
        return
    upper, lower = named[-2:]
    distinct = set(shape.values(upper)) - {""}
    if upper.line + 1 == lower.line and len(distinct) == len(shape.numeric):
        column = next(i for i in shape.numeric if lower.cell(i))
        raise InputError(
            f'{sheet.name} line {lower.line}, column "{upper.cell(column)}": '
            f'"{lower.cell(column)}" is not a number; if this is a second header or a row of '
            "units, delete it"
        )


def _counts_up(row: Row) -> bool:
    """Whether the numbers in `row` are 0, 1, 2, … as pandas names columns, or 1, 2, 3, …."""
    found = [cell for cell in row.cells if is_number(cell)]
    runs = ([str(first + i) for i in range(len(found))] for first in (0, 1))
    return len(found) > 1 and found in runs


def _is_numeric_header(sheet: Sheet, shape: _RowShape, body: list[Row], rescale: bool) -> bool:
    """Whether the first row of numbers names the columns. Stops where it could be either."""
    first, below = body[0], body[1:]
    if not below or not shape.fits(first):
        return False
    found = [cell for cell in first.cells if is_number(cell)]
    corner = _has_corner(first, below, shape)
    whole_below = any(
        row.cell(i).isdecimal() for row in below for i in shape.numeric[-len(found) :]
    )

    if _counts_up(first):
        bare = first.cells[: len(found)] == found
        if corner or (bare and not _could_be_a_round(found, len(below), whole_below, rescale)):
            return True
        # Behind a date like those below it, or beside a bad cell, the run is a coincidence.
        dated = not bare and re.search(r"\d", first.cell(0))
        doubtful = not dated and all(map(is_number, shape.values(first)))
    else:
        ids = all(map(str.isdecimal, found)) and len(set(found)) == len(found) == len(shape.numeric)
        doubtful = (corner and 0 not in shape.numeric) or (rescale and ids and not whole_below)
    if doubtful:
        raise sheet.error(
            first.line,
            f"{', '.join(found[:4])}{', …' * (len(found) > 4)} could be the names of the columns "
            "or the first round; pass header=True or header=False",
        )
    return False


def _could_be_a_round(run: list[str], rounds: int, whole_below: bool, rescale: bool) -> bool:
    """Whether `run`, which counts up, would pass among the `rounds` rows below it."""
    if len(run) >= _TELLING_RUN or not (rescale or run == ["0", "1"]):
        return False
    # pandas writes a whole float as 1.0, so in its files only the header has bare integers.
    return whole_below or (len(run) == 2 and rounds < TELLING_ROUNDS)


def _has_corner(first: Row, below: list[Row], shape: _RowShape) -> bool:
    """Whether `first` starts as a header does: with a gap or a name above dates or an index."""
    corner = "" if len(first.cells) == shape.width - 1 else first.cell(0)
    column = [row.cell(0) for row in below]
    if 0 in shape.numeric:
        # Above losses, the gap or the name is a typo in the first round.
        values = [number(cell, ".") for cell in column]
        counter = column == [str(i) for i in range(len(column))]
        beyond_losses = any(value is not None and value > 1 for value in values)
        return (not corner or is_name(corner)) and (counter or beyond_losses)
    if not corner:
        return any(column)
    return not re.search(r"\d", corner) and all(re.search(r"\d", cell) for cell in column)
