"""One matrix of a MATLAB file.

scipy reads it, but trusts the file: it unpacks any amount, and a damaged code for the type of the
numbers crashes the interpreter. So the file's elements are checked first.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from arena_adversaries.table_file.array_body import Array
from arena_adversaries.table_file.limits import MAX_BYTES, check_unpacked
from arena_adversaries.table_file.words import listed
from arena_proto.errors import InputError, suggest

_HEADER_BYTES, _TAG_BYTES, _FLAGS_BYTES = 128, 8, 16
_COMPRESSED = 15
_NUMBER_CODES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13}
_NUMBER_CLASSES = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read_matrix(name: str, data: bytes, variable: str | None) -> tuple[str, Array, list[str]]:
    """The name and the content of `variable`, or of the only matrix, and the other names."""
    from scipy.io import loadmat, matlab, whosmat

    version = matlab.matfile_version(_opened(data))[0]
    if version == 2:
        raise InputError(f"{name} is in MATLAB's format 7.3; save it with -v7")
    order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    # Version 0, of MATLAB 4, has neither compression nor codes.
    header = data[:_HEADER_BYTES]
    files = [header + each for each in _variables(name, data, order)] if version else [data]
    found = {
        title: (file, shape, kind)
        for file in files
        for title, shape, kind in whosmat(_opened(file))
    }
    matrices = [
        title
        for title, (_, shape, kind) in found.items()
        if kind in _NUMBER_CLASSES and len(shape) == 2 and shape[1] > 1 and title[:2] != "__"
    ]
    chosen = _choose(name, matrices, variable)
    file = found[chosen][0]
    if version:
        _check_codes(file, order)
    matrix = loadmat(_opened(file), variable_names=[chosen])[chosen]
    if not hasattr(matrix, "__array_interface__"):
        raise InputError(f'{name}: "{chosen}" is sparse; save full({chosen})')
    return chosen, matrix, [title for title in found if title != chosen]


def _opened(data: bytes) -> Any:
    return io.BytesIO(data)  # scipy takes an open file, though its stubs say otherwise.


def _choose(name: str, matrices: list[str], variable: str | None) -> str:
    if not matrices:
        raise InputError(f"{name} holds no full matrix of numbers with 2 or more columns")
    if variable is None and len(matrices) > 1:
        raise InputError(
            f"{name} holds the matrices {listed(matrices)}; "
            f"choose one, as in variable={listed(matrices[:1])}"
        )
    if variable is not None and variable not in matrices:
        raise InputError(f'{name} has no matrix "{variable}"; {suggest(variable, matrices)}')
    return variable or matrices[0]


def _variables(name: str, data: bytes, order: str) -> Iterator[bytes]:
    """Each variable's element, unpacked."""
    at, size = _HEADER_BYTES, 0
    while at < len(data):
        code, length = struct.unpack_from(f"{order}II", data, at)
        element = data[at : (at := at + _TAG_BYTES + length)]
        if code == _COMPRESSED:
            packed = zlib.decompressobj()
            element = packed.decompress(element[_TAG_BYTES:], MAX_BYTES + 1 - size)
        check_unpacked(name, size := size + len(element))
        code, length = struct.unpack_from(f"{order}II", element)
        if code == _COMPRESSED or not 0 < length == len(element) - _TAG_BYTES:
            raise ValueError("a variable is damaged or cut short")
        yield element


def _check_codes(file: bytes, order: str) -> None:
    """In a `file` of one matrix, the flags precede its shape, its name and then its numbers."""
    at = _HEADER_BYTES + _TAG_BYTES + _FLAGS_BYTES
    codes: list[int] = []
    while at < len(file) and len(codes) < 4:
        code, length = struct.unpack_from(f"{order}II", file, at)
        # A part of up to four bytes is inside its tag, with its length in the code's upper half.
        at += _TAG_BYTES if code >> 16 else _TAG_BYTES + length + -length % 8
        codes.append(code & 0xFFFF)
    if not _NUMBER_CODES.issuperset(codes[2:]):
        raise ValueError("its numbers are of no known type")
