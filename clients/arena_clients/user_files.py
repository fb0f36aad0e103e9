"""Loading a strategy from the user's own Python file."""

import importlib.util
import inspect
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from arena_clients.own_modules import BOT_PREFIX, add_folder, found_in
from arena_proto.errors import InputError, suggest


def load_class(path: Path, name: str | None, bases: tuple[type, ...], noun: str) -> type:
    """The class called `name` in the file, or else the one strategy that the file defines."""
    if not path.is_file():
        raise InputError(f"no file {path}")
    module = _import(path.absolute())
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, bases) and value not in bases
    }
    if name:
        if name not in found:
            raise InputError(f'{path.name} has no {noun} "{name}"; {suggest(name, found)}')
        return found[name]
    own = list(dict.fromkeys(cls for cls in found.values() if cls.__module__ == module.__name__))
    if len(own) > 1:
        own = [cls for cls in own if not inspect.isabstract(cls)] or own
    if not own:
        raise InputError(
            f"{path.name} defines no {noun}: no class there extends {bases[0].__name__}"
        )
    if len(own) > 1:
        names = [cls.__name__ for cls in own]
        raise InputError(
            f"{path.name} defines {' and '.join(names)}; choose one, as in {path.name}:{names[0]}"
        )
    return own[0]


_neighbours: dict[str, ModuleType] = {}


def _import(path: Path) -> ModuleType:
    """Run the file as a new module, which can import the modules beside it."""
    # An adversary and its delay may each have a `helpers.py`.
    for name in [name for name, module in _neighbours.items() if sys.modules.get(name) is module]:
        del sys.modules[name]
    _neighbours.clear()
    name = BOT_PREFIX + path.stem
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    add_folder(path.parent)
    before = set(sys.modules)
    # Cached bytecode would miss an edit made within the same second.
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        loader.exec_module(module)
    finally:
        sys.dont_write_bytecode = caching
        new = set(sys.modules) - before
        _neighbours.update((n, sys.modules[n]) for n in new if found_in(n, [str(path.parent)]))
    return module
