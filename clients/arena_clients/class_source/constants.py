"""Plain data, written as an expression that gives the same value in any version of Python."""

import dataclasses
import enum
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

MOST_ITEMS = 10_000
_CHARACTERS_TO_AN_ITEM = 10


class NotPlain(Exception):
    """Its argument is the object that cannot be written."""


class TooLarge(Exception):
    pass


class Constant:
    """`refer` gives the name to write for a function or a class, or raises `NotPlain`."""

    def __init__(self, refer: Callable[[Any], str]) -> None:
        self._refer, self._room = refer, MOST_ITEMS

    def write(self, value: Any) -> str:
        kind = type(value)
        self._spend(len(value) // _CHARACTERS_TO_AN_ITEM if kind in (str, bytes) else 0)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if kind is complex:
            return f"complex({self.write(value.real)}, {self.write(value.imag)})"
        if value is None or kind in (bool, int, float, str, bytes, range):
            return repr(value)
        if kind is list:
            return f"[{', '.join(self._each(value))}]"
        if kind is tuple:
            return f"({', '.join(self._each(value))}{',' * (len(value) == 1)})"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(self._each(value)))}])"
        if kind is dict:
            pairs = zip(self._each(value), map(self.write, value.values()), strict=True)
            return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufcU":
            return self._array(value)
        if isinstance(value, enum.Enum):
            return f"{self._refer(kind)}({self.write(value.value)})"
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return f"{self._refer(kind)}({', '.join(self._each(value))})"
        if _is_only_fields(value):
            names = [field.name for field in dataclasses.fields(value)]
            fields = (f"{name}={self.write(getattr(value, name))}" for name in names)
            return f"{self._refer(kind)}({', '.join(fields)})"
        return self._refer(value)

    def _each(self, items: Any) -> Iterable[str]:
        self._spend(len(items))
        return [self.write(item) for item in items]

    def _array(self, value: Any) -> str:
        if value.size > self._room:
            raise TooLarge
        flat = self.write(value.ravel().tolist())
        array = f'{self._refer(np.array)}({flat}, dtype="{value.dtype}")'
        if isinstance(value, np.generic):
            return f"{array}[0]"
        return array if value.ndim == 1 else f"{array}.reshape({value.shape})"

    def _spend(self, items: int) -> None:
        self._room -= items
        if self._room < 0:
            raise TooLarge


def _is_only_fields(value: object) -> bool:
    """Whether it is a dataclass's instance that its fields would make again."""
    if isinstance(value, type) or not dataclasses.is_dataclass(value):
        return False
    fields = dataclasses.fields(value)
    # A __post_init__ would change the fields a second time, unless they are frozen.
    changes = hasattr(value, "__post_init__") and not value.__dataclass_params__.frozen  # type: ignore[union-attr]
    extra = getattr(value, "__dict__", {}).keys() - {field.name for field in fields}
    return all(field.init for field in fields) and not changes and not extra
