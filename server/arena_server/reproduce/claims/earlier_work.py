"""Why the model is as it is: an adaptive delay defeats CLW, and unbounded memory defeats all."""

from collections.abc import Iterator

import numpy as np

from arena_server.report.figures import Chart
from arena_server.reproduce.claim import Claim, Judgement, Measurement, Runs
from arena_server.reproduce.growth import LONGEST, SHORTEST, Exponent, growth, plot
from arena_server.reproduce.runs import Run

SINCE = 100_000
"""Below this horizon, CLW and ARS-EXP3 at their published rates have hardly begun to learn."""

SUBLINEAR, LINEAR = Exponent(below=0.9, needs=LONGEST), Exponent(above=0.95, needs=LONGEST)
PREDICTED = {
    ("clw", "lag(3)"): SUBLINEAR,
    ("clw", "bait"): LINEAR,
    ("minibatch(exp3)", "bait"): SUBLINEAR,
    ("ars_exp3", "bait"): SUBLINEAR,
}


def checks(runs: Runs) -> Iterator[Measurement]:
    for (learner, delay), exponent in PREDICTED.items():
        trend = growth(runs["bait"], learner, delay, _since(runs["bait"]))
        yield exponent.check(f"{learner} under {delay}", trend)
    yield _check_grudge(runs["grudge"])


def charts(runs: Runs) -> Iterator[Chart]:
    lines = {
        f"{learner} under {delay}": growth(runs["bait"], learner, delay, _since(runs["bait"]))
        for learner, delay in PREDICTED
    }
    yield from plot("adaptive delay", "The same losses under two delays", "horizon", lines)


def _since(run: Run) -> int:
    """A run that is too short to be judged shows what it has."""
    longest = max(played.pairing.rules.horizon for played in run.record.played)
    return SINCE if longest >= LONGEST else SHORTEST


def _check_grudge(run: Run) -> Measurement:
    """A replicate's secret arm is the one that costs something when it is played throughout."""
    arms = range(run.record.played[0].pairing.rules.arms)
    costs = [[result.loss for result in run.of(f"fixed(arm={arm})")[0].matches] for arm in arms]
    secret = np.array(costs, dtype=np.float64).argmax(axis=0)

    as_predicted = offended = matches = 0
    for played, rounds in run.replayed():
        offends = rounds.actions[:, 0] == secret
        regrets = np.array([result.policy_regret for result in played.matches])
        as_predicted += int((regrets == offends * (played.pairing.rules.horizon - 1)).sum())
        offended += int(offends.sum())
        matches += len(offends)
    return Measurement(
        "Against grudge",
        "regret T − 1 if the first action was its arm, and else 0",
        f"that in {as_predicted:,} of {matches:,} matches, of which {offended:,} began on its arm",
        Judgement.of(as_predicted == matches),
    )


CLAIM = Claim(
    title="Earlier work: an adaptive delay defeats CLW, and unbounded memory every learner",
    tournaments=["bait", "grudge"],
    checks=checks,
    charts=charts,
)
