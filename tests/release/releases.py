"""The releases that `record.py` has recorded, and running `arena` as they and their tests do."""

import contextlib
import csv
import functools
import hashlib
import io
import shutil
import sys
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/stores.zip"))


def unpack(release: str, folder: Path) -> Path:
    """Put a release's stores in `folder`, with their inputs and what it exported from them."""
    shutil.unpack_archive(HERE / release / "stores.zip", folder)
    return folder


def code_digest() -> str:
    """A hash of every file in the four installed packages."""
    digest = hashlib.sha256()
    for package in ("arena_proto", "arena_clients", "arena_adversaries", "arena_server"):
        folder = Path(find_spec(package).origin).parent
        names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        for name in sorted(name.as_posix() for name in names if "__pycache__" not in name.parts):
            digest.update(repr((package, name, (folder / name).read_bytes().splitlines())).encode())
    return digest.hexdigest()


@functools.cache
def _command():
    [command] = entry_points(group="console_scripts", name="arena")
    return command.load()


def arena(*words: object, status: int = 0) -> str:
    """What the installed command prints. It runs in this process, which saves its start."""
    printed = io.StringIO()
    with mock.patch.object(sys, "argv", ["arena", *map(str, words)]):
        try:
            with contextlib.redirect_stdout(printed):
                _command()()
        except SystemExit as end:
            assert (end.code or 0) == status, (words, end.code, printed.getvalue())
    return printed.getvalue()


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))
