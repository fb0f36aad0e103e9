"""The parts of this machine that a Python environment needs in order to run."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from arena_proto.errors import InputError
from arena_server.sandbox.engine import sdk_folders

# Never a whole prefix: people keep their work in /usr/src, and beside a venv's pyvenv.cfg.
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include", "pyvenv.cfg")
_SYSTEM = ("/", "/usr", "/usr/local")
_LOOSE = ("/etc/alternatives", "/etc/ld.so.cache", "/proc/cpuinfo", "/sys/devices/system/cpu")

# A bot cannot write bytecode, so without this each one would compile the SDK anew.
_DESCRIBE = """
import compileall, json, site, sys
for folder in sys.argv[1:]:
    compileall.compile_dir(folder, quiet=2)
user = [path for path in sys.path if path == site.getusersitepackages()]
print(json.dumps([sys.executable, [sys.prefix, sys.base_prefix], user]))
"""


@dataclass(frozen=True)
class Runtime:
    """`user_packages` holds the folder of `pip install --user`, if the interpreter reads one."""

    python: str
    paths: tuple[Path, ...]
    user_packages: tuple[str, ...]

    @classmethod
    def of(cls, python: str) -> "Runtime":
        if not shutil.which(python):
            raise InputError(f'in sandbox, python is "{python}", but there is no such program')
        described = subprocess.run(
            [python, "-E", "-P", "-c", _DESCRIBE, *sdk_folders().values()],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        try:
            executable, prefixes, user_packages = json.loads(described.stdout)
        except ValueError:
            raise InputError(f'in sandbox, "{python}" is not Python 3.11 or later') from None
        # A venv may name its interpreter by way of links, each of which must be there.
        hops = [Path(executable)]
        while hops[-1].is_symlink():
            hops.append(Path(os.path.normpath(hops[-1].parent / hops[-1].readlink())))
        parts = [Path(prefix, part) for prefix in (*_SYSTEM, *prefixes) for part in _PARTS]
        wanted = {
            path for path in map(Path, (*parts, *hops, *user_packages, *_LOOSE)) if path.exists()
        }
        paths = sorted(path for path in wanted if wanted.isdisjoint(path.parents))
        return cls(executable, tuple(paths), tuple(user_packages))
