"""The learner that an adversary is checked against."""

from collections.abc import Iterator

import numpy as np

from arena_clients import Hold, Learner

SCENES = 80


class Scripted(Learner):
    """Plays one of three histories, which on one seed differ and agree again many times.

    Where they are together they switch often, for longer than the memory. Where they are apart,
    variant 0 holds the first action, 1 is restless, and 2 holds the last. So they differ in the
    round just outside the window, in how often they have switched, and in their favourite action.
    """

    def __init__(self, variant: int, memory: int) -> None:
        self.variant, self.memory = variant, memory

    def start(self) -> None:
        self._own = self.rng.spawn(1)[0]
        if self.game.body:
            # Inside the unit ball, and so inside the box too.
            points = self.rng.uniform(-1, 1, (4, self.game.dimension))
            self._palette = points / np.sqrt(self.game.dimension)
        else:
            drawn = self.rng.permutation(self.game.arms)[:6]
            self._palette = np.unique([0, *drawn, self.game.arms - 1])
        self._moves = self._script()

    def act(self) -> Hold:
        index, rounds = next(self._moves)
        return Hold(self._palette[index], int(rounds))

    def _script(self) -> Iterator[tuple[int, int]]:
        scene = max(self.game.horizon // SCENES, 4)
        window = self.memory + 1
        # A common opening shows whether the same seed gives the same losses.
        yield from self._switching(self.rng, 8 * scene, scene)
        while True:
            apart = int(self.rng.integers(1, self.rng.choice([4, 4 * scene])))
            if self.variant == 1:
                yield from self._switching(self._own, apart, max(apart // 4, 1), least=1)
            else:
                yield (-1 if self.variant else 0), apart
            together = int(self.rng.integers(window, 4 * window))
            yield from self._switching(self.rng, together, window)

    def _switching(
        self, rng: np.random.Generator, rounds: int, longest: int, least: int = 0
    ) -> Iterator[tuple[int, int]]:
        """Moves that fill `rounds`, no two alike in a row, the first from `least` up."""
        count = len(self._palette)
        index = int(rng.integers(least, count))
        while rounds:
            hold = min(int(rng.integers(1, longest + 1)), rounds)
            yield index, hold
            index, rounds = (index + int(rng.integers(1, count))) % count, rounds - hold
