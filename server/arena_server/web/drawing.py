"""Where the marks of the pages' figures go, and the shades of the matrix."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arena_server.contest.leaderboard import Leaderboard, PublicEntry, PublicSeries
from arena_server.standings import Standing

SHADES = 12
"""The style sheet has a class for each, and for each of the pens."""

PENS = 6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def over(cls, values: Iterable[float]) -> "Axis":
        """An axis that holds zero and all the `values`."""
        held = [0.0, *values]
        return cls(min(held), max(max(held), min(held) + 1))

    def share(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)

    def shade(self, value: float) -> int:
        return round((SHADES - 1) * self.share(value))

    def ticks(self, most: int) -> list[float]:
        """Round values that divide the axis into at most `most` steps."""
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [round(count * step, 9) for count in counts]


@dataclass(frozen=True)
class PlottedCurve:
    """A series' curve as SVG `points` in a square of 1000. The hardest opponents get a `pen`."""

    series: PublicSeries
    points: str | None
    pen: int | None


@dataclass(frozen=True)
class CurveChart:
    rounds: Axis
    regret: Axis
    lines: Sequence[PlottedCurve]


def chart(entry: PublicEntry, rows: slice) -> CurveChart:
    """These `rows` of an entry's curves, where the opponent that is worst for it is first."""
    sign = -1 if entry.seat == "learner" else 1

    def order(series: PublicSeries) -> tuple[bool, float]:
        return series.cell.mean is None, sign * (series.cell.mean or 0.0)

    shown = sorted(entry.series, key=order)[rows]
    curves = [series.curve for series in shown if series.curve]
    rounds = Axis(0, entry.rounds[-1])
    regret = Axis.over(end(curve) for curve in curves for end in (min, max))
    across = [round(1000 * rounds.share(each)) for each in (0, *entry.rounds)]
    scale = 1000 / (regret.high - regret.low)

    def line(series: PublicSeries) -> PlottedCurve:
        if not series.curve:
            return PlottedCurve(series, None, None)
        down = (round((regret.high - value) * scale) for value in (0.0, *series.curve))
        points = " ".join(f"{x},{y}" for x, y in zip(across, down, strict=True))
        return PlottedCurve(series, points, next(pens, None))

    pens = iter(range(1, PENS + 1))
    return CurveChart(rounds, regret, [line(each) for each in shown])


def score_axis(places: Sequence[Standing]) -> Axis:
    """For a leaderboard. It is stretched neither by a crash nor by an early, wild interval."""
    sound = [place for place in places if place.rank and not place.faults] or places
    scores = [place.score or 0.0 for place in sound]
    plain = Axis.over(scores)
    slack = (plain.high - plain.low) / 4
    ends = (end for place in sound for end in place.interval or [])
    return Axis.over(
        [*scores, *(min(max(end, plain.low - slack), plain.high + slack) for end in ends)]
    )


def heat_axis(leaderboard: Leaderboard) -> Axis:
    """For the matrix: from zero to the largest mean without a fault."""
    means = (cell.mean for cell in leaderboard.cells.values() if cell.mean and not cell.faults)
    return Axis.over(mean for mean in means if mean > 0)
