"""From a class to the files that define it.

What a name holds now decides what is written for it: an import, the text of its definition, or its
value. So a constant is sent as it stands, and the cell that computed it is not run again.
"""

import ast
import builtins
import functools
import importlib.util
import logging
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from arena_clients.class_source.constants import MOST_ITEMS, Constant, NotPlain, TooLarge
from arena_clients.class_source.history import History, Statement, functions_of
from arena_clients.class_source.names import Names, names_in
from arena_clients.own_modules import users_folders
from arena_proto.errors import InputError
from arena_proto.neighbours import modules_in

# These have no text of their own and no state, so the assignment that made one is sent.
_MADE_AGAIN = (FunctionType, type, functools.partial, re.Pattern, logging.Logger)
_AS_A_FOLDER = "save the bot and its data in a folder, and submit the folder's path"


@dataclass(frozen=True)
class ClassSource:
    """`script` defines the class `name`. The other `files` are the user's modules that it needs."""

    script: str
    name: str
    files: dict[str, bytes]

    @property
    def main(self) -> str:
        return f"{self.script}:{self.name}"

    @property
    def text(self) -> str:
        return self.files[self.script].decode()


def write_class(cls: type) -> ClassSource:
    """Raises an `InputError` if the class uses something that text cannot carry."""
    if cls.__qualname__ != cls.__name__:
        raise InputError(
            f"{cls.__name__} is defined inside {cls.__qualname__.partition('.')[0]}; "
            "define it at the top level of a cell or a file"
        )
    namespace = _namespace(cls)
    text = _Writer(cls, namespace).text()
    files = _own_modules(text, Path(namespace.get("__file__") or "notebook").absolute().parent)
    script = "submitted.py"
    while script in files:
        script = f"_{script}"
    return ClassSource(script, cls.__name__, {script: text.encode()} | files)


def _namespace(cls: type) -> dict[str, Any]:
    """Its methods know best: after `%run`, they do not live in the module that the class names."""
    for function in functions_of(cls):
        if function.__code__.co_qualname.startswith(f"{cls.__name__}."):
            return function.__globals__
    return getattr(sys.modules.get(cls.__module__), "__dict__", {})


def _own_modules(text: str, beside: Path) -> dict[str, bytes]:
    imported = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {package + alias.name for alias in node.names}
    files = {}
    for name in sorted(imported):
        # One that only a method imports may not have been imported yet.
        for folder in users_folders(name) if name.partition(".")[0] in sys.modules else [beside]:
            for path in modules_in(folder, [name]):
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


class _Writer:
    def __init__(self, cls: type, namespace: dict[str, Any]) -> None:
        self._class, self._history = cls, History(namespace)
        self._values: dict[str, Any] = namespace | {cls.__name__: cls}
        self._lazy = ("__future__", "annotations") in self._history.imports_of("annotations")
        self._imports: set[str] = set()
        self._pieces: dict[str, tuple[str, Names]] = {}
        self._seen: set[str] = set()
        self._undefined: dict[str, str] = {}

    def text(self) -> str:
        self._carry(self._class.__name__, self._class.__name__)
        assigned = {name for _, names in self._pieces.values() for name in names.assigned}
        for name in sorted(self._undefined.keys() - assigned):
            raise InputError(
                f"{self._undefined[name]} uses {name}, which is not defined; "
                "run the code that defines it, or correct the name"
            )
        future = ["from __future__ import annotations"] * self._lazy
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        blocks = ["\n".join(future + imports), *(self._pieces[name][0] for name in self._order())]
        return "\n\n\n".join(filter(None, blocks)) + "\n"

    def _carry(self, name: str, user: str) -> None:
        """Write what gives `name` its value. `user` is the definition that reads it."""
        if name in self._seen:
            return
        self._seen.add(name)
        if name == "get_ipython":
            raise InputError(f"{user} has a % or ! command, which only a notebook runs; remove it")
        if name == "__file__":
            raise InputError(f"{user} looks for files beside its own; {_AS_A_FOLDER}")
        if name not in self._values:
            if not hasattr(builtins, name):
                self._undefined[name] = user
        elif line := self._import(name):
            self._imports.add(line)
        elif definition := self._definition(name):
            self._add(name, definition.text)
            self._add_later_attributes(name, definition)
        else:
            self._add(name, self._assignment(name, self._values[name], user))

    def _add(self, name: str, text: str) -> None:
        names = names_in(text, self._lazy)
        self._pieces[name] = text, names
        for each in sorted(names.read):
            self._carry(each, name)
        # A dataclass looks up ClassVar, even in an annotation that is not evaluated.
        for each in names_in(text, lazy_annotations=False).read & self._values.keys():
            if line := self._import(each):
                self._imports.add(line)
        self._add_submodules(text, names)

    def _add_submodules(self, text: str, names: Names) -> None:
        """`scipy.stats.norm` needs `import scipy.stats`, though it reads only the name `scipy`."""
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Attribute):
                top, _, rest = ast.unparse(node).partition(".")
                if top in names.read and isinstance(self._values.get(top), ModuleType):
                    module = self._values[top].__name__
                    if (line := f"import {module}.{rest}") in self._history.plain_imports:
                        self._imports.add(line)

    def _add_later_attributes(self, name: str, definition: Statement) -> None:
        if isinstance(cls := self._values[name], type):
            added = {
                attribute
                for attribute, value in vars(cls).items()
                if isinstance(value, FunctionType)
                and self._is_own(value)
                and value.__code__.co_qualname.isidentifier()
                and attribute not in definition.text
            }
            for attribute in sorted(added | self._history.attributes_set(name, definition)):
                if attribute in vars(cls):
                    target = f"{name}.{attribute}"
                    self._add(target, self._assignment(target, vars(cls)[attribute], name))

    def _is_own(self, value: object) -> bool:
        return getattr(value, "__module__", None) in (self._class.__module__, "__main__")

    def _import(self, name: str) -> str | None:
        value = self._values[name]
        if isinstance(value, ModuleType):
            return f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
        if callable(value) and self._is_own(value):
            return None
        for written, attribute in self._history.imports_of(name):
            package = self._values.get("__package__")
            module = importlib.util.resolve_name(written, package) if package else written
            if getattr(sys.modules.get(module), attribute, self) is value:
                return f"from {module} import {attribute}" + f" as {name}" * (name != attribute)
        return None

    def _definition(self, name: str) -> Statement | None:
        value, last = self._values[name], self._history.last_binding(name)
        if not callable(value):
            return None
        if last and last.assigns(name) and not self._was_defined_as(name, value):
            return None
        # A decorator's result may bear another name and module.
        decorated = last and getattr(last.node, "decorator_list", None)
        if decorated or (self._is_own(value) and getattr(value, "__name__", None) == name):
            return self._history.definition(name, value)
        return None

    @staticmethod
    def _was_defined_as(name: str, value: object) -> bool:
        bare = isinstance(value, type) or not hasattr(value, "__wrapped__")
        codes = (function.__code__ for function in functions_of(value))
        return bare and any(code.co_qualname.partition(".")[0] == name for code in codes)

    def _assignment(self, name: str, value: object, user: str) -> str:
        try:
            return f"{name} = {Constant(functools.partial(self._refer, name)).write(value)}"
        except (TooLarge, RecursionError):
            raise InputError(
                f"{user} uses {name}, which is too large to send as text (over {MOST_ITEMS:,} "
                f"items); compute it inside the class, or {_AS_A_FOLDER}"
            ) from None
        except NotPlain as error:
            last = self._history.last_binding(name)
            is_annotation = type(value).__module__ in ("typing", "types")
            is_annotation &= type(value).__name__ != "SimpleNamespace"
            if last and last.assigns(name) and (is_annotation or isinstance(value, _MADE_AGAIN)):
                return last.text
            if self._is_own(value) and getattr(value, "__name__", None) == name:
                raise InputError(
                    f"the text of {name} cannot be found; define it in a notebook's cell or a file"
                ) from None
            raise InputError(
                f"{user} uses {name}, which holds an object of type {type(error.args[0]).__name__} "
                "that cannot be sent as text; make it inside the class, or use plain numbers, "
                "strings, lists, dictionaries and small arrays"
            ) from None

    def _refer(self, target: str, value: object) -> str:
        """An expression for a function or a class, in the value of `target`."""
        name = getattr(value, "__name__", None)
        if not isinstance(name, str):
            raise NotPlain(value)
        if self._is_own(value):
            latest = self._values.get(name)
            is_version = getattr(latest, "__qualname__", None) == getattr(value, "__qualname__", "")
            # `Old = Mine` keeps an earlier version on purpose, which a later one cannot replace.
            kept = self._values.get(target) is value and latest is not value
            if kept and is_version:
                raise InputError(f"{target} is an earlier {name}; define it under its own name")
            if name != target and is_version:
                return name
            raise NotPlain(value)
        words = str(getattr(value, "__module__", None) or "numpy").split(".")  # A ufunc has none.
        for module in (".".join(words[: count + 1]) for count in range(len(words))):
            if getattr(sys.modules.get(module), name, None) is value:
                # Under a name that nothing else in the file has.
                alias = f"{words[0]}_{name}"
                while alias in self._values:
                    alias += "_"
                self._imports.add(f"from {module} import {name} as {alias}")
                self._seen.add(alias)
                return alias
        raise NotPlain(value)

    def _order(self) -> list[str]:
        """Each piece after all that it uses, or in a cycle after all that it needs at once."""
        left = dict(self._pieces)
        order = []
        while left:
            ready = [name for name, (_, names) in left.items() if not names.at_once & left.keys()]
            if not ready:
                raise InputError(
                    f"{list(left)[-1]} is built on an earlier version of itself; "
                    "give each version a name of its own"
                )
            order.append(min(reversed(ready), key=lambda name: self._waits(name, set(left))))
            del left[order[-1]]
        return order

    def _waits(self, name: str, left: set[str]) -> tuple[bool, bool, bool]:
        """The reasons to write a piece later, gravest first."""
        names = self._pieces[name][1]
        reached = list(names.at_once & self._pieces.keys())
        for each in reached:
            reached += (self._pieces[each][1].read & self._pieces.keys()) - set(reached)
        others = left - {name}
        # A piece with a dot in its name sets an attribute, which a subclass may read at once.
        return bool(others & set(reached)), "." not in name, bool(others & names.read)
