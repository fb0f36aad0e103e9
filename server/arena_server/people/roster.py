"""Reading a roster: a class list, as a spreadsheet, Canvas, Moodle or Blackboard saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from arena_proto.errors import InputError
from arena_proto.files import read_file
from arena_server.people.roster_columns import Columns, Header, key

MOST_BYTES = 16 * 2**20
MOST_PEOPLE = 20_000
MOST_COLUMNS = 16_384  # As in Excel.
CELL_LENGTH = 256
_HEADER_LINES = 30
_PROBLEMS_SHOWN = 10
_ROWS_OF_NOBODY = 100  # Room for the rows that are skipped, so that reading can stop early.

_SAVE = 'save it as "CSV UTF-8"'
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Left by copying from a web page. The two joiners stay, since Persian and Hindi spell with them.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SPOILED_ID = re.compile(
    r"\d([.,]\d+E\+?|E\+)\d+|\d+[.,]0{1,2}|#+|#(N/A|REF!|VALUE!|NAME\?)", re.IGNORECASE
)


@dataclass(frozen=True)
class RosterRow:
    """One person, and the line on which their row starts. What is absent is ""."""

    line: int
    id: str
    name: str
    email: str = ""
    team: str = ""
    alias: str = ""


@dataclass(frozen=True)
class Roster:
    rows: list[RosterRow]
    note: str
    """One line that says which columns were taken for what, and what was skipped."""


@dataclass(frozen=True)
class _Record:
    line: int
    cells: list[str]

    def raw(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def text(self, *columns: int) -> str:
        return " ".join(filter(None, (_tidy(self.raw(column)) for column in columns)))


class _BadQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def read_roster(path: Path) -> Roster:
    """Everyone in the file, or an `InputError` that lists its bad lines."""
    text = _read_text(path)
    separator, top, header = _find_header(path, text)
    records, unread = _read_body(path, text, separator, top)
    records, skipped = _without_nobodies(records, header)
    try:
        columns = header.columns(lambda column: any(each.text(column) for each in records))
    except InputError as error:
        raise InputError(f"{path} line {top}: {error}") from None

    narrowest = min((len(record.cells) for record in records), default=0)
    width = max(at + 1 for at, title in enumerate(header.titles) if title)
    rows: list[RosterRow] = []
    problems: list[str] = []
    lines: dict[str, int] = {}
    for record in records:
        row = RosterRow(record.line, **{field: record.text(*at) for field, at in columns.items()})
        first = lines.setdefault(row.id, row.line)
        problem = (
            _shape_problem(record, header, width, narrowest, separator)
            or _cell_problem(record, columns, separator)
            or _person_problem(row, first, header, columns)
        )
        if problem:
            problems.append(f"{path} line {row.line}: {problem}")
        rows.append(row)
    if problems := problems + unread:
        more = len(problems) - _PROBLEMS_SHOWN
        rest = [f"and {more:,} more"] if more > 0 else []
        raise InputError("\n".join(problems[:_PROBLEMS_SHOWN] + rest))
    if not rows:
        raise InputError(f"{path} lists nobody below its header on line {top}")
    if len(rows) > MOST_PEOPLE:
        raise _too_many(path)
    return Roster(rows, _note(path, len(rows), top, header, columns, skipped))


def _read_text(path: Path) -> str:
    data = read_file(path, MOST_BYTES)
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or an archive, not text; open it and {_SAVE}")
    if b"\0" in data[:4]:  # UTF-16 can pass for UTF-8 with a NUL beside each letter.
        raise InputError(f"{path} is not UTF-8 text; open it in a spreadsheet and {_SAVE}")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(
            f"{path} line {line} is not UTF-8 text; open the file in a spreadsheet and {_SAVE}"
        ) from None


def _tidy(cell: str) -> str:
    text = " ".join(_INVISIBLE.sub("", cell).split())
    if formula := re.fullmatch(r'="([^"]*)"', text):  # How a CSV file keeps 007 from becoming 7.
        text = formula[1].strip()
    return unicodedata.normalize("NFC", text)


def _records(text: str, separator: str, start: int, stop: int | None) -> Iterator[_Record]:
    """The rows that are not blank, from line `start` to line `stop`."""
    lines = islice(io.StringIO(text), start - 1, stop)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = start
    try:
        for cells in reader:
            if cells and _tidy("".join(cells)):
                yield _Record(line, cells)
            line = start + reader.line_num
    except csv.Error:
        raise _BadQuote(line) from None


def _find_header(path: Path, text: str) -> tuple[str, int, Header]:
    """The separator, line and titles of the first row that offers an id and a name."""
    declared = re.match(r'"?sep=([^"\n])"?[,;\t]*\n', text, re.IGNORECASE)
    found: list[tuple[str, int, Header]] = []
    for separator in declared[1] if declared else ",;\t":
        with suppress(_BadQuote):  # Quotes make no sense with the wrong separator.
            for record in _records(text, separator, 2 if declared else 1, _HEADER_LINES):
                if len(record.cells) > MOST_COLUMNS:
                    raise InputError(
                        f"{path} line {record.line} is past the limit of {MOST_COLUMNS:,} columns"
                    )
                found.append((separator, record.line, Header(list(map(_tidy, record.cells)))))
    if not _tidy(text[: 2**16]):
        raise InputError(f'{path} is empty; a roster starts with the header "id,name"')
    if not found:
        raise InputError(f'{path} line 1: expected a header such as "id,name"; check its quotes')
    best = min(found, key=lambda each: (len(each[2].missing()), each[1], -len(each[2].titles)))
    _, line, header = best
    if missing := header.missing():
        wanted = " or ".join(f'"{field}"' for field in missing)
        raise InputError(
            f"{path} line {line}: no column has the title {wanted}, among "
            f'{_listed(header.titles)}; a roster needs a header with "id" and "name", '
            "separated by commas, semicolons or tabs"
        )
    return best


def _read_body(path: Path, text: str, separator: str, top: int) -> tuple[list[_Record], list[str]]:
    """The rows below the header, and the problem that stopped the reading, if one did."""
    records: list[_Record] = []
    try:
        for record in islice(_records(text, separator, top, None), 1, None):
            records.append(record)
            if len(records) > MOST_PEOPLE + _ROWS_OF_NOBODY:
                raise _too_many(path)
    except _BadQuote as bad:
        return records, [
            f"{path} line {bad.line}: a quote is not closed where its cell ends, or a cell is far "
            'too long; write a cell with quotes in it as "Ada ""Al"" King"'
        ]
    return records, []


def _too_many(path: Path) -> InputError:
    return InputError(f"{path} is past the limit of {MOST_PEOPLE:,} people")


def _without_nobodies(records: list[_Record], header: Header) -> tuple[list[_Record], list[str]]:
    """The rows of people, and a few words on each of the others."""
    people: list[_Record] = []
    skipped: list[str] = []
    for record in records:
        # Canvas puts the rows about its assignments first, with nothing where the ids would be.
        start = record.text(0, 1, 2) if header.canvas else None
        if start == "Points Possible" or (start == "" and not people and _has_points(records)):
            skipped.append(f"line {record.line} (about Canvas's assignments)")
        elif header.canvas and _is_test_student(record, header):
            skipped.append(f"line {record.line} (Canvas's test student)")
        elif any(record.text(at).endswith("_previewuser") for at in header.logins):
            skipped.append(f"line {record.line} (Blackboard's preview user)")
        elif all(record.text(at) == title for at, title in enumerate(header.titles)):
            skipped.append(f"line {record.line} (the header again)")
        else:
            people.append(record)
    return people, skipped


def _has_points(records: list[_Record]) -> bool:
    return any(record.text(0, 1, 2) == "Points Possible" for record in records[:3])


def _is_test_student(record: _Record, header: Header) -> bool:
    """A real person of that name would have a student number."""
    names = {record.text(0), record.text(0, 1)}
    if names.isdisjoint({"Student, Test", "Test Student", "Student Test"}):
        return False
    return not any(record.text(at) for at in header.canvas_numbers)


def _shape_problem(
    record: _Record, header: Header, width: int, narrowest: int, separator: str
) -> str | None:
    # An empty cell too many may be the last column's, pushed out. Not so if every row has one.
    pushed = width > 2 and len(record.cells) > max(len(header.titles), narrowest)
    if pushed or _tidy("".join(record.cells[width:])):
        mark = "a tab" if separator == "\t" else f'"{separator}"'
        return (
            f"it has {len(record.cells):,} cells, and the header has {width:,} titles; put quotes "
            f"around a cell that holds {mark}, or give every column a title"
        )
    return None


def _cell_problem(record: _Record, columns: Columns, separator: str) -> str | None:
    for field, taken in columns.items():
        raw = " ".join(map(record.raw, taken))
        if separator in raw.partition("\n")[2]:
            return f"the {field} runs on into the next line; close its quote"
        if control := _CONTROL.search(raw):
            return f"the {field} holds the control character U+{ord(control[0]):04X}; type it again"
        if (length := len(record.text(*taken))) > CELL_LENGTH:
            return f"the {field} has {length:,} characters, past the limit of {CELL_LENGTH}"
    return None


def _person_problem(row: RosterRow, first: int, header: Header, columns: Columns) -> str | None:
    """`first` is the first line that has this row's id."""
    if not row.id:
        return (
            f"the id, in {_source(header, columns['id'])}, is empty; fill it in, delete the row, "
            'or give the title "id" to another column'
        )
    if not row.name:
        return f"the name, in {_source(header, columns['name'])}, is empty; fill it in"
    if _SPOILED_ID.fullmatch(row.id):
        return (
            f'"{row.id}" is what a spreadsheet has made of an id; export the list again, '
            "or format the column as text and enter the ids again"
        )
    if first != row.line:
        return f'the id "{row.id}" is on line {first} too; each person has one row and their own id'
    if "," in row.team and key(header.titles[columns["team"][0]]) == "groups":
        return (
            f'"{row.team}" is several groups, and a person has one team; add a column "team", '
            "which may stay empty"
        )
    return None


def _note(
    path: Path, count: int, top: int, header: Header, columns: Columns, skipped: list[str]
) -> str:
    taken = {at for each in columns.values() for at in each}
    sources = ", ".join(f"{field} from {_source(header, at)}" for field, at in columns.items())
    parts = [f"{path.name}: {count:,} {'person' if count == 1 else 'people'}, with {sources}"]
    if top > 1:
        parts.append(f"the header is on line {top}")
    if unused := [title for at, title in enumerate(header.titles) if title and at not in taken]:
        parts.append(f"ignored {_listed(unused)}")
    if skipped:
        more = f" and {len(skipped) - 5:,} more" if len(skipped) > 5 else ""
        parts.append(f"skipped {', '.join(skipped[:5])}{more}")
    return "; ".join(parts)


def _source(header: Header, columns: list[int]) -> str:
    return " + ".join(_quoted(header.titles[at]) for at in columns)


def _listed(titles: list[str]) -> str:
    more = f" and {len(titles) - 6:,} more" if len(titles) > 6 else ""
    return ", ".join(map(_quoted, titles[:6])) + more


def _quoted(title: str) -> str:
    return f'"{_CONTROL.sub("?", title[:40])}{"…" * (len(title) > 40)}"'
