"""Numbers that stand in for a missing value, such as -99.99."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from arena_adversaries.table_file.columns import Values

_USUAL_CODES = [
    float(f"{sign}{'9' * digits}{fraction}")
    for sign in "-+"
    for digits in range(2, 8)
    for fraction in ("", ".9", ".99", ".999")
]


def holds(values: Values, codes: Iterable[float]) -> NDArray[np.bool_]:
    """Where `values` are among `codes`, also as they come back from single precision."""
    codes = list(codes)
    singles = [float(single) for code in codes if float(str(single := np.float32(code))) == code]
    return np.isin(values, codes + singles)


def suspect_codes(values: Values) -> list[float]:
    """Numbers such as 999 or -99.99 that lie well beyond all the other `values`."""
    large = np.unique(values[np.abs(values) >= 99])
    codes = [code for code in _USUAL_CODES if holds(large, [code]).any()] if len(large) else []
    if not codes:
        return []
    others = values[~holds(values, codes)]
    return [code for code in codes if not (others / code > 0.9).any()]
