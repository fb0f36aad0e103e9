"""Comparing two matches of one bot on one seed, round by round."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena_proto.arrays import Bools, Ints
from arena_server.check.checked_bot import TracedMatch
from arena_server.referee.charges import switched

# An honest adversary may keep a running total of its window, which rounds differently.
TOLERANCE = 1e-9
_RUNS_SHOWN = 8


def learner_difference(one: TracedMatch, other: TracedMatch) -> str | None:
    """Where a learner that had seen the same sums first played differently, if it did."""
    if (t := _first(switched(one.trace.actions, other.trace.actions))) is None:
        return None
    played = [_action(match.trace.actions[t]) for match in (one, other)]
    return f"in round {t:,} it played {played[0]} in one match and {played[1]} in the other"


def adversary_difference(one: TracedMatch, other: TracedMatch) -> str | None:
    """Where an adversary that had seen the same actions first answered differently, if it did."""
    alike = slice(_first(switched(one.trace.actions, other.trace.actions)))
    for what, first, second in (
        ("the loss", one.trace.losses, other.trace.losses),
        ("the sum", one.trace.sums, other.trace.sums),
    ):
        if (t := _first(first[alike] != second[alike])) is not None:
            return f"{what} in round {t:,} was {first[t]} in one match and {second[t]} in the other"
    totals = [(m.result.loss or 0) - (m.result.policy_regret or 0) for m in (one, other)]
    if abs(totals[0] - totals[1]) > TOLERANCE * one.rules.horizon:
        return f"the best action's total was {totals[0]} in one match and {totals[1]} in the other"
    return None


def score_difference(whole: TracedMatch, cut: TracedMatch) -> str | None:
    """How a learner's lanes fared differently once the sums of its holds were cut, if they did."""
    scores = [[(r.loss, r.switches) for r in match.results] for match in (whole, cut)]
    if not (changed := sum(one != other for one, other in zip(*scores, strict=True))):
        return None
    return (
        f"it played differently in {changed} of {len(whole.results)} lanes when the sums of a "
        "hold came in several calls to observe"
    )


def same_window(one: TracedMatch, other: TracedMatch) -> Ints:
    """The unsettled rounds in which the two histories differ, but only outside the window."""
    actions, memory = one.trace.actions, one.rules.window
    rounds = np.arange(len(actions))
    parted = _latest(switched(actions, other.trace.actions))
    moved = _latest(np.append(False, switched(actions[:-1], actions[1:])))
    return rounds[(parted >= 0) & (parted < rounds - memory) & (moved > rounds - memory)]


def long_memory(one: TracedMatch, other: TracedMatch) -> tuple[str, str] | None:
    """The first loss that depended on an action outside the window, and the two histories."""
    rounds = same_window(one, other)
    found = _first(np.abs(one.trace.losses - other.trace.losses)[rounds] > TOLERANCE)
    if found is None:
        return None
    t = int(rounds[found])
    start = t - one.rules.window
    parted = _latest(switched(one.trace.actions, other.trace.actions))[t]
    histories = [
        f"{_runs(m.trace.actions[:start])} [{_runs(m.trace.actions[start : t + 1])}]"
        for m in (one, other)
    ]
    width = max(map(len, histories))
    evidence = [
        f"The histories to round {t:,}, with the window in brackets; 2×5 is five rounds of 2:",
        *(
            f"  {history:>{width}}  cost {match.trace.losses[t]:.10g}"
            for history, match in zip(histories, (one, other), strict=True)
        ),
    ]
    summary = f"round {t:,}'s loss differs between histories that last differ in round {parted:,}"
    return summary, "\n".join(evidence)


def _first(flags: Bools) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def _latest(flags: Bools) -> Ints:
    """For each round, the last one up to it that is flagged, or −1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def _runs(actions: NDArray[Any]) -> str:
    runs = [(action, len(list(run))) for action, run in itertools.groupby(actions.tolist())]
    words = [_action(a) + f"×{count}" * (count > 1) for a, count in runs[-_RUNS_SHOWN:]]
    return "… " * (len(runs) > _RUNS_SHOWN) + " ".join(words)


def _action(action: Any) -> str:
    return f"({', '.join(f'{x:.3g}' for x in action)})" if np.ndim(action) else str(action)
