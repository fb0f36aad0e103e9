"""Searching for the worst adversary, and then measuring it on seeds that the search never saw."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from arena_proto.errors import InputError
from arena_proto.needs import Settings
from arena_proto.rules import LEARNER, Rules
from arena_proto.spec import Spec, StrategyKind
from arena_server.attack.matches import legal, play_against
from arena_server.attack.search import search, stages_for
from arena_server.model.pairings import Series
from arena_server.model.refusals import check_counts
from arena_server.model.results import Result
from arena_server.processes.room import cores
from arena_server.referee.setup import new_key
from arena_server.scheduling.job import Job
from arena_server.scheduling.planner import Planner
from arena_server.scheduling.scheduler import Progress, Scheduler
from arena_server.scheduling.workers import Pool, ThisProcess
from arena_server.seating.drivers import choose_driver
from arena_server.standings import Cell, Interval
from arena_server.strategies import Recipe
from arena_server.strategies.entries import enter

BUDGET_HORIZONS, LEAST_DEFAULT_BUDGET = 12, 200_000
LEAST_BUDGET_HORIZONS = 5


@dataclass(frozen=True)
class Attack:
    """`series` is the winner's matches on fresh seeds, and `tried` counts the adversaries."""

    series: Series
    tried: int

    @property
    def adversary(self) -> str:
        return self.series.pairing.adversary.spec

    @property
    def regret(self) -> float:
        """The mean policy regret."""
        return float(np.mean([match.policy_regret or 0.0 for match in self.series.matches]))

    @property
    def interval(self) -> Interval | None:
        """The regret's 95% interval, unless there is only one replicate."""
        return Cell(self.series, self.regret).interval

    @property
    def scale(self) -> float:
        """K^(1/3) T^(2/3), with a convex game's dimension for K."""
        rules = self.series.rules
        return float(np.cbrt((rules.arms or rules.dimension) * float(rules.horizon) ** 2))

    def to_dict(self) -> dict[str, Any]:
        """What `arena attack --json` prints."""
        figures = {"policy_regret": self.regret, "interval": self.interval, "scale": self.scale}
        return {**figures, "tried": self.tried, **self.series.to_dict()}


def attack(
    learner: Recipe,
    *,
    budget: int | None = None,
    replicates: int = 32,
    seed: int | str | None = None,
    workers: int | None = None,
    move_seconds: float | None = None,
    in_process: bool = False,
    progress: Progress | None = None,
    **rules: Any,
) -> Attack:
    """Search for `budget` rounds under the `rules` that `play` takes, and measure the winner.

    A learner with code of its own plays in a process of its own, unless `in_process`. The search
    plays thousands of matches, so a built-in one plays in process unless it has `move_seconds`.
    """
    check_counts(replicates=replicates, workers=workers)
    entry, strategy = enter(LEARNER, learner, Path())
    needs_process = strategy.kind is not StrategyKind.INSTALLED or move_seconds is not None
    planner = Planner(choose_driver(in_process or not needs_process, move_seconds))
    planner.enter([(entry, strategy)])
    planner.greet()
    hello = planner.hellos[strategy.id]
    if hello.failure:
        raise InputError(hello.failure.reason)
    game = Settings(**rules).resolve(hello.needs, entry.label)
    stages = stages_for(game, hello.needs.horizon, _budget(budget, game.horizon))
    key = new_key() if seed is None else str(seed)

    def searched(horizon: int) -> int:
        """The replicates of one candidate. Without lanes, each is a process of its own."""
        return (8 if hello.lanes else 2) * (2 if horizon == game.horizon else 1)

    total = replicates * game.horizon + sum(
        stage.candidates * stage.horizon * searched(stage.horizon) for stage in stages
    )
    tried: set[str] = set()
    workers = workers or cores()
    with closing(ThisProcess() if workers == 1 else Pool(workers)) as pool:
        play = partial(play_against, planner, Scheduler[Job](pool, progress, total), entry)

        def measure(specs: Sequence[Spec], short: Rules) -> list[list[Result]]:
            tried.update(map(str, specs))
            played = play(specs, short, f"{key} at {short.horizon}", searched(short.horizon))
            return [list(series.matches) for series in played]

        rng = np.random.default_rng([0, *key.encode()])
        best, *_ = search(game, stages, lambda spec: legal(spec, game), measure, rng)
        [series] = play([best.spec], game, key, replicates)
    return Attack(series, len(tried))


def _budget(budget: int | None, horizon: int) -> int:
    if budget is None:
        return max(BUDGET_HORIZONS * horizon, LEAST_DEFAULT_BUDGET)
    least = LEAST_BUDGET_HORIZONS * max(horizon, 1000)
    if type(budget) is not int or not least <= budget <= 1000 * max(horizon, 1000):
        raise InputError(
            f"budget must be a whole number of rounds from {least:,} to "
            f"{1000 * max(horizon, 1000):,} at this horizon, not {budget!r}"
        )
    return budget
