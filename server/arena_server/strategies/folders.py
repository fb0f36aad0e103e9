"""Reading a bot that is a whole folder."""

import os
from pathlib import Path

from arena_proto.errors import InputError
from arena_proto.files import is_litter
from arena_proto.rules import Seat
from arena_server.strategies.bundles import checked_name, find_main

MAX_FILES = 1_000


def read_folder(seat: Seat, folder: Path, most_bytes: int) -> dict[Path, bytes]:
    """Every file under `folder`, with the one that holds the bot first."""
    files: dict[str, bytes] = {}
    room = most_bytes
    try:
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not is_litter(name))
            for path in (Path(parent, name) for name in (*folders, *sorted(names))):
                name = path.relative_to(folder).as_posix()
                if path.is_symlink() and not is_litter(name):
                    raise InputError(f"{name} is a link; put a copy there")
                if path.is_file() and not is_litter(name):
                    if (room := room - path.stat().st_size) < 0 or len(files) == MAX_FILES:
                        limits = f"{MAX_FILES:,} files or {most_bytes // 2**20} MiB"
                        raise InputError(f"a bot's folder holds at most {limits}")
                    files[checked_name(name).as_posix()] = path.read_bytes()
        main = find_main(seat, files)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"in {folder}, {error}") from None
    return {folder / name: files[name] for name in (main, *files)}
