"""A table that is passed from Python. It is held as a .npy file, which a store can keep."""

import hashlib
import io
import sys
from collections import Counter
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from arena_proto.errors import InputError
from arena_proto.frames import INDEX_FIELD, joined_levels
from arena_proto.spec import Spec, Value, parse


@runtime_checkable
class Array(Protocol):
    """A numpy array or a pandas DataFrame."""

    def __array__(self) -> NDArray[Any]: ...


class ArrayTable:
    """The `spec` of a table, and the `content` of the file that it names, kept in memory."""

    def __init__(self, spec: Spec, content: bytes) -> None:
        self.spec, self.content = spec, content

    def __repr__(self) -> str:
        return str(self.spec)


def table(data: Array, **options: Any) -> ArrayTable:
    """An adversary that plays `data`, an array or a DataFrame with a row for each round.

    The `options` are those of `table` in a spec. `delay` is a spec, such as "lag(3)".
    """
    pandas = sys.modules.get("pandas")  # Whoever has a DataFrame has imported it.
    if isinstance(data, np.ndarray):
        kind, array = "array", _matrix(data)
    elif pandas and isinstance(data, pandas.DataFrame):
        kind, array = "DataFrame", _records(data)
    else:
        raise InputError(
            f"table takes a numpy array or a pandas DataFrame, not {type(data)}; "
            """a file goes in a spec, such as 'table("x.csv")'"""
        )
    file = io.BytesIO()
    # This version holds names in any script, and any number of them.
    np.lib.format.write_array(file, array, version=(3, 0), allow_pickle=False)
    content = file.getvalue()
    name = f"{kind}-{hashlib.sha256(content).hexdigest()[:6]}"
    values = {option: _value(option, value) for option, value in options.items()}
    return ArrayTable(parse(str(Spec("table", (name,), values))), content)


def _value(option: str, value: Any) -> Value:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return [_value(option, item) for item in value]
    if option == "delay" and isinstance(value, str):
        return parse(value)
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)  # A spec has no such numbers.
    if not isinstance(value, bool | int | float | str | None):
        raise InputError(f"{option} must be a number, a string or a list, not {value!r}")
    return value


def _matrix(array: NDArray[Any]) -> NDArray[Any]:
    if not (array.dtype.hasobject or np.ma.is_masked(array)):
        return np.array(array, order="C")
    try:
        return np.ma.filled(np.ma.asarray(array, np.float64, order="C"), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the array holds more than numbers ({error}); pass a DataFrame") from None


def _records(frame: Any) -> NDArray[Any]:
    from pandas import RangeIndex

    levels = [frame.columns.get_level_values(level) for level in range(frame.columns.nlevels)]
    titles = joined_levels([list(map(str, level)) for level in levels])
    names = [title or f"Unnamed: {position}" for position, title in enumerate(titles)]
    columns = [_cells(column) for _, column in frame.items()]
    if not frame.index.equals(RangeIndex(len(frame))):
        names.append(INDEX_FIELD)
        columns.append(_cells(frame.index.get_level_values(0).to_series()))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'the DataFrame has several columns "{repeated[0]}"; rename them')
    records = np.empty(len(frame), [(n, c.dtype) for n, c in zip(names, columns, strict=True)])
    for name, column in zip(names, columns, strict=True):
        records[name] = column
    return records


def _cells(column: Any) -> NDArray[Any]:
    """A column as numbers, dates or text, none of which needs a pickle."""
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind == "M":
        return np.asarray(column.to_numpy("datetime64[us]"))
    return np.asarray(column.astype("string").fillna("").to_numpy(str))
