"""Corollary 1: over EXP3 the wrapper's worst case grows as T^(2/3), and EXP3's own as T."""

from collections.abc import Iterator

import numpy as np

from arena_server.report.figures import Chart
from arena_server.reproduce.claim import Claim, Judgement, Measurement, Runs
from arena_server.reproduce.growth import LONGEST, Exponent, described, growth, plot
from arena_server.standings.exponents import fit_exponent
from arena_server.standings.studies import Growth

WRAPPED = "minibatch(exp3)"


def checks(runs: Runs) -> Iterator[Measurement]:
    wrapped, plain = _by_horizon(runs).values()
    yield Exponent(above=0.6, below=0.78, needs=LONGEST).check(f"{WRAPPED}, worst gap", wrapped)
    # Regret is at most T and the worst gap's is at least this one's, so one linear gap settles it.
    yield Exponent(above=0.95).check("exp3, masked", plain)
    horizon = runs["arms"].record.played[0].pairing.rules.horizon
    trend = _by_arms(runs)
    arms = np.array(trend.values, dtype=np.float64)
    bound = fit_exponent(arms, np.cbrt(arms) * np.sqrt(np.log(arms)))
    yield Measurement(
        f"{WRAPPED} by the arms, worst gap at T = {horizon:,}",
        "K^(1/3) √(ln K)" + (f", an exponent of {bound.exponent:.2f} here" if bound else ""),
        described(trend, "K"),
        Judgement.NO_VERDICT,
    )


def charts(runs: Runs) -> Iterator[Chart]:
    yield from plot("corollary 1 horizon", "Behind the mask", "horizon", _by_horizon(runs))
    yield from plot("corollary 1 arms", "The worst gap", "arms", {WRAPPED: _by_arms(runs)})


def _by_horizon(runs: Runs) -> dict[str, Growth]:
    return {
        f"{WRAPPED}, worst gap": growth(runs["gaps"], WRAPPED),
        "exp3": growth(runs["mask_exp3"], "exp3", "masked"),
    }


def _by_arms(runs: Runs) -> Growth:
    return runs["arms"].study("arms", WRAPPED).worst_case(WRAPPED)


CLAIM = Claim(
    title="Corollary 1: over EXP3 the regret is of order T^(2/3)",
    tournaments=["gaps", "arms", "mask_exp3"],
    checks=checks,
    charts=charts,
)
