"""Clears up after a referee that ends without the chance to, as under SIGKILL.

The referee starts this file as a small process of its own, and tells it through a pipe which
process groups, containers and folders exist. The pipe closes however the referee ends.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

Thing = int | str | tuple[str, ...]


@contextmanager
def reaped(thing: Thing) -> Iterator[None]:
    """Should this process die meanwhile, have a group killed, a folder removed or a command run."""
    _tell("add", thing)
    try:
        yield
    finally:
        _tell("drop", thing)


def kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        else:
            os.killpg(leader, signal.SIGKILL)


def _tell(verb: str, thing: Thing) -> None:
    pipe = _reaper().stdin
    assert pipe is not None
    with suppress(OSError):
        pipe.write(json.dumps([verb, thing]).encode() + b"\n")


@cache
def _reaper() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _reap() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    left: set[Thing] = set()
    for verb, thing in map(json.loads, sys.stdin):
        (left.add if verb == "add" else left.discard)(
            tuple(thing) if type(thing) is list else thing
        )
    for thing in sorted(left, key=lambda thing: (int, tuple, str).index(type(thing))):
        if isinstance(thing, int):
            kill_group(thing)
        elif isinstance(thing, tuple):
            subprocess.run(thing)
        else:
            shutil.rmtree(thing, ignore_errors=True)


if __name__ == "__main__":
    _reap()
