from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np

from arena_adversaries.adversary import DataAdversary
from arena_adversaries.delay import Delay, LaneDelay
from arena_adversaries.table_file import Options, read_table
from arena_adversaries.table_file.options import Missing
from arena_proto.arrays import Rows
from arena_proto.needs import Needs, Range


class Table(DataAdversary):
    """Losses from a file whose rows are rounds and whose columns are arms.

    `rescale` maps the whole table onto [0, 1] by its least and greatest value, and `rewards` then
    takes 1 − value. A shorter horizon plays the first rows. `columns`, `header`, `index` and
    `decimal` settle what the file leaves ambiguous. `rows` reads only that many, `missing` leaves
    out the rounds that hold it, and `reverse` plays the last row first. `sheet` chooses in an
    Excel file, and `variable` in a MATLAB file.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        rewards: bool = False,
        rescale: bool = False,
        delay: Delay | LaneDelay | None = None,
        columns: Sequence[str | int] | None = None,
        header: bool | None = None,
        index: bool | None = None,
        decimal: str | None = None,
        reverse: bool = False,
        missing: Missing = None,
        rows: int | None = None,
        sheet: str | None = None,
        variable: str | None = None,
    ) -> None:
        self.delay = delay
        given = locals()  # Each of the options is a parameter, so that `arena list` shows it.
        options = Options(**{option.name: given[option.name] for option in fields(Options)})
        read = read_table(Path(path), options)
        self._table, self.notes, self.arm_names = read.losses, read.notes, read.arm_names

    def needs(self) -> Needs:
        rounds, arms = self._table.shape
        return Needs(
            kind="arms", arms=Range.exactly(arms), horizon=Range(most=rounds, usual=rounds)
        )

    def baseline(self, rounds: range) -> Rows:
        rows = self._table[rounds.start : rounds.stop]
        return np.broadcast_to(rows, (len(self.rngs), *rows.shape))
