"""Theorem 3: a delay of one round defeats learners that are optimal without it."""

import math
from collections.abc import Iterator

from arena_server.report.figures import Chart
from arena_server.reproduce.claim import Claim, Judgement, Measurement, Runs
from arena_server.reproduce.claims.lemmas import check_states, check_walk
from arena_server.reproduce.growth import Exponent, described, growth, plot
from arena_server.standings import text

LEARNERS = "exp3", "tsallis"
PREDICTED = {"undelayed": Exponent(below=0.6), "masked": Exponent(above=0.9)}


def lower_bound(arms: int, horizon: int) -> float:
    return math.cbrt(arms * horizon**2) / (1536 * math.log(horizon))


def checks(runs: Runs) -> Iterator[Measurement]:
    for learner in LEARNERS:
        for delay, exponent in PREDICTED.items():
            trend = growth(runs[f"mask_{learner}"], learner, delay)
            yield exponent.check(f"{learner}, {delay}", trend)
    yield from check_walk(runs["walk"])
    yield from check_states(runs["states"])

    # At the paper's gap, random play has the same regret and exponent as a learner (erratum 1).
    pairings = [played.pairing for played in runs["lower_bound"].record.played]
    rules = max((pairing.rules for pairing in pairings), key=lambda rules: rules.horizon)
    least = text.number(lower_bound(rules.arms, rules.horizon))
    for learner in dict.fromkeys(pairing.learner.label for pairing in pairings):
        yield Measurement(
            f"The lower bound, for {learner} at the paper's gap",
            f"regret of at least {least} at T = {rules.horizon:,}",
            described(growth(runs["lower_bound"], learner)),
            Judgement.NO_VERDICT,
        )


def charts(runs: Runs) -> Iterator[Chart]:
    lines = {
        f"{learner}, {delay}": growth(runs[f"mask_{learner}"], learner, delay)
        for learner in LEARNERS
        for delay in PREDICTED
    }
    yield from plot("theorem 3", "The same losses, with and without the mask", "horizon", lines)


CLAIM = Claim(
    title="Theorem 3: a delay alone defeats unwrapped learners",
    tournaments=["mask_exp3", "mask_tsallis", "walk", "states", "lower_bound"],
    checks=checks,
    charts=charts,
)
