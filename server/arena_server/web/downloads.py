"""What an entrant needs to begin: the arena as a wheel for pip, and the starters."""

import threading
from collections.abc import Iterator
from functools import cache
from importlib import metadata, util
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from arena_proto.rules import Seat
from arena_server.model.refusals import NotOffered
from arena_server.scaffold import SUFFIXES, starter

_DISTRIBUTION = metadata.distribution("bandit-arena")
_STEM = f"bandit_arena-{_DISTRIBUTION.version}"
WHEEL = f"{_STEM}-py3-none-any.whl"

_PACKAGES = ("arena_proto", "arena_clients", "arena_adversaries", "arena_server")
# An editable install is a working tree, where an editor, a test or the host may have left files.
_CODE = {".py", ".pyi", ".typed", ".proto", ".sql", ".toml", ".html", ".css", ".js", ".svg"}
_STARTERS = Path("scaffold", "starters")
_METADATA = ("METADATA", "entry_points.txt", "WHEEL")


def routes() -> APIRouter:
    router, packing = APIRouter(), threading.Lock()

    @router.get("/install/{name}")
    def wheel(name: str) -> Response:
        if name != WHEEL:
            raise NotOffered(f"this server's package is {WHEEL}; the rules page installs it")
        with packing:
            return _download(WHEEL, _wheel(), "application/zip")

    @router.get("/starters/{seat}.{suffix}")
    def starter_file(seat: Seat, suffix: str) -> Response:
        for language, known in SUFFIXES.items():
            if known == f".{suffix}":
                return _download(f"{seat}{known}", starter(seat, language).encode(), "text/plain")
        raise NotOffered(f"a starter's name ends in one of {', '.join(SUFFIXES.values())}")

    return router


def own_files(package: Path) -> Iterator[Path]:
    """The project's files in the folder of one package."""
    for file in sorted(package.rglob("*")):
        hidden = any(p.startswith((".", "__pycache__")) for p in file.relative_to(package).parts)
        code = SUFFIXES.values() if file.parent == package / _STARTERS else _CODE
        if file.suffix in code and not hidden and file.is_file():
            yield file


@cache
def _wheel() -> bytes:
    """The installed code, packed again, so that entrants run exactly what the server runs."""
    from wheel.wheelfile import WheelFile

    with TemporaryDirectory() as folder:
        with WheelFile(path := Path(folder, WHEEL), "w") as wheel:
            for name in _PACKAGES:
                spec = util.find_spec(name)
                assert spec and spec.origin
                package = Path(spec.origin).parent
                for file in own_files(package):
                    wheel.writestr(file.relative_to(package.parent).as_posix(), file.read_bytes())
            for name in _METADATA:
                wheel.writestr(f"{_STEM}.dist-info/{name}", _DISTRIBUTION.read_text(name))
        return path.read_bytes()


def _download(name: str, content: bytes, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)
