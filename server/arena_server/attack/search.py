"""Successive halving over horizons, with scipy's differential evolution at each of them.

A round costs the same whatever the adversary, so many are tried at a short horizon and few at the
full one. Each stage begins from the best of the stage before it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from arena_proto.arrays import Floats
from arena_proto.needs import Range
from arena_proto.rules import Rules
from arena_proto.spec import Spec
from arena_server.attack.space import Coordinates, adversary, with_gap_scaled
from arena_server.model.results import Result, checkpoints

Measure = Callable[[Sequence[Spec], Rules], list[list[Result]]]
"""Plays each adversary under the rules, all on the same seeds."""

_STEP = 4  # between the horizons of two stages
_SETUP_ROUNDS = 200  # what starting a match costs
_LEAST_POPULATION = 5  # scipy's


@dataclass(frozen=True)
class Stage:
    horizon: int
    candidates: int


def stages_for(rules: Rules, accepted: Range, budget: int) -> list[Stage]:
    """Up to four horizons that end in the full one, with equal shares of `budget` rounds."""
    memory = rules.memory if isinstance(rules.memory, int) else 0
    shortest = max(500, 50 * (rules.arms + rules.span + memory), accepted.least or 0)
    shorter = [rules.horizon // _STEP**power for power in (3, 2, 1)]
    horizons = [horizon for horizon in shorter if horizon >= shortest] + [rules.horizon]
    stages = []
    for remaining, horizon in reversed(list(enumerate(horizons, start=1))):
        stages.append(Stage(horizon, budget // remaining // (horizon + _SETUP_ROUNDS)))
        budget -= stages[-1].candidates * (horizon + _SETUP_ROUNDS)
    return [stage for stage in reversed(stages) if stage.candidates]


@dataclass(frozen=True)
class Candidate:
    """`regret` is the mean at the stage's horizon. `promise` extrapolates it to the full one."""

    point: Coordinates
    spec: Spec
    regret: float
    promise: float


def search(
    rules: Rules,
    stages: Sequence[Stage],
    legal: Callable[[Spec], bool],
    measure: Measure,
    rng: np.random.Generator,
) -> list[Candidate]:
    """The adversaries of the last stage, most hurtful first."""
    # Enough to fill the first stage though some are illegal under the rules, and some the same.
    sample = qmc.Halton(len(Coordinates._fields), seed=rng).random(20 * stages[0].candidates + 100)
    fresh = [Coordinates(*row) for row in sample.tolist()]
    ranked: list[Candidate] = []
    for stage in stages:
        candidates = _StageResults(rules, stage, legal, measure)
        evolving = stage.candidates // 3 if stage.candidates >= 3 * _LEAST_POPULATION else 0
        candidates.run(chain(_promoted(ranked, rules), fresh), stage.candidates - evolving)
        if evolving and len(candidates.ranked()) >= _LEAST_POPULATION:
            _evolve(candidates, max(_LEAST_POPULATION, evolving // 4), rng)
        ranked = candidates.ranked()
    return ranked


class _StageResults:
    """One stage's measurements. No spec is played twice, and none past the stage's share."""

    def __init__(
        self, rules: Rules, stage: Stage, legal: Callable[[Spec], bool], measure: Measure
    ) -> None:
        self._rules, self._stage, self._legal, self._measure = rules, stage, legal, measure
        self._tried: dict[str, Candidate] = {}

    @property
    def left(self) -> int:
        return self._stage.candidates - len(self._tried)

    def run(self, points: Iterable[Coordinates], most: int) -> None:
        new: dict[str, tuple[Coordinates, Spec]] = {}
        for point in points:
            if len(new) == most:
                break
            spec = adversary(point, self._rules)
            if str(spec) not in self._tried and self._legal(spec):
                new.setdefault(str(spec), (point, spec))
        short = replace(self._rules, horizon=self._stage.horizon)
        measured = self._measure([spec for _, spec in new.values()], short)
        for (name, (point, spec)), results in zip(new.items(), measured, strict=True):
            curve = np.mean([result.curve for result in results], axis=0)
            self._tried[name] = Candidate(
                point, spec, curve[-1], _promise(curve, short, self._rules)
            )

    def promise(self, point: Coordinates) -> float:
        tried = self._tried.get(str(adversary(point, self._rules)))
        return tried.promise if tried else -float(self._rules.horizon)

    def ranked(self) -> list[Candidate]:
        return sorted(self._tried.values(), key=lambda tried: -tried.promise)


def _promise(curve: Floats, short: Rules, full: Rules) -> float:
    """A wide gap hurts most in a short match, but is soon learned. So regret is extrapolated by the
    power of time at which it grew in the second half, though never below the √T of any learner.
    """
    half = float(np.interp(short.horizon / 2, checkpoints(short.horizon), curve))
    end = float(curve[-1])
    power = math.log2(end / half) if min(end, half) > 0 else 1.0
    return end * math.pow(full.horizon / short.horizon, min(max(power, 0.5), 1.0))


def _promoted(ranked: Sequence[Candidate], rules: Rules) -> Iterator[Coordinates]:
    """The best by promise and the best by plain regret, in turn.

    A learner that is tuned to the horizon looks alike at every one, so its worst adversary stays
    its worst, but with the narrower gap that is as hard to learn in the longer match.
    """
    promising = _varied(ranked, lambda tried: tried.promise)
    for by_promise, by_regret in zip(promising, _varied(ranked, lambda t: t.regret), strict=True):
        yield by_promise
        yield with_gap_scaled(by_regret, rules, _STEP ** (-1 / 3))
        yield by_regret


def _varied(ranked: Sequence[Candidate], merit: Callable[[Candidate], float]) -> list[Coordinates]:
    """Best first, but each further one of a kind is marked down, to leave room for others."""
    seen = Counter[tuple[str, str]]()
    order = []
    for tried in sorted(ranked, key=merit, reverse=True):
        kind = tried.spec.name, getattr(tried.spec.kwargs.get("delay"), "name", "")
        order.append((merit(tried) * 0.9 ** seen[kind], tried.point))
        seen[kind] += 1
    return [point for _, point in sorted(order, reverse=True)]


def _evolve(candidates: _StageResults, size: int, rng: np.random.Generator) -> None:
    def cost(population: Floats) -> Floats:
        points = [Coordinates(*column) for column in population.T.tolist()]
        candidates.run(points, candidates.left)
        return -np.array([candidates.promise(point) for point in points])

    def spent(intermediate_result: Any) -> bool:
        return candidates.left == 0

    # The stubs know neither a vectorised cost nor a callback that stops the search.
    evolve: Any = differential_evolution
    evolve(
        cost,
        [(0, 1)] * len(Coordinates._fields),
        init=np.array([tried.point for tried in candidates.ranked()[:size]]),
        callback=spent,
        maxiter=50,
        tol=0,
        seed=rng,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
