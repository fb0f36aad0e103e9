import pytest

from arena_server.contest.leaderboard import PublicCell, PublicEntry, PublicSeries
from arena_server.standings import Interval, Standing
from arena_server.web.drawing import Axis, chart, score_axis
from records import entry


def place(score, interval=None, faults=0):
    known = {"rank": 1, "matches": 2, "void": False, "provisional": False}
    return Standing(entry=entry("a"), score=score, interval=interval, faults=faults, **known)


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([], [0, 0.2, 0.4, 0.6, 0.8, 1]),
        ([-130, 260], [-100, 0, 100, 200]),
        ([-9], [-8, -6, -4, -2, 0]),
    ],
)
def test_an_axis_holds_zero_and_has_round_ticks(values, ticks):
    assert Axis.over(values).ticks(5) == ticks


def test_neither_a_crash_nor_a_wild_interval_flattens_a_leaderboard():
    places = [place(80, Interval(-4000, 90)), place(100), place(5000, faults=1)]
    assert score_axis(places) == Axis(-25, 100)


@pytest.mark.parametrize(("seat", "order"), [("learner", "bac"), ("adversary", "abc")])
def test_curves_share_a_scale_and_the_hardest_opponent_has_the_first_pen(seat, order):
    curves = {"c": None, "a": [-5, -10], "b": [10, 30]}
    series = [
        PublicSeries(name, PublicCell(curve and curve[-1], 2, 2, 0, False), None, curve, [])
        for name, curve in curves.items()
    ]
    lines = chart(PublicEntry(seat, place(0), None, [50, 100], series), slice(3)).lines
    assert [(line.series.opponent, line.pen) for line in lines] == [
        *zip(order, [1, 2, None], strict=True)
    ]
    assert lines[order.index("b")].points == "0,750 500,500 1000,0"
    assert lines[order.index("a")].points == "0,750 500,875 1000,1000"
