"""The point of the body with the least total, within a budget of steps.

An answer is accepted only when a plane below the true function proves that no point is better by
more than the gap. The budget depends on one lane's terms alone, and not on the machine's speed or
the number of lanes, so a replay runs out only if the match did.
"""

from contextlib import suppress

from arena_proto import limits
from arena_proto.errors import Foul
from arena_proto.rules import Space
from arena_server.referee.convex import ellipsoid, newton
from arena_server.referee.convex.objective import Objective, OutOfSteps, Solution
from arena_server.referee.convex.totals import Total
from arena_server.referee.resources import Resources

PROMISED_GAP = 1e-6
_WANTED_GAP = 1e-7
_NEWTON_MOST = 500


def budget(numbers: int) -> int:
    """The steps in which to minimise terms that hold so many `numbers`."""
    return limits.SOLVER_STEPS + limits.SOLVER_SPARE_NUMBERS // (numbers + 2**15)


def minimise(space: Space, total: Total, resources: Resources) -> Solution:
    """It raises a `Foul`, which is the adversary's, if the budget does not reach a proof."""
    objective, steps = Objective(total, resources), budget(total.numbers)
    searches = [
        newton.search(space, objective, _WANTED_GAP),
        # Each piece has a barrier. Hundreds of them press the point so hard against the ball's
        # wall that it can only creep, unless the wall pushes back as hard.
        newton.search(space, objective, _WANTED_GAP, wall=max(total.barriers, 10)),
        ellipsoid.search(space, objective.tangent, _WANTED_GAP),
    ]
    with resources.solving():
        for search in searches:
            share = min((steps - objective.steps) // 2, _NEWTON_MOST)
            objective.allowed = steps if search is searches[-1] else objective.steps + share
            found = None
            with suppress(OutOfSteps):
                for better in search:
                    found = better
            if found and found.gap <= PROMISED_GAP:
                return found
    raise Foul(
        "too_large",
        f"gave functions whose best point was not found within the solver's budget of {steps:,} "
        "steps; use fewer pieces that are nearly the same, or fewer terms",
    )
