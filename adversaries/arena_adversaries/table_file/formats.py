"""Opening a table. Text and .npy are read under any name, and the rest by their names' ends."""

import csv
import gzip
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from arena_adversaries.table_file.array_body import Array, ArrayBody
from arena_adversaries.table_file.body import TableBody
from arena_adversaries.table_file.limits import MAX_BYTES, check_cells, check_unpacked
from arena_adversaries.table_file.matlab import read_matrix
from arena_adversaries.table_file.options import Options
from arena_adversaries.table_file.sheet import Sheet
from arena_adversaries.table_file.text_body import TextBody
from arena_adversaries.table_file.words import listed
from arena_proto.errors import InputError, suggest
from arena_proto.files import read_file

_NPY_HEADER_BYTES = 2**20  # Room for the names of as many fields as there can be arms.
_EXCEL_ROWS = 2**20


def open_table(path: Path, options: Options) -> TableBody:
    data, suffix = read_file(path, MAX_BYTES), path.suffix.lower()
    text = _decoded(data)
    for option, own in (("sheet", ".xlsx"), ("variable", ".mat")):
        if getattr(options, option) is not None and (suffix != own or text is not None):
            raise InputError(f"{option}= is for binary {own} files, and {path.name} is not one")
    if text is not None:
        return TextBody(Sheet(path.name, text, options), options)
    if data.startswith(np.lib.format.MAGIC_PREFIX):  # One that came from Python has no suffix.
        suffix = ".npy"
    if suffix not in _FORMATS:
        raise InputError(
            f'{path.name} is not UTF-8 text; save it as "CSV UTF-8", '
            f"or in one of the formats {', '.join(_FORMATS)}"
        )
    return _FORMATS[suffix](path.name, data, options)


def _decoded(data: bytes) -> str | None:
    if b"\0" in data:
        return None
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        return None


@contextmanager
def _reading(name: str, kind: str) -> Iterator[None]:
    """On a damaged file these libraries raise any exception, and warn of what we do not use."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{name} cannot be read as {kind} ({cause}); save it again, or as CSV"
        ) from error


def _require(library: str, extra: str, name: str) -> None:
    if not find_spec(library):
        raise InputError(
            f'reading {name} needs {library}; run pip install "bandit-arena[{extra}]", '
            "or save the table as CSV"
        )


def _gzip(name: str, data: bytes, options: Options) -> TableBody:
    with _reading(name, "gzip"), gzip.open(io.BytesIO(data)) as file:
        unpacked = file.read(MAX_BYTES + 1)
    check_unpacked(name, len(unpacked))
    if (text := _decoded(unpacked)) is None:
        raise InputError(f'what {name} holds is not UTF-8 text; save it as "CSV UTF-8"')
    return TextBody(Sheet(name, text, options), options)


def _npy(name: str, data: bytes, options: Options) -> TableBody:
    with _reading(name, "a numpy array of numbers"):
        array = np.lib.format.read_array(
            io.BytesIO(data), allow_pickle=False, max_header_size=_NPY_HEADER_BYTES
        )
        return ArrayBody.of(name, array, options)


def _mat(name: str, data: bytes, options: Options) -> TableBody:
    with _reading(name, "a MATLAB file"):
        variable, matrix, others = read_matrix(name, data, options.variable)
    body = ArrayBody.of(f"{name} ({listed([variable])})", matrix, options)
    if others:
        body.left_out.append(f"variable{'s' * (len(others) > 1)} {listed(others)}")
    return body


def _parquet(name: str, data: bytes, options: Options) -> TableBody:
    _require("pyarrow", "parquet", name)
    from pyarrow import BufferReader, parquet

    with _reading(name, "Parquet"):
        about = parquet.read_metadata(BufferReader(data))
        groups = [about.row_group(i) for i in range(about.num_row_groups)]
        check_cells(name, sum(group.num_rows for group in groups) * about.num_columns)
        check_unpacked(name, sum(group.total_byte_size for group in groups))
        # A list in a cell could be of any length, and is no number.
        schema = about.schema.to_arrow_schema()
        if nested := [field.name for field in schema if field.type.num_fields]:
            raise InputError(f"{name} has lists or records in column {listed(nested[:1])}")
        # As a dictionary, a text that fills a million rows is held once.
        file = parquet.ParquetFile(BufferReader(data), read_dictionary=schema.names)
        table = file.read(use_threads=False)
        table.validate(full=True)
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        named = list(zip(table.column_names, map(_from_arrow, table.columns), strict=True))
        return ArrayBody(
            name,
            [cells for title, cells in named if title not in indexes],
            options,
            names=[title for title, _ in named if title not in indexes],
            index=next((cells for title, cells in named if title in indexes), None),
        )


def _from_arrow(column: Any) -> Array:
    from pyarrow import types

    if not types.is_dictionary(column.type):
        return np.asarray(column)
    whole = column.combine_chunks()
    values = np.array([*whole.dictionary.to_pylist(), None], object)
    cells: Array = values[np.asarray(whole.indices.fill_null(-1))]
    return cells


def _xlsx(name: str, data: bytes, options: Options) -> TableBody:
    """A sheet has titles, headers and dates as a text does, so it is read as one."""
    _require("openpyxl", "excel", name)
    from openpyxl import load_workbook

    text = io.StringIO()
    with _reading(name, "an Excel workbook"):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        check_unpacked(name, sum(part.file_size for part in parts))
        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            titles = [sheet.title for sheet in book.worksheets]
            title = titles[0] if options.sheet is None else options.sheet
            if title not in titles:
                raise InputError(f'{name} has no sheet "{title}"; {suggest(title, titles)}')
            book[title].reset_dimensions()  # Some programs write a wrong size.
            writer = csv.writer(text, lineterminator="\n")
            for number, row in enumerate(book[title].values):
                if number == _EXCEL_ROWS:
                    raise ValueError("it has more rows than Excel allows")
                writer.writerow("" if cell is None else " ".join(str(cell).split()) for cell in row)
                check_unpacked(name, text.tell())
    others = [other for other in titles if other != title]
    left_out = [f"sheet{'s' * (len(others) > 1)} {listed(others)}"] if others else []
    sheet = Sheet(f"{name} ({listed([title])})", text.getvalue(), options, separator=",")
    return TextBody(sheet, options, left_out)


_FORMATS: dict[str, Callable[[str, bytes, Options], TableBody]] = {
    ".gz": _gzip,
    ".npy": _npy,
    ".mat": _mat,
    ".parquet": _parquet,
    ".xlsx": _xlsx,
}
