"""What a store needs of its disk. Each check says what it found, or raises with the remedy."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena_proto.errors import HostError
from arena_server.store.database import FILE_NAME, Database
from arena_server.store.lock import locked

MOUNTS = Path("/proc/self/mounts")
ROOM_BYTES = 2**30

_NETWORK = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afs|ceph|lustre|gpfs|beegfs|9p|drvfs|vboxsf"
    r"|fuse\.(sshfs|glusterfs|ceph-fuse|rclone|s3fs|gcsfuse|drive)"
)
_IS_LOCKED = """
import pathlib, sys
from arena_server.store.lock import InUse, locked
try:
    with locked(pathlib.Path(sys.argv[1])):
        pass
except InUse:
    print("locked")
"""


def check_writing(folder: Path) -> str:
    """Make a store there and remove it. A store that is there must open, and is left as it is."""
    with _scratch(folder) as scratch:
        Database(scratch, create=True)
    for file in folder.glob(f"{FILE_NAME}*"):
        if not os.access(file, os.R_OK | os.W_OK) and file.exists():
            raise HostError(f"this user cannot write to {file}; change its owner with chown")
    if not (folder / FILE_NAME).exists():
        return f"a store can be made in {folder.absolute()}"
    Database(folder, read_only=True)
    return f"the store in {folder.absolute()} opens, and can be written"


def check_space(folder: Path) -> str:
    free = shutil.disk_usage(nearest(folder)).free
    if free < ROOM_BYTES:
        raise HostError(f"only {free // 2**20:,} MiB are free; make room for 1 GiB or more")
    return f"{free / 2**30:,.1f} GiB are free"


def check_local(folder: Path) -> str | None:
    """None on a system that does not list its mounts as Linux does."""
    if not MOUNTS.exists():
        return None
    place, kinds = nearest(folder), {}
    for line in os.fsdecode(MOUNTS.read_bytes()).strip().split("\n"):
        _, point, kind, *_ = line.split(" ")
        # A space is written \040. A later mount covers an earlier one at the same point.
        kinds[Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point))] = kind
    found = next((kinds[path] for path in (place, *place.parents) if path in kinds), None)
    if found and _NETWORK.fullmatch(found):
        raise HostError(
            f"{place} is on a network file system ({found}), where a store can be damaged; "
            "keep it on a local disk, and its backups here"
        )
    return found and f"its file system is {found}"


def check_locks(folder: Path) -> str:
    # From another process, because within one SQLite keeps track of its locks itself.
    with _scratch(folder) as scratch, locked(scratch):
        command = [sys.executable, "-P", "-c", _IS_LOCKED, str(scratch)]
        if subprocess.run(command, capture_output=True, text=True).stdout != "locked\n":
            raise HostError("a lock does not keep a second process out; use a local disk")
    return "a lock keeps a second process out"


def nearest(folder: Path) -> Path:
    """`folder`, or where it would be made."""
    place = folder.resolve()
    return next(path for path in (place, *place.parents) if path.exists())


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    place = nearest(folder)
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".arena-", dir=place)
    except OSError as error:
        raise HostError(
            f"cannot write in {place} ({error.strerror}); name another folder with --store, "
            "or change its owner with chown"
        ) from None
    with scratch as name:
        yield Path(name)
