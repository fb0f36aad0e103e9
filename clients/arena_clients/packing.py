"""On an entrant's machine: from a path or a class to one file that can be uploaded."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena_clients.class_source import ClassSource
from arena_proto.errors import InputError
from arena_proto.files import is_litter
from arena_proto.neighbours import with_neighbours
from arena_proto.spec import split_target

MOST_FILES = 10_000


def pack(target: str, most_bytes: int) -> tuple[str, bytes, str | None]:
    """The upload's name and content, and the bot's file and class if `target` names them.

    A Python file takes along the files beside it that it imports. A folder takes all that is in
    it, less hidden files, caches and virtual environments.
    """
    written, subclass = split_target(target)
    path = Path(written).expanduser()
    try:
        if path.is_dir():
            return "bot.zip", _zip(path, _walk(path), most_bytes), None
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a source file, a folder or a .zip")
        _check_size(path, path.stat().st_size, most_bytes)
        if path.suffix.lower() != ".py":  # The server knows which languages it takes.
            return path.name, path.read_bytes(), None
        main = f"{path.name}:{subclass}" if subclass else path.name
        return "bot.zip", _zip(path.parent, with_neighbours(path), most_bytes), main
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None


def pack_class(source: ClassSource, most_bytes: int) -> tuple[str, bytes, str]:
    """The same for a class that has been written out."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in source.files.items():
            archive.writestr(_member(name), content)
            _check_size(Path(name), packed.tell(), most_bytes)
    return "bot.zip", packed.getvalue(), source.main


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _walk(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(
            name
            for name in inner
            if not is_litter(name) and not Path(folder, name, "pyvenv.cfg").exists()
        )
        paths = (Path(folder, name) for name in sorted(names) if not is_litter(name))
        yield from (path for path in paths if path.is_file())


def _zip(root: Path, paths: Iterable[Path], most_bytes: int) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for count, path in enumerate(paths, start=1):
            if count > MOST_FILES:
                raise InputError(f"{root} has over {MOST_FILES:,} files; is it the bot's folder?")
            with path.open("rb") as source:
                name = path.relative_to(root).as_posix()
                with archive.open(_member(name), "w") as copy:
                    while piece := source.read(2**20):
                        copy.write(piece)
                        _check_size(root / name, packed.tell(), most_bytes)
    return packed.getvalue()


def _check_size(path: Path, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        limit = f"{most_bytes / 2**20:g} MiB"
        raise InputError(f"{path} takes the upload past the host's limit of {limit}")
