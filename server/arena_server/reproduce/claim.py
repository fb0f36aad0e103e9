"""A claim, and what its checks find."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from arena_server.report.figures import Chart
from arena_server.report.selection import fault_groups
from arena_server.reproduce.runs import Run
from arena_server.standings import text

Runs: TypeAlias = Mapping[str, Run]


class Judgement(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOT_JUDGED = "not judged"  # It needs longer horizons than were played.
    NO_VERDICT = "no verdict"  # It is reported, and predicts nothing that a run could refute.

    @classmethod
    def of(cls, holds: object) -> "Judgement":
        return cls.HOLDS if holds else cls.FAILS


@dataclass(frozen=True)
class Measurement:
    subject: str
    predicted: str
    measured: str
    judgement: Judgement


@dataclass(frozen=True)
class Assessment:
    measurements: Sequence[Measurement]
    charts: Sequence[Chart]

    @property
    def judgement(self) -> Judgement:
        """A claim holds only if none of its checks fails or is left unjudged."""
        judgements = {measurement.judgement for measurement in self.measurements}
        return next(
            (v for v in (Judgement.FAILS, Judgement.NOT_JUDGED) if v in judgements), Judgement.HOLDS
        )


@dataclass(frozen=True, kw_only=True)
class Claim:
    """`checks` and `charts` are given the runs of the `tournaments`, by their files' names."""

    title: str
    tournaments: Sequence[str]
    checks: Callable[[Runs], Iterable[Measurement]]
    charts: Callable[[Runs], Iterable[Chart]]

    def assess(self, runs: Runs) -> Assessment:
        # A learner at fault pays 1 a round, which would pass for the linear regret of a theorem.
        faults = [
            Measurement(
                f"{group.label} in {name}",
                "no fault",
                f"{text.counted(group.count, 'fault')}: {group.first.reason}",
                Judgement.FAILS,
            )
            for name in self.tournaments
            for group in fault_groups(runs[name].record)
        ]
        if faults:
            return Assessment(faults, ())
        return Assessment(list(self.checks(runs)), list(self.charts(runs)))
