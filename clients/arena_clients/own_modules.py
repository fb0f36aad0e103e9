"""Keeping apart the modules of bots that share a process."""

import importlib
import pkgutil
import sys
import sysconfig
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

BOT_PREFIX = "arena_bot_"
_ARENA = ("arena_proto", "arena_clients", "arena_adversaries", "arena_server")


class OwnModules:
    """Inside each `with`, imports work as they would in a process of the bot's own.

    The folders that the bot adds to `sys.path`, and the modules that it imports from them, are
    there only inside. Installed packages are shared, since most cannot be imported twice.
    """

    inside: "OwnModules | None" = None

    def __init__(self) -> None:
        self._path = list(sys.path)
        self._callers_path = frozenset(sys.path)
        self._folders: set[str] = set()
        self._beside: set[str] = set()  # The names of the modules in those folders.
        self._own: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}  # The caller's modules of the same names.
        self._shared: set[str] = set()
        # Both steps run for every message, so they look further only after an import.
        self._count_inside = self._count_outside = -1

    def __enter__(self) -> None:
        self._outer = OwnModules.inside, sys.path, sys.dont_write_bytecode
        OwnModules.inside, sys.path, sys.dont_write_bytecode = self, self._path, True
        if len(sys.modules) != self._count_outside:
            self._hidden = {}
            self._find_hidden()
        for name in self._hidden:
            sys.modules.pop(name, None)
        sys.modules.update(self._own)
        self._count_inside = len(sys.modules)

    def __exit__(self, *_: object) -> None:
        if len(sys.modules) != self._count_inside:
            self._find_own()
        for name in self._own:
            sys.modules.pop(name, None)
        sys.modules.update(self._hidden)
        self._path, self._count_outside = sys.path, len(sys.modules)
        OwnModules.inside, sys.path, sys.dont_write_bytecode = self._outer

    def add(self, folder: str) -> None:
        """From inside: the bot is about to import from `folder`."""
        self._find_own()
        self._folders.add(folder)
        self._beside |= {module.name for module in pkgutil.iter_modules([folder])}
        mine = {name: sys.modules.pop(name) for name in self._own}
        self._find_hidden()
        for name in self._hidden:
            sys.modules.pop(name, None)
        sys.modules.update(mine)
        self._count_inside = -1

    def _find_hidden(self) -> None:
        tops = {name for name in self._beside if _is_users(name)}
        self._hidden |= {
            name: module
            for name, module in list(sys.modules.items())
            if name in self._own or name.partition(".")[0] in tops or name.startswith(BOT_PREFIX)
        }
        self._shared = sys.modules.keys() - self._hidden.keys()

    def _find_own(self) -> None:
        folders = self._folders | {str(entry) for entry in set(sys.path) - self._callers_path}
        self._own = {
            name: sys.modules[name]
            for name in sys.modules.keys() - self._shared
            if name in self._own or name.startswith(BOT_PREFIX) or found_in(name, folders)
        }
        self._shared = sys.modules.keys() - self._own.keys()


class _BotFolder(str):
    """An entry of `sys.path` in which `mine.py` can be imported as `arena_bot_mine`.

    `multiprocessing` pickles `sys.path` for a new process, which so imports this finder too.
    """

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> ModuleSpec | None:
        for folder in sys.path if name.startswith(BOT_PREFIX) else []:
            file = Path(folder, f"{name.removeprefix(BOT_PREFIX)}.py")
            if isinstance(folder, _BotFolder) and file.is_file():
                return spec_from_file_location(name, file)
        return None


sys.meta_path.append(_BotFolder())


def add_folder(folder: Path) -> None:
    """Let the bot that is being built import from `folder`, before any other."""
    sys.path[:] = [_BotFolder(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()
    if OwnModules.inside:
        OwnModules.inside.add(str(folder))


def found_in(name: str, folders: Collection[str]) -> bool:
    """Whether the module `name`, or the package that holds it, came from one of `folders`."""
    homes = users_folders(name)
    return any(home.resolve() == Path(folder).resolve() for home in homes for folder in folders)


def users_folders(name: str) -> list[Path]:
    """The folders from which the module `name` was imported, unless it is installed."""
    top = name.partition(".")[0]
    return _homes(top) if _is_users(top) else []


def _is_users(top: str) -> bool:
    """Whether a top-level module has been imported, and is neither installed nor the arena's."""
    if top in _ARENA or top == "__main__" or not (homes := _homes(top)):
        return False
    library = Path(sysconfig.get_path("stdlib"))
    return not any(
        home.name in ("site-packages", "dist-packages") or home.is_relative_to(library)
        for home in homes
    )


def _homes(top: str) -> list[Path]:
    """The folders in which a top-level module was found. A namespace package can have several."""
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
    return [Path(place).parent for place in places]
