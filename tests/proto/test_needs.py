import math

import pytest

from arena_proto.errors import InputError
from arena_proto.needs import Needs, Range, Settings
from arena_proto.rules import Rules


def test_rules_left_out_take_their_defaults():
    assert Settings().resolve(Needs(), "it") == Rules(arms=4, horizon=10_000, span=2, memory=1)


@pytest.mark.parametrize("far", [math.inf, 1e30, 2**64])
def test_an_end_that_excludes_nothing_is_no_bound(far):
    assert (Range(1, far), Range(-far, 5)) == (Range(least=1), Range(most=5))
    for impossible in ({"least": far}, {"most": -far}):
        with pytest.raises(InputError, match="must be a whole number"):
            Range(**impossible)


def test_rules_left_out_come_from_the_adversary_where_it_fixes_them():
    table = Needs(arms=Range.exactly(24), horizon=Range(most=50_000, usual=50_000))
    delay = Needs(span=Range(least=6))
    rules = Settings(memory=0).resolve(table & delay, "it")
    assert rules == Rules(arms=24, horizon=50_000, span=6, memory=0)


@pytest.mark.parametrize(
    "rules", [{"arms": 1000}, {"arms": 2, "horizon": 10**8}, {"span": 10_000}, {"memory": 10_000}]
)
def test_the_limits_are_above_what_researchers_use(rules):
    assert rules.items() <= Settings(**rules).resolve(Needs(), "it").to_dict().items()


@pytest.mark.parametrize(
    ("rules", "needs", "message"),
    [
        ({"arms": 1}, Needs(), "arms must be a whole number from 2 to 10,000, not 1"),
        ({"arms": 10_001}, Needs(), "from 2 to 10,000"),
        ({"horizon": 10.5}, Needs(), "not 10.5"),
        ({"span": True}, Needs(), "not True"),
        ({"memory": "all"}, Needs(), 'or "unbounded"'),
        ({"horizon": 10**10}, Needs(), "past the spool's limit of 16 GiB"),
        ({"span": 2}, Needs(span=Range(least=4)), "it needs span to be at least 4"),
        ({"memory": 3}, Needs(unbounded_memory=True), "it needs unbounded memory"),
        ({"arms": 3}, Needs(kind="convex"), "it plays only convex games"),
    ],
)
def test_rules_past_a_limit_or_a_need_are_refused(rules, needs, message):
    with pytest.raises(InputError, match=message):
        Settings(**rules).resolve(needs, "it")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Needs(kind="convex"), Needs(kind="arms")),
        (Needs(kind="convex", body="box"), Needs(kind="convex", body="ball")),
    ],
)
def test_needs_that_conflict_are_refused_in_either_order(one, other):
    for first, second in ((one, other), (other, one)):
        with pytest.raises(InputError):
            first & second
    assert one & Needs() == Needs() & one == one
