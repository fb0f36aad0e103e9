"""The global names that a piece of source text reads."""

import __future__

import dis
import inspect
import warnings
from dataclasses import dataclass, field
from types import CodeType

_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


@dataclass
class Names:
    """`at_once` are read when the text is run, and the rest of `read` when its functions are.

    `assigned` are set under a `global` statement.
    """

    read: set[str] = field(default_factory=set)
    at_once: set[str] = field(default_factory=set)
    assigned: set[str] = field(default_factory=set)


def names_in(text: str, lazy_annotations: bool) -> Names:
    """By its bytecode, so that Python's own rules of scope decide what is global."""
    flags = __future__.annotations.compiler_flag if lazy_annotations else 0
    with warnings.catch_warnings(action="ignore"):
        code = compile(text, "<class>", "exec", flags, dont_inherit=True)
    names = Names()
    _gather(code, names, at_once=True)
    return names


def _gather(code: CodeType, names: Names, at_once: bool) -> None:
    own = {"__name__", "__annotations__"}
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            own.add(step.argval)
        elif step.opname == "STORE_GLOBAL":
            names.assigned.add(step.argval)
        elif step.opname in _LOADS and step.argval not in own:
            names.read.add(step.argval)
            if at_once:
                names.at_once.add(step.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            is_function = inner.co_flags & inspect.CO_OPTIMIZED
            runs_now = inner.co_name in _COMPREHENSIONS or inner.co_name.startswith("<generic")
            _gather(inner, names, at_once and (runs_now or not is_function))
