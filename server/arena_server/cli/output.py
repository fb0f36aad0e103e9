"""CSV on standard output, and remarks about it on standard error."""

import io
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

from arena_proto.escaping import printable

if TYPE_CHECKING:
    from arena_server.report.export import CsvRow


def for_csv() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout


def print_rows(columns: Sequence[str], rows: Iterable["CsvRow"]) -> None:
    from arena_server.report.export import write_rows

    write_rows(columns, rows, for_csv())


def tell(*lines: str | None) -> None:
    for line in filter(None, lines):
        print(printable(line), file=sys.stderr)
