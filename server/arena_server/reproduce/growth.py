"""Judging and plotting the exponent with which regret grows in the horizon."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from arena_server.report.charts import growth_chart
from arena_server.report.figures import Chart
from arena_server.report.style import PENS
from arena_server.reproduce.claim import Judgement, Measurement
from arena_server.reproduce.runs import QUICK_HORIZON, Run
from arena_server.standings import text
from arena_server.standings.studies import Growth

SHORTEST = 10_000
"""At shorter horizons no learner here has begun to learn, and all have an exponent near 1."""

LONGEST = 1_000_000


def growth(run: Run, learner: str, adversary: str | None = None, since: int = SHORTEST) -> Growth:
    """A pairing's regret from the horizon `since` up. With no `adversary`, the worst case."""
    if adversary:
        run.of(adversary)
    study = run.study("horizon", learner)
    kept = {h: matrix for h, matrix in study.matrices.items() if int(h or 0) >= since}
    study = replace(study, matrices=kept)
    return study.pairing(learner, adversary) if adversary else study.worst_case(learner)


@dataclass(frozen=True, kw_only=True)
class Exponent:
    """A predicted range for an exponent. It is judged only if the horizons reach `needs`.

    It holds only if the whole 95% interval is inside it, so too few replicates cannot pass.
    """

    above: float = -math.inf
    below: float = math.inf
    needs: int = QUICK_HORIZON

    def __str__(self) -> str:
        limits = {"above": self.above, "below": self.below}
        sides = [f"{side} {limit:.2f}" for side, limit in limits.items() if math.isfinite(limit)]
        return f"an exponent {' and '.join(sides)}"

    def check(self, subject: str, trend: Growth) -> Measurement:
        if len(trend.values) < 2 or int(trend.values[-1] or 0) < self.needs:
            measured = f"{described(trend)}; it needs T = {self.needs:,}"
            return Measurement(subject, str(self), measured, Judgement.NOT_JUDGED)
        ends = trend.fit and trend.fit.interval
        inside = ends and self.above < ends.low and ends.high < self.below
        return Measurement(subject, str(self), described(trend), Judgement.of(inside))


def described(trend: Growth, symbol: str = "T") -> str:
    """Such as `0.72 [0.70, 0.74], from 683 at T = 10,000 to 18,787 at T = 1,000,000`."""
    points = [
        f"{text.number(mean)} at {symbol} = {text.setting(value)}"
        for value, mean in zip(trend.values, trend.means, strict=True)
    ]
    if len(points) < 2:
        return ", from regret ".join(["no exponent", *points])
    slope = text.fit(trend.fit) if trend.fit else "no exponent"
    return f"{slope}, from regret {points[0]} to {points[-1]}"


def plot(name: str, title: str, rule: str, lines: Mapping[str, Growth]) -> list[Chart]:
    """The chart of these `lines` along `rule`, or none if they have no points."""
    values = sorted({int(value or 0) for line in lines.values() for value in line.values})
    chart = growth_chart(name, title, rule, values, lines, dict(zip(lines, PENS, strict=False)))
    return [chart] if chart else []
