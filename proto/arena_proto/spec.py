"""The spec language: call expressions of names and literals, parsed and never evaluated."""

import ast
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from arena_proto.errors import InputError
from arena_proto.limits import MAX_SPEC_DEPTH, MAX_SPEC_LENGTH

Value: TypeAlias = "Spec | bool | int | float | str | list[Value] | None"

_LARGEST = sys.float_info.max
_BARE_PATH = re.compile(r".+\.py(:\w+)?", re.IGNORECASE)
_CLASS_SUFFIX = re.compile(r"(?P<path>.+\.py):(?P<name>\w+)", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[A-Za-z]+$")


class StrategyKind(Enum):
    """Where a strategy's code comes from. The values are the names of the calls in a spec."""

    INSTALLED = ""  # A built-in, or a strategy of an installed package.
    FILE = "file"  # A Python file or folder.
    CLASS = "pickled"  # A class that was passed from Python.
    PROGRAM = "program"  # A command that speaks the protocol itself.
    STDIO = "stdio"  # A command that reads and writes lines.

    @property
    def is_command(self) -> bool:
        """Whether its arguments are the words of a command, in any language."""
        return self in (StrategyKind.PROGRAM, StrategyKind.STDIO)

    def spec(self, *args: Value, **kwargs: Value) -> "Spec":
        return Spec(self.value, args, kwargs)


_KINDS = {kind.value: kind for kind in StrategyKind}


@dataclass(frozen=True)
class Spec:
    """A name with its arguments, such as `minibatch(exp3, batch=50)`. `str` gives its text."""

    name: str
    args: tuple[Value, ...] = ()
    kwargs: dict[str, Value] = field(default_factory=dict)

    def __str__(self) -> str:
        arguments = [render(value) for value in self.args]
        arguments += [f"{name}={render(value)}" for name, value in self.kwargs.items()]
        return f"{self.name}({', '.join(arguments)})" if arguments else self.name

    @property
    def kind(self) -> StrategyKind:
        """The kind of this call alone, whatever its arguments are."""
        return _KINDS.get(self.name, StrategyKind.INSTALLED)

    def walk(self) -> Iterator["Spec"]:
        """This spec and every spec inside it."""
        yield self
        yield from _within([*self.args, *self.kwargs.values()])

    def rewrite(self, change: Callable[["Spec"], "Spec"]) -> "Spec":
        """This spec with `change` applied to it and to every spec inside it, innermost first."""

        def inside(value: Value) -> Value:
            if isinstance(value, list):
                return [inside(item) for item in value]
            return value.rewrite(change) if isinstance(value, Spec) else value

        kwargs = {name: inside(value) for name, value in self.kwargs.items()}
        return change(Spec(self.name, tuple(map(inside, self.args)), kwargs))


def parse(text: str) -> Spec:
    """The spec that `text` spells. A bare path to a Python file stands for `file("…")`."""
    text = text.strip()
    if len(text) > MAX_SPEC_LENGTH:
        raise InputError(f"a spec has at most {MAX_SPEC_LENGTH:,} characters, not {len(text):,}")
    if _BARE_PATH.fullmatch(text):
        return StrategyKind.FILE.spec(text)
    # Doubled, every backslash stands for itself, as a Windows path needs.
    source = text.replace("\\", "\\\\")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
        spec = _convert(tree.body, source, depth=1)
    except SyntaxError as error:
        raise InputError(f"cannot read the spec `{text}`: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise InputError(f"a spec nests at most {MAX_SPEC_DEPTH} deep") from None
    except ValueError as error:
        raise InputError(f"cannot read the spec `{text}`: {error}") from None
    if not isinstance(spec, Spec):
        raise InputError(f"`{text}` names no strategy; write a name, such as exp3, or a .py file")
    return spec


def render(value: Value) -> str:
    """The text of `value` in a spec."""
    if isinstance(value, str):
        # With no escapes, a double quote needs single quotes around it. Adjacent strings join.
        pieces = re.findall(r'"|[^"]+', value) or [""]
        return " ".join("'\"'" if piece == '"' else f'"{piece}"' for piece in pieces)
    if isinstance(value, list):
        return f"[{', '.join(map(render, value))}]"
    return str(value)


def split_target(target: str) -> tuple[str, str | None]:
    """The path and the class that `file`'s argument names, as in `"mine.py:Class"`."""
    named = _CLASS_SUFFIX.fullmatch(target)
    return (named["path"], named["name"]) if named else (target, None)


def _within(values: list[Value]) -> Iterator[Spec]:
    for value in values:
        if isinstance(value, Spec):
            yield from value.walk()
        elif isinstance(value, list):
            yield from _within(value)


def _convert(node: ast.expr, source: str, depth: int) -> Value:
    if depth > MAX_SPEC_DEPTH and isinstance(node, ast.Name | ast.Call | ast.List | ast.Tuple):
        raise ValueError(f"a spec nests at most {MAX_SPEC_DEPTH} deep")
    match node:
        case ast.Name("true" | "false" as word):
            return word == "true"
        case ast.Name(name):
            return Spec(name)
        case ast.Call(ast.Name(name), args, keywords) if all(k.arg for k in keywords):
            kwargs = {str(k.arg): _convert(k.value, source, depth + 1) for k in keywords}
            if len(kwargs) < len(keywords):
                raise ValueError(f"{name} is given a parameter twice")
            return Spec(name, tuple(_convert(arg, source, depth + 1) for arg in args), kwargs)
        case ast.List(items) | ast.Tuple(items):
            return [_convert(item, source, depth + 1) for item in items]
        case ast.Constant(str() as text):
            # `ast.get_source_segment` would take seconds over a spec of many strings.
            line = source.encode().splitlines()[node.lineno - 1]
            raw = line.startswith((b"r", b"R"), node.col_offset)
            return text.replace("\\\\", "\\") if raw else text
        case ast.Constant(int() | float() | None as literal) if (literal or 0) <= _LARGEST:
            return literal
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if number <= _LARGEST:
            return -number
    written = ast.get_source_segment(source, node) or ""
    # A shell may have taken the quotes away.
    hint = '; a path goes in quotes, as in file("mine.py") or table("x.csv")'
    raise ValueError(
        f"`{written}` is not a name, a call, a number, a quoted string or a list"
        + (hint if _EXTENSION.search(written) else "")
    )
