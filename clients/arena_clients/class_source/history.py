"""The statements that made a namespace: a notebook's cells as they were run, or a module's file."""

import ast
import inspect
import linecache
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from arena_proto.neighbours import parse_python

_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_MAGICS_THAT_RUN_THEIR_CELL = ("time", "capture", "prun")


@dataclass(frozen=True, eq=False)
class Statement:
    """One that runs at the top level of `source`, perhaps inside an `if`, a `try` or a loop."""

    node: ast.stmt
    source: str

    @property
    def first_line(self) -> int:
        decorators = getattr(self.node, "decorator_list", [])
        return min(each.lineno for each in [self.node, *decorators])

    @property
    def text(self) -> str:
        """A definition keeps its comments, unless it has to lose an indent."""
        if self.node.col_offset or not isinstance(self.node, _DEFINITIONS):
            return ast.unparse(self.node)
        return "\n".join(self.source.split("\n")[self.first_line - 1 : self.node.end_lineno])

    def defines(self, name: str) -> bool:
        return isinstance(self.node, _DEFINITIONS) and self.node.name == name

    def assigns(self, name: str) -> bool:
        """Whether it is a plain `name = …`."""
        match self.node:
            case ast.Assign([ast.Name(id=bound)]) | ast.AnnAssign(ast.Name(id=bound)):
                return bound == name and self.node.value is not None
        return type(self.node).__name__ == "TypeAlias" and self.text.split()[1] == name


class History:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.statements = [each for source in _sources(namespace) for each in _parse(source)]
        self.plain_imports = {
            f"import {alias.name}"
            for each in self.statements
            if isinstance(each.node, ast.Import)
            for alias in each.node.names
        }

    def definition(self, name: str, value: object) -> Statement | None:
        """The `class` or `def` that made `value`, which need not be the last of that name."""
        for function in functions_of(value):
            code = function.__code__
            if code.co_qualname.partition(".")[0] == name:
                for each in _parse(_read(code.co_filename)):
                    lines = range(each.first_line, (each.node.end_lineno or 0) + 1)
                    if each.defines(name) and code.co_firstlineno in lines:
                        return each
        named = [each for each in reversed(self.statements) if each.defines(name)]
        return max(named, key=lambda each: _agrees(each.node, value), default=None)

    def last_binding(self, name: str) -> Statement | None:
        found = (s for s in reversed(self.statements) if s.defines(name) or s.assigns(name))
        return next(found, None)

    def imports_of(self, name: str) -> Iterator[tuple[str, str]]:
        """Each module and attribute that `from … import` may have bound to `name`, latest first."""
        for each in reversed(self.statements):
            if isinstance(node := each.node, ast.ImportFrom):
                for alias in node.names:
                    if (alias.asname or alias.name) in (name, "*"):
                        module = "." * node.level + (node.module or "")
                        yield module, name if alias.name == "*" else alias.name

    def attributes_set(self, name: str, definition: Statement) -> set[str]:
        """The attributes that later statements set, as in `Mine.batch = 50`."""
        found: set[str] = set()
        for each in reversed(self.statements):
            if each.defines(name) and each.text == definition.text:
                break
            if isinstance(each.node, ast.Assign | ast.AugAssign | ast.AnnAssign):
                for node in ast.walk(each.node):
                    match node:
                        case ast.Attribute(ast.Name(id=owner), attr, ast.Store()) if owner == name:
                            found.add(attr)
                        case ast.Subscript(ast.Attribute(ast.Name(id=owner), attr), _, ast.Store()):
                            found |= {attr} if owner == name else set()
        return found


def functions_of(value: object) -> Iterator[FunctionType]:
    """A function, or the methods of a class, without their decorators."""
    for each in vars(value).values() if isinstance(value, type) else [value]:
        inner = each.fget if isinstance(each, property) else each
        if callable(inner) and isinstance(inner := inspect.unwrap(inner), FunctionType):
            yield inner


def _agrees(node: ast.stmt, value: object) -> bool:
    """Whether the literal attributes in a class's text are those of `value`."""
    for each in node.body if isinstance(node, ast.ClassDef) else []:
        match each:
            case ast.Assign([ast.Name(id=name)], set_to) | ast.AnnAssign(
                ast.Name(id=name), _, ast.expr() as set_to
            ):
                with suppress(ValueError, TypeError):
                    if ast.literal_eval(set_to) != getattr(value, name, None):
                        return False
    return True


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _sources(namespace: dict[str, Any]) -> list[str]:
    if (shell := _shell()) and shell.user_global_ns is namespace:
        # IPython has turned their magics into calls, so these are plain Python.
        return list(shell.history_manager.input_hist_parsed)
    return [_read(namespace["__file__"])] if namespace.get("__file__") else []


def _read(file: str) -> str:
    """A file's text, or that of a cell, which a notebook keeps under a file's name."""
    linecache.checkcache(file)  # It may have been edited and loaded again.
    return "".join(linecache.getlines(file))


def _parse(source: str) -> Iterator[Statement]:
    source = source.replace("\r\n", "\n")
    if tree := parse_python(source):  # Else it is a cell that never ran.
        yield from _top_level(tree, source)


def _top_level(parent: ast.AST, source: str) -> Iterator[Statement]:
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="run_cell_magic"),
                    [ast.Constant(magic), _, ast.Constant(str(cell))],
                )
            ) if magic in _MAGICS_THAT_RUN_THEIR_CELL and _shell():
                yield from _parse(_shell().transform_cell(cell))
            case ast.stmt():
                yield Statement(node, source)
        if not isinstance(node, (*_DEFINITIONS, ast.expr)):
            yield from _top_level(node, source)
