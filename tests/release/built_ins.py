"""A few short matches of each built-in, on a fixed seed.

A CPU can change the last bit of `np.exp`. Over so few choices that changes no draw of an arm, and
moves a point by far less than the tolerance, while one other draw changes the loss by far more.
"""

from typing import Any

import numpy as np

import arena_server

Case = dict[str, Any]

_ARMS = {"horizon": 600, "arms": 3, "span": 3}
_CONVEX = {"horizon": 60, "span": 3}

# Its losses are no round numbers, so that no two courses of play pay the same.
_DRIFTING = "switching(gap=0.3, delay=spread)"
_LEARNERS = [
    *("fixed(arm=1)", "uniform", "exp3", "exp3(anytime=True)", "exp3p", "exp3ix", "tsallis"),
    *('tsallis(estimator="iw")', "ucb1", "minibatch(exp3)", "clw(span=3)", "ars_exp3", "ars_ucb"),
    "river",
]
_SLOW_LEARNERS = ["odaaf(mean=1)", "steady"]  # They choose only a few dozen times in all.
_CONVEX_LEARNERS = ["fixed(point=[0.1, 0.2])", "uniform", "fkm", "saha_tewari", "kernel"]
_ADVERSARIES = [
    *("parity", "multiscale", "multiscale(decoy=True)", "bernoulli", "switching", "feint", "toll"),
    *("grudge", "fatigue", "repeated_game", 'repeated_game(opponent="tit_for_two_tats")'),
    *('repeated_game(opponent="spoiler")', "sleeper", "toll(level=1)"),
]
_CONVEX_ADVERSARIES = ["quadratic", "cone", "movement"]
_DELAYS = [
    *("lag", 'lag("max")', "spread", "geometric", "random_lag", 'random_lag("poisson", mean=1)'),
    *('random_lag("geometric", mean=1)', "bait"),
]

CASES: list[Case] = [
    *({"learner": each, "adversary": _DRIFTING, **_ARMS} for each in _LEARNERS),
    *({"learner": each, "adversary": _DRIFTING, "horizon": 50_000} for each in _SLOW_LEARNERS),
    *({"learner": each, "adversary": "quadratic", **_CONVEX} for each in _CONVEX_LEARNERS),
    {"learner": "minibatch(fkm)", "adversary": "quadratic", "body": "box", **_CONVEX},
    *(
        {"learner": "minibatch(exp3, batch=3)", "adversary": a, "horizon": 200}
        for a in _ADVERSARIES
    ),
    {"learner": "exp3", "adversary": 'table("prices.csv", rewards=True, rescale=True)'},
    *({"learner": "minibatch(fkm)", "adversary": each, **_CONVEX} for each in _CONVEX_ADVERSARIES),
    *(
        {"learner": "minibatch(exp3, batch=20)", "adversary": f"bernoulli(delay={each})", **_ARMS}
        for each in _DELAYS
    ),
]


def figures(case: Case) -> dict[str, list[float]]:
    """What comes of `case`, whose paths are relative to the current folder."""
    series = arena_server.play(**case, seed="released", replicates=3, in_process=True, workers=1)
    assert not any(match.faults for match in series.matches), series.matches
    named = "loss", "policy_regret", "pseudo_regret", "switches"
    observed = series.matches[0].opening.observed
    return {
        **{name: [getattr(match, name) for match in series.matches] for name in named},
        # It changes if any part of a loss arrives in another round.
        "arrivals": [float(np.dot(observed, np.sqrt(np.arange(1, len(observed) + 1))))],
    }
