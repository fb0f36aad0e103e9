"""Runs inside the sandbox: one command in a copy of a folder, and the folder sent back.

It sends the command's exit status on a line. If that is 0, each file follows as a line with its
name and size in JSON, and then its bytes. What is no plain file has the size -1. An empty line ends
the list. The command can forge all of this, so the reader trusts none of it.
"""

import json
import os
import shlex
import shutil
import socket
import stat
import subprocess
import sys
from pathlib import Path


def main(source: str, work: str, address: str, command: str) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        shutil.copytree(source, work)
        if not Path("/proc/self/stat").exists():
            _guide_rustc(Path(work).with_name("bin"))
        status = subprocess.call(["/bin/sh", "-c", command], cwd=work, stdin=subprocess.DEVNULL)
        with connection.makefile("wb") as out:
            out.write(b"%d\n" % status)
            for parent, folders, names in os.walk(work) if status == 0 else ():
                folders[:] = [name for name in folders if not name.startswith(".")]
                for name in (name for name in folders + names if not name.startswith(".")):
                    found = os.lstat(path := f"{parent}/{name}")
                    if stat.S_ISDIR(found.st_mode):
                        continue
                    size = found.st_size if stat.S_ISREG(found.st_mode) else -1
                    out.write(json.dumps([os.path.relpath(path, work), size]).encode() + b"\n")
                    out.flush()
                    if size > 0:
                        with Path(path).open("rb") as file:
                            connection.sendfile(file, count=size)
            out.write(b"\n")


def _guide_rustc(folder: Path) -> None:
    """rustc finds its library by /proc/self/exe, which under bubblewrap names Python."""
    if found := shutil.which("rustc"):
        rustc = Path(found).resolve()
        words = shlex.join([str(rustc), f"--sysroot={rustc.parent.parent}"])
        folder.mkdir()
        (folder / "rustc").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (folder / "rustc").chmod(0o755)
        os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


if __name__ == "__main__":
    main(*sys.argv[1:])
