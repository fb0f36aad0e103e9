"""Read a table of losses as spreadsheets, pandas, R, MATLAB and numpy save it.

`formats` opens the file. In a text, `sheet` splits it into cells, `header` finds where the data
starts and `text_body` converts it. `columns` then tells arms from labels. A misread table would
give plausible scores for the wrong game, so each step stops, and names the option that settles it,
where a file can be read in two ways. What was read is always said, with any `doubts`.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arena_adversaries.table_file import doubts
from arena_adversaries.table_file.body import TableBody
from arena_adversaries.table_file.columns import Values, arms_among, numeric_columns, position_of
from arena_adversaries.table_file.formats import open_table
from arena_adversaries.table_file.limits import MAX_BYTES, too_wide
from arena_adversaries.table_file.missing import holds
from arena_adversaries.table_file.options import Options
from arena_adversaries.table_file.words import counted, listed
from arena_proto.arrays import Bools
from arena_proto.errors import InputError
from arena_proto.limits import MAX_ARMS

__all__ = ["MAX_BYTES", "LossTable", "Options", "read_table"]

_FEWER_ARMS = "pass columns=[the arms] to leave out those with gaps"


@dataclass(frozen=True)
class LossTable:
    losses: Values  # [rounds, arms], within [0, 1]
    arm_names: tuple[str, ...]  # none if the file has no header
    notes: tuple[str, ...]  # what was read, and then any warnings


def read_table(path: Path, options: Options) -> LossTable:
    """Raises an `InputError` if the file is bad, or can be read in two ways."""
    # Differences of the largest doubles overflow, and the range checks refuse those.
    with np.errstate(all="ignore"):
        body = open_table(path, options)
        log = doubts.about_a_log(body.outline) if options.columns is None else None
        try:
            return _read(body, options, log)
        except InputError as error:
            if log:
                raise InputError(f"{error}. Its {log}") from None
            raise


def _read(body: TableBody, options: Options, log: str | None) -> LossTable:
    arms, values = _arms(body, options)
    complete = ~np.isnan(values.max(axis=1))
    if not complete.any():
        raise InputError(f"{body.name} has a missing value in every round; {_FEWER_ARMS}")
    if not options.rescale:
        _check_range(body, arms, values, complete)
    values = values if complete.all() else values[complete]
    losses = _rescaled(body, values) if options.rescale else values
    losses = 1 - losses if options.rewards else losses

    others = sorted(set(range(body.outline.width)) - set(arms))
    if options.missing is not None:
        dropped = len(complete) - len(values)
        body.left_out.append(f"{counted(dropped, 'round')} with a missing value")
    if options.rows == len(complete):
        body.left_out.append(f"any rows after the first {options.rows:,}")
    summary = _summary(body, options, arms, others, values)
    dates = doubts.about_dates(body, others, reverse=options.reverse)
    warnings = filter(None, [log, dates, doubts.about_codes(values)])
    return LossTable(
        losses[::-1].copy() if options.reverse else losses,
        tuple(map(body.outline.name, arms)) if body.outline.names else (),
        (f"{body.name}: {summary}", *(f"{body.name}: warning: {each}" for each in warnings)),
    )


def _arms(body: TableBody, options: Options) -> tuple[list[int], Values]:
    """The columns that are arms, and their values, with NaN for each that is missing."""
    if options.columns is None:
        kept = numeric_columns(body.outline, options.index)
    else:
        kept = [position_of(body.name, body.outline, column) for column in options.columns]
    _require_arms(body, len(kept), "rows are rounds and columns are arms")
    if len(kept) > MAX_ARMS:
        # Some may be an index. The first rows tell, and the rest would take long to read.
        count = len(_without_indexes(body, options, kept, len(body.outline.sample))[0])
        if count > MAX_ARMS:
            raise too_wide(body.name, count)
    return _without_indexes(body, options, kept, options.rows)


def _without_indexes(
    body: TableBody, options: Options, kept: list[int], rounds: int | None
) -> tuple[list[int], Values]:
    values = body.read(kept, rounds)
    if options.missing is not None:
        values[holds(values, options.missing_numbers)] = np.nan
        if (empty := np.isnan(values).all(axis=0)).any():
            column = body.outline.describe(kept[int(empty.argmax())])
            raise InputError(f"{body.name}, {column}: every value is missing; {_FEWER_ARMS}")
    if options.columns is not None or options.index is False:
        return kept, values
    arms = arms_among(body.name, body.outline, kept, values, rescale=options.rescale)
    _require_arms(body, len(arms), "pass index=False if no column is an index")
    return [kept[arm] for arm in arms], values.take(arms, axis=1)


def _require_arms(body: TableBody, count: int, way_out: str) -> None:
    if count < 2:
        raise InputError(f"{body.name} needs 2 or more arms but has {count}; {way_out}")


def _check_range(body: TableBody, arms: list[int], values: Values, complete: Bools) -> None:
    outside = ((values < 0) | (values > 1)) & complete[:, None]
    if outside.any():
        round_, arm = divmod(int(outside.argmax()), len(arms))
        place, cell = body.find(round_, arms[arm])
        way_out = "pass rescale=True to map the table onto it"
        if code := doubts.about_codes(values[complete]):
            way_out += f". Also, {code}"
        raise InputError(f"{place}: {cell} is outside [0, 1]; {way_out}")


def _rescaled(body: TableBody, values: Values) -> Values:
    low, high = float(values.min()), float(values.max())
    if not 0 < high - low < np.inf:
        raise InputError(f"{body.name} cannot be rescaled: its values run from {low} to {high}")
    return (values - low) / (high - low)


def _summary(
    body: TableBody, options: Options, arms: list[int], others: list[int], values: Values
) -> str:
    def named(columns: list[int]) -> str:
        names = listed([body.outline.name(column) or column for column in columns])
        return f"column{'s' * (len(columns) > 1)} {names}"

    left_out = [named(others)] * bool(others) + list(dict.fromkeys(body.left_out))
    return (
        f"read {counted(len(values), 'round')}{', last row first,' * options.reverse} "
        f"of {len(arms):,} arms ({named(arms)}), "
        f"with {'rewards' if options.rewards else 'losses'} "
        f"from {values.min():g} to {values.max():g}{' rescaled to [0, 1]' * options.rescale}; "
        f"left out {'; '.join(left_out) or 'nothing'}"
    )
