"""How the user asks for a table to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from arena_adversaries.table_file.cells import number
from arena_clients.parameters import flag, whole
from arena_proto.errors import InputError

Missing: TypeAlias = float | str | Sequence[float | str] | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/tables.md defines each. `columns`, `header`, `index` and `decimal` are found if None."""

    rewards: bool = False
    rescale: bool = False
    columns: Sequence[str | int] | None = None
    header: bool | None = None
    index: bool | None = None
    decimal: str | None = None
    reverse: bool = False
    missing: Missing = None
    rows: int | None = None
    sheet: str | None = None
    variable: str | None = None

    def __post_init__(self) -> None:
        # Options come from a spec, where header=0 or header="no" would pass for its opposite.
        for name in ("rewards", "rescale", "reverse"):
            flag(name, getattr(self, name))
        for name in ("header", "index"):
            if getattr(self, name) is not None:
                flag(name, getattr(self, name))
        for name in ("sheet", "variable"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be a name in quotes, not {value!r}")
        if self.rows is not None:
            object.__setattr__(self, "rows", whole("rows", self.rows, least=1))
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", not {self.decimal!r}')
        if any(type(mark) not in (int, float, str) for mark in self._marks):
            raise InputError(
                "missing must be a number, a text in quotes or a list of those, "
                f"not {self.missing!r}"
            )
        if self.columns is not None and (
            isinstance(self.columns, str)
            or not isinstance(self.columns, Sequence)
            or len(self.columns) < 2
            or any(type(column) not in (str, int) for column in self.columns)
        ):
            raise InputError(
                f"columns must list 2 or more names or positions, not {self.columns!r}"
            )

    @property
    def missing_numbers(self) -> list[float]:
        values = (number(str(mark), ".") for mark in self._marks)
        return [value for value in values if value is not None]

    @property
    def missing_texts(self) -> frozenset[str]:
        """In lower case."""
        return frozenset(mark.strip().lower() for mark in self._marks if isinstance(mark, str))

    @property
    def _marks(self) -> Sequence[object]:
        if self.missing is None:
            return []
        return self.missing if isinstance(self.missing, list | tuple) else [self.missing]
