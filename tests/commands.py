"""Running `arena` as a user does."""

import io
import os
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest import mock

from arena_server.cli import main

ARENA = [sys.executable, "-m", "arena_server.cli"]


def arena(*words, cwd=None, env=None, timeout=240):
    """The finished command, with its output as text."""
    command = [*ARENA, *map(str, words)]
    return subprocess.run(
        command, cwd=cwd, env=env, timeout=timeout, capture_output=True, encoding="utf-8"
    )


def arena_here(*words, cwd=".", env=()):
    """The same in this process, which saves its start. Bots still get processes of their own."""
    command, out, err, status = ["arena", *map(str, words)], io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", command),
        mock.patch.dict(os.environ, env),
        chdir(cwd),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
    return subprocess.CompletedProcess(command, status, out.getvalue(), err.getvalue())


def wait_until(condition, seconds=60, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
    return value
