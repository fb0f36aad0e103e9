"""Corollary 2: the wrapper also makes a convex learner sublinear, under memory and delay."""

from collections.abc import Iterator

from arena_server.report.figures import Chart
from arena_server.reproduce.claim import Claim, Judgement, Measurement, Runs
from arena_server.reproduce.growth import Exponent, described, growth, plot
from arena_server.standings.studies import Growth

TOURNAMENTS = "convex_fkm", "convex_batched", "convex_others"
PREDICTED = {
    "fkm": ("convex_fkm", Exponent(above=0.92)),
    "minibatch(fkm)": ("convex_batched", Exponent(below=0.9)),
    "minibatch(kernel)": ("convex_batched", Exponent(below=0.9)),
}


def checks(runs: Runs) -> Iterator[Measurement]:
    for learner, (name, exponent) in PREDICTED.items():
        yield exponent.check(learner, growth(runs[name], learner))
    for learner, trend in _by_learner(runs).items():
        if learner not in PREDICTED:
            yield Measurement(learner, "nothing", described(trend), Judgement.NO_VERDICT)


def charts(runs: Runs) -> Iterator[Chart]:
    yield from plot("corollary 2", "A movement cost, one round late", "horizon", _by_learner(runs))


def _by_learner(runs: Runs) -> dict[str, Growth]:
    return {
        played.pairing.learner.label: growth(runs[name], played.pairing.learner.label)
        for name in TOURNAMENTS
        for played in runs[name].record.played
    }


CLAIM = Claim(
    title="Corollary 2: mini-batches make convex learners sublinear",
    tournaments=TOURNAMENTS,
    checks=checks,
    charts=charts,
)
