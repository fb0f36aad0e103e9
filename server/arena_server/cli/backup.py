"""`arena backup` and `arena restore`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena_proto.errors import InputError


def backup(
    file: Annotated[str, typer.Argument(metavar="FILE", help='Or "-" for standard output.')],
    store: Annotated[Path, typer.Option(metavar="DIR", help="The store to copy.")],
) -> None:
    """Copy a whole store into one file. It is safe while a server runs."""
    from arena_server.backup import back_up, send_backup

    if file != "-":
        back_up(store, Path(file))
    elif sys.stdout.isatty():
        raise InputError("a backup is not text; redirect it to a file, and give `exec` the flag -T")
    else:
        send_backup(store, sys.stdout.buffer)


def restore(
    file: Annotated[str, typer.Argument(metavar="FILE", help='Or "-" for standard input.')],
    store: Annotated[Path, typer.Option(metavar="DIR", help="A folder that holds no store.")],
) -> None:
    """Make a store from a backup."""
    from arena_server import backup

    if file == "-":
        backup.restore(sys.stdin.buffer, "the input", store)
        return
    try:
        stream = Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    with stream:
        backup.restore(stream, file, store)
