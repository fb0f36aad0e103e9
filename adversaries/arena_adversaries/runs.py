"""Unbroken runs of one action, which several losses and delays react to."""

import numpy as np

from arena_proto.arrays import Actions, Ints


class RunStarts:
    """Where each lane's current run began."""

    def __init__(self, lanes: int) -> None:
        self._last: Actions | None = None
        self._since: Ints = np.zeros(lanes, np.int64)

    def follow(self, t: int, actions: Actions) -> Ints:
        """Note that `actions` are played from round `t` on, and give their runs' first rounds."""
        if self._last is not None:
            changed = self._last != actions
            self._since[changed if changed.ndim == 1 else changed.any(axis=1)] = t
        self._last = actions
        return self._since
