"""How large a table may be. A compressed file is held to these before it is unpacked."""

from arena_proto.errors import InputError
from arena_proto.limits import MAX_ARMS

MAX_BYTES = 256 * 2**20
MAX_CELLS = MAX_BYTES // 8
"""In a format that holds numbers as such, where a cell can take less than a bit."""

MAX_COLUMNS = MAX_ARMS + 100
"""Past this, the arms are not even counted. It leaves room for columns that are an index."""


def check_unpacked(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_BYTES >> 20} MiB for a table; "
            "save fewer rounds or arms"
        )


def check_cells(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has {cells:,} cells, past the limit of {MAX_CELLS:,}; "
            "save fewer rounds or arms"
        )


def too_wide(name: str, columns: int) -> InputError:
    return InputError(
        f"{name} has {columns:,} columns, past the limit of {MAX_ARMS:,} arms; "
        "rows are rounds and columns are arms, and columns=[…] reads only some"
    )
