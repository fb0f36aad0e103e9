"""Validating the tables of a TOML file, with errors that name the key and say how to mend it."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from arena_proto.errors import InputError, suggest

MAX_PAIRINGS = 1_000_000
MAX_DEPTH = 32
MAX_DIGITS = 4_300  # Python prints no longer number.
TOO_DEEP = f"lists and tables nest at most {MAX_DEPTH} deep"
TOO_LONG = f"a number has at most {MAX_DIGITS:,} digits"

_TOO_LARGE = 10**MAX_DIGITS


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def read(cls, values: Mapping[str, Any], source: str) -> Self:
        """The section that holds `values`, which came from `source`."""
        _check_limits(values, source)
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{source}: {_describe(error.errors()[0])}") from None

    @classmethod
    def keys_allowed(cls) -> list[str]:
        """The keys as a file spells them, which for `pass` is no name in Python."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.keys_allowed():
                raise ValueError(f'unknown key "{key}"; {cls._way_out(key)}')
        return values

    @classmethod
    def _way_out(cls, key: str) -> str:
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Section) and key in field.default.keys_allowed():
                return f"it belongs under [{name}]"
        for outer in Section.__subclasses__():
            inside = any(isinstance(field.default, cls) for field in outer.model_fields.values())
            if inside and key in outer.keys_allowed():
                return "it belongs at the top of the file, above every [section]"
            if inside and (way_out := outer._way_out(key)).startswith("it belongs"):
                return way_out
        return suggest(key, cls.keys_allowed())


def as_list(value: object) -> object:
    if isinstance(value, range) and value[MAX_PAIRINGS:]:
        raise ValueError(f"{value} is past the limit of {MAX_PAIRINGS:,} pairings")
    # From Python, a sweep is often an array. One with rows and columns is a table.
    if hasattr(value, "tolist") and getattr(value, "ndim", 1) < 2:
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]


def as_entry(value: object) -> object:
    return value if isinstance(value, Mapping) else {"spec": value}


def _check_limits(value: object, source: str, depth: int = 0) -> None:
    """Refuse a `value` that is too long or too deep for an error message to quote."""
    if isinstance(value, int) and abs(value) >= _TOO_LARGE:
        raise InputError(f"{source}: {TOO_LONG}")
    if isinstance(value, Mapping | list | tuple):
        if depth == MAX_DEPTH:
            raise InputError(f"{source}: {TOO_DEEP}")
        for inner in value.values() if isinstance(value, Mapping) else value:
            _check_limits(inner, source, depth + 1)


def _describe(error: Mapping[str, Any]) -> str:
    # Pydantic's path also names the member of a union that it tried.
    keys = [part for part in error["loc"] if isinstance(part, str) and part not in ("int", "str")]
    where = ".".join(key for key in keys if re.fullmatch(r"\w+", key))
    if error["type"] == "missing":
        return f"{where} is missing"
    if error["type"] == "too_short":
        return f"{where} is empty"
    if error["type"] == "value_error":
        return f"{f'in {where}, ' if where else ''}{error['ctx']['error']}"
    if error["type"] == "model_type":
        return f"{where} should be a [section], not {error['input']!r}"
    return f"{where}{error['msg'].removeprefix('Input')}, not {error['input']!r}"
