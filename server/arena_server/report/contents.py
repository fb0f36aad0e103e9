"""What goes into a report. A large tournament is cut to what can be read, and drawn in seconds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from arena_server.model.pairings import Record
from arena_server.report import charts
from arena_server.report.figures import Chart
from arena_server.report.selection import Example, FaultGroup, example, fault_groups
from arena_server.report.style import PENS, Pen
from arena_server.standings import Standing, Standings, standings
from arena_server.standings.studies import FITTED, STUDIED, Growth, Study, studies

POINTS = 24
LEARNERS = 100
ADVERSARIES = 40
STUDIES = 12
STUDIED_LEARNERS = 24
STUDIED_ADVERSARIES = 9
PANELS_AT_A_POINT = 9
PANELS = 30
"""The most plots of regret curves in a report. The studies may have as many again."""

WORST_CASE = "Worst case"


@dataclass(frozen=True)
class PointSection:
    """The standings at one point, the entries that are shown, and the curves."""

    table: Standings
    learners: Sequence[Standing]
    adversaries: Sequence[Standing]
    curves: Sequence[Chart]

    def charts(self) -> Iterator[Chart]:
        for seat, places in (("learner", self.learners), ("adversary", self.adversaries)):
            if ranked := [place for place in places if place.rank]:
                yield charts.standings_chart(self.table, seat, ranked)
        yield charts.matrix_chart(self.table, _labels(self.learners), _labels(self.adversaries))
        yield from self.curves


@dataclass(frozen=True)
class StudySection:
    """A study's table and plots. A column has a title, and each learner's growth of regret."""

    study: Study
    columns: Sequence[tuple[str, Mapping[str, Growth]]]
    plots: Sequence[Chart]
    plotted_all: bool

    @property
    def fitted(self) -> bool:
        return self.study.rule in FITTED


@dataclass(frozen=True, kw_only=True)
class Contents:
    """`lead` is the point that opens first. Its best learners are those with `pens`."""

    record: Record
    standings: Sequence[Standings]
    lead: Standings | None
    learners: Sequence[str]
    adversaries: Sequence[str]
    pens: Mapping[str, Pen]
    points: Sequence[PointSection]
    studies: Sequence[StudySection]
    studies_left_out: int
    example: Example | None
    faults: Sequence[FaultGroup]

    def charts(self) -> Iterator[Chart]:
        yield from chain.from_iterable(point.charts() for point in self.points)
        yield from chain.from_iterable(study.plots for study in self.studies)
        if self.example:
            yield charts.opening_chart(self.example)


def contents(record: Record) -> Contents:
    tables = standings(record)
    # Sweeps run from small to large, so the last point that has been played matters most.
    by_interest = sorted(tables, key=lambda table: table.learners[0].rank is not None)[::-1]
    learners = _labels([place for table in by_interest for place in table.learners])
    adversaries = _labels([place for table in by_interest for place in table.adversaries])
    pens = dict(zip(learners, PENS, strict=False))

    points, panels = {}, PANELS
    for table in by_interest[:POINTS]:
        drawn = _labels(table.adversaries)[: min(panels, PANELS_AT_A_POINT)]
        curves = [chart for a in drawn if (chart := charts.curves_chart(table, a, pens))]
        panels -= len(curves)
        shown = table.learners[:LEARNERS], table.adversaries[:ADVERSARIES]
        points[id(table)] = PointSection(table, *shown, curves)

    found = studies(record)
    chosen = _some_of_each_rule(found)
    return Contents(
        record=record,
        standings=tables,
        lead=by_interest[0] if tables else None,
        learners=learners,
        adversaries=adversaries,
        pens=pens,
        points=[points[id(table)] for table in tables if id(table) in points],
        studies=[_study(s, learners, adversaries, pens, PANELS // len(chosen)) for s in chosen],
        studies_left_out=len(found) - len(chosen),
        example=example(record),
        faults=fault_groups(record),
    )


def _some_of_each_rule(found: Sequence[Study]) -> list[Study]:
    by_rule = [[study for study in reversed(found) if study.rule == rule] for rule in STUDIED]
    chosen = [study for turn in zip_longest(*by_rule) for study in turn if study][:STUDIES]
    return sorted(chosen, key=lambda study: STUDIED.index(study.rule))


def _study(
    study: Study,
    learners: Sequence[str],
    adversaries: Sequence[str],
    pens: Mapping[str, Pen],
    panels: int,
) -> StudySection:
    learners = learners[:STUDIED_LEARNERS] if study.rule in FITTED else list(pens)
    columns = [
        (adversary, {learner: study.pairing(learner, adversary) for learner in learners})
        for adversary in adversaries[:STUDIED_ADVERSARIES]
    ]
    if len(adversaries) > 1:
        columns.insert(0, (WORST_CASE, {name: study.worst_case(name) for name in learners}))
    plots = [chart for column in columns if (chart := charts.study_chart(study, *column, pens))]
    plotted_all = len(plots) <= panels and len(adversaries) <= STUDIED_ADVERSARIES
    return StudySection(study, columns, plots[:panels], plotted_all)


def _labels(places: Sequence[Standing]) -> list[str]:
    return list(dict.fromkeys(place.entry.label for place in places))
