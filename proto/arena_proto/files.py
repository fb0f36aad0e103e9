"""A user's files: one that they name may be no file at all, or have no end."""

import re
import stat
from pathlib import Path

from arena_proto.errors import InputError

_LITTER = ("__MACOSX", "__pycache__", "Icon\r", "desktop.ini", "Thumbs.db")


def read_file(path: Path, most_bytes: int) -> bytes:
    limit = f"the limit of {most_bytes // 2**20} MiB"
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder, not a file")
        if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
            raise InputError(f"{path} is a device, not a file")
        if status.st_size > most_bytes:
            raise InputError(f"{path} has {status.st_size / 2**20:,.0f} MiB, past {limit}")
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > most_bytes:  # A pipe has no size.
        raise InputError(f"{path} goes on past {limit}")
    return content


def is_litter(name: str) -> bool:
    """Whether a file is one that systems and tools leave in a folder unasked."""
    return any(
        part in _LITTER or (part.startswith(".") and part not in (".", ".."))
        for part in re.split(r"[/\\]", name)
    )
