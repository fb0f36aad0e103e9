"""The lemmas behind Theorem 3, checked on what `multiscale` charged and showed.

Nothing here looks inside the adversary: its walk and its states are read back from the rounds.
"""

import math
from collections.abc import Iterator

import numpy as np

from arena_proto.arrays import Bools, Floats
from arena_server.model.pairings import Series
from arena_server.reproduce.claim import Judgement, Measurement
from arena_server.reproduce.runs import Rounds, Run

DELTA = 0.05
"""The chance that Lemma 3 allows a walk of drifting past its limit."""


def check_walk(run: Run) -> Iterator[Measurement]:
    for played, rounds in run.replayed():
        gap, horizon = run.parameter(played.pairing.adversary, "gap"), rounds.losses.shape[1]
        walks = rounds.losses + gap * _on_best(played, rounds) - 3 / 4

        found, widest = width(walks), horizon.bit_length()
        yield Measurement(
            f"Lemma 2: the walk's width, at T = {horizon:,}",
            f"at most ⌊log₂ T⌋ + 1 = {widest}",
            f"{found:,}",
            Judgement.of(found <= widest),
        )

        sigma = 1 / (16 * math.sqrt(2) * math.log(horizon))
        limit = sigma * math.sqrt(2 * (math.log2(horizon) + 1) * math.log(horizon / DELTA))
        drifts = np.abs(walks).max(axis=1)
        within = np.count_nonzero(drifts <= limit)
        yield Measurement(
            f"Lemma 3: the walk's drift, at T = {horizon:,}",
            f"at most {limit:.3f} in {1 - DELTA:.0%} of matches",
            f"that in {within:,} of {len(drifts):,}; the largest is {drifts.max():.3f}",
            Judgement.of(within >= (1 - DELTA) * len(drifts)),
        )


def width(walks: Floats) -> int:
    """The most steps from parent to child that pass over one round, in `[replicates, rounds]`.

    The variance of W_t − W_s counts the steps between the two, so the parent of t is the earlier
    round that is nearest to it over the replicates.
    """
    walks = np.pad(walks, ((0, 0), (1, 0)))
    products = walks.T @ walks
    norms = products.diagonal()
    parents = [np.argmin(norms[:t] - 2 * products[t, :t]) for t in range(1, len(norms))]
    begun = np.bincount(parents, minlength=len(norms)).cumsum()
    return int((begun - np.arange(len(norms)))[1:].max())


def check_states(run: Run) -> Iterator[Measurement]:
    """Lemma 5 bounds the switches between the mask's states by the rounds on the best arm."""
    excesses = []
    for played, rounds in run.replayed():
        gap = run.parameter(played.pairing.adversary, "gap")
        on_best = _on_best(played, rounds)
        high = rounds.losses + gap * on_best
        is_low = rounds.sums < high - gap / 2
        switches = np.diff(is_low, axis=1, prepend=False).sum(axis=1)
        excesses.append(switches - 8 * gap * on_best.sum(axis=1) / (1 - 8 * gap))
    excess = np.concatenate(excesses)
    yield Measurement(
        "Lemma 5, corrected: the mask's switches of state",
        "at most 2 + 8εT_Z/(1 − 8ε) in every match",
        f"that in {np.count_nonzero(excess <= 2):,} of {len(excess):,}; "
        f"without the 2, in {np.count_nonzero(excess <= 0):,}",
        Judgement.of(excess.max() <= 2),
    )


def _on_best(played: Series, rounds: Rounds) -> Bools:
    on_best: Bools = rounds.actions == np.array([[r.best_action] for r in played.matches])
    return on_best
