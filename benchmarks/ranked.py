"""Sandboxed matches beside the same on release 0.1.0: python benchmarks/ranked.py [NAME ...]

It needs bubblewrap, a C compiler, and the release's environment, which `make bench` installs.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from timing import ARENA, Comparison, compare, run

ROOT = Path(__file__).parents[1]
RELEASE = (str(ROOT / ".venv/release/bin/arena"),)
REPLICATES = 16
TOURNAMENT = """
seed = "5f1c0a7d9e3b48c2a6d4f0817b2e9c35"
replicates = {replicates}
learners = ['{learner}']
adversaries = ['{adversary}']
game = {{ arms = 4, horizon = 10_000, span = 2, memory = 1 }}
"""
IN_PYTHON, IN_C = "exp3.py", 'stdio("./exp3")'
BUILT_IN, SUBMITTED = "bernoulli(delay=lag(1))", "toll.py"


def tournament(arena: tuple[str, ...], learner: str, adversary: str) -> tuple[float, list[float]]:
    """The seconds that the whole command takes, and each replicate's regret."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for bot in (IN_PYTHON, SUBMITTED):
            shutil.copy(ROOT / "examples" / bot, folder)
        run("cc", "-O2", "-o", folder / "exp3", ROOT / "examples/exp3.c", "-lm")
        file, store = folder / "tournament.toml", folder / "store"
        file.write_text(
            TOURNAMENT.format(replicates=REPLICATES, learner=learner, adversary=adversary)
        )
        cost = run(*arena, "tournament", file, "--store", store, "--sandbox", "bubblewrap")
        with closing(sqlite3.connect(store / "arena.sqlite")) as db:
            [(faults,)] = db.execute("SELECT count(faults) FROM matches")
            rows = db.execute("SELECT policy_regret FROM matches ORDER BY replicate").fetchall()
    if faults or len(rows) != REPLICATES:
        sys.exit(f"{learner} against {adversary}: {len(rows)} matches, and {faults} faults")
    return cost.seconds, [regret for (regret,) in rows]


def speed_up(learner: str, adversary: str) -> tuple[float, float]:
    before, released = tournament(RELEASE, IN_PYTHON, adversary)
    now, regrets = tournament(ARENA, learner, adversary)
    if learner == IN_PYTHON and regrets != released:
        sys.exit(f"the scores against {adversary} differ from the release's")
    return before, now


COMPARISONS = [
    Comparison(name, title, target, partial(speed_up, learner, adversary))
    for name, title, target, learner, adversary in [
        ("python", "`examples/exp3.py` against a built-in", "≥ 3", IN_PYTHON, BUILT_IN),
        ("c", "`examples/exp3.c`, which 0.1.0 plays in Python", "≥ 8", IN_C, BUILT_IN),
        ("both", "`examples/exp3.py` against `examples/toll.py`", "≥ 3", IN_PYTHON, SUBMITTED),
    ]
]

if __name__ == "__main__":
    compare(COMPARISONS)
