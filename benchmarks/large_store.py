"""How long the standings and the report take with 100,000 matches in the store.

    python benchmarks/large_store.py [SHAPE ...]

The scores are random numbers, written through the store as a tournament writes them, with full
curves and openings. Each time is the median of three, and includes reading the store.
"""

import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from arena_proto.rules import Rules
from arena_server.model.pairings import Entry, Pairing
from arena_server.model.results import CHECKPOINTS, OPENING_ROUNDS, Opening, Result
from arena_server.report.write import write_report
from arena_server.standings import standings
from arena_server.store import Store

REPEATS = 3


@dataclass(frozen=True)
class Shape:
    learners: int
    adversaries: int
    replicates: int
    horizons: tuple[int, ...] = (10_000,)


SHAPES = {
    "study": Shape(5, 10, 400, (1_000, 3_000, 10_000, 30_000, 100_000)),
    "class": Shape(100, 50, 20),
    "contest": Shape(1_000, 10, 10),
}


def build(folder: Path, shape: Shape) -> int:
    """Fill a store, and return the number of its matches."""
    rng = np.random.default_rng(0)
    pairings = [
        Pairing(
            learner=_entry(f"learner_{i}"),
            adversary=_entry(f"adversary_{j}"),
            rules=Rules(arms=4, horizon=horizon, span=2, memory=1),
            key="benchmark",
            replicates=shape.replicates,
            point={"horizon": horizon} if len(shape.horizons) > 1 else {},
        )
        for horizon, i, j in itertools.product(
            shape.horizons, range(shape.learners), range(shape.adversaries)
        )
    ]
    store = Store(folder, create=True)
    store.set_pairings(pairings, [], {"name": "A large store"})
    for pairing in pairings:
        store.add(pairing, _results(pairing, rng))
    return len(pairings) * shape.replicates


def _entry(label: str) -> Entry:
    return Entry(label=label, spec=label, strategy=label)


def _results(pairing: Pairing, rng: np.random.Generator) -> list[Result]:
    step = rng.uniform(0.5, 1.5) * pairing.rules.horizon ** (2 / 3) / CHECKPOINTS
    curves = rng.normal(step, 3 * step, (pairing.replicates, CHECKPOINTS)).cumsum(axis=1)
    opening = Opening(
        tuple(rng.integers(4, size=OPENING_ROUNDS).tolist()),
        tuple(rng.random(OPENING_ROUNDS).tolist()),
        tuple(rng.random(OPENING_ROUNDS).tolist()),
    )
    return [
        Result(
            replicate=replicate,
            loss=pairing.rules.horizon / 2 + curve[-1],
            policy_regret=curve[-1],
            pseudo_regret=curve[-1],
            best_action=replicate % 4,
            switches=100,
            curve=curve,
            opening=opening if replicate == 0 else None,
        )
        for replicate, curve in enumerate(curves)
    ]


def timed(work: Callable[[], object]) -> str:
    runs = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = map(statistics.median, zip(*runs, strict=True))
    return f"{wall:.2f} s ({cpu:.2f} s of CPU)"


def measure(name: str) -> None:
    shape = SHAPES[name]
    with tempfile.TemporaryDirectory(prefix="arena-") as temporary:
        folder = Path(temporary)
        matches = build(folder, shape)
        print(f"{name}: {shape.learners:,} × {shape.adversaries} entries, {matches:,} matches")
        print("  standings", timed(lambda: standings(Store(folder).record(curves=False))))
        print("  report   ", timed(lambda: write_report(Store(folder).record(), folder)))


if __name__ == "__main__":
    names = sys.argv[1:] or list(SHAPES)
    if not set(names) <= set(SHAPES):
        sys.exit(f"the shapes are {', '.join(SHAPES)}")
    for name in names:
        measure(name)
