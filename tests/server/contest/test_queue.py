from hypothesis import given
from hypothesis import strategies as st

from arena_proto.rules import Rules
from arena_server.contest.queue import Queue
from arena_server.model.pairings import Entry, Pairing
from arena_server.scheduling.planner import Planner

RULES = Rules(arms=2, horizon=10, span=1, memory=0)


def pairing(learner, adversary, replicates=4):
    """Names that begin with "house" are the house's."""

    def entry(name):
        return Entry(label=name, spec="", strategy=name, entrant=None if "house" in name else name)

    return Pairing(
        learner=entry(learner),
        adversary=entry(adversary),
        rules=RULES,
        key="",
        replicates=replicates,
    )


class Isolating:
    """A driver that gives each lane of an entrant's bot a process."""

    def isolates(self, name):
        return "house" not in name


def filled(pairings, lanes=(), queue=None):
    queue = Queue(Planner(Isolating(), lanes, stored=str)) if queue is None else queue
    queue.fill(pairings, {p.id: range(p.replicates) for p in pairings})
    return queue


def drained(queue):
    return list(iter(queue.take, None))


names = st.sampled_from(["house", "house 2", "ada", "bob", "cy"])


@given(st.sets(st.tuples(names, names), min_size=1), st.integers(2, 6))
def test_each_match_is_played_once_and_every_first_before_any_last(pairs, replicates):
    pairings = [pairing(*pair, replicates) for pair in sorted(pairs)]
    taken = drained(filled(pairings, lanes={"house", "house 2"}))
    matches = [
        (stream.pairing.id, replicate) for stream in taken for replicate in stream.replicates
    ]
    assert sorted(matches) == sorted((p.id, r) for p in pairings for r in range(replicates))
    order = [replicate for _, replicate in matches]
    assert order[: order.index(replicates - 1)].count(0) == len(pairings)


def test_an_entrant_with_many_matches_gets_no_more_turns_than_one_with_few():
    many = [pairing("ada", f"house {i}") for i in range(10)]
    queue = filled([*many, pairing("bob", "house 0"), pairing("bob", "house 1")])
    assert [queue.owners(stream) for stream in drained(queue)[:8]] == [("ada",), ("bob",)] * 4


def test_a_new_version_does_not_win_its_entrant_an_earlier_turn():
    pairings = [pairing(name, "house") for name in ("ada", "bob", "cy")]
    queue = filled(pairings)
    assert queue.owners(queue.take()) == ("ada",)
    assert filled(pairings, queue=queue).places() == {"bob": 1, "cy": 2, "ada": 3}


def test_a_match_of_two_entrants_leaves_the_queue_of_both():
    queue = filled([pairing("ada", "bob", replicates=1), pairing("cy", "house", replicates=1)])
    assert queue.owners(queue.take()) == ("ada", "bob")
    assert (queue.places(), +queue.matches) == ({"cy": 1}, {"cy": 1})


def test_an_entrants_bot_plays_up_to_sixteen_lanes_and_the_house_more():
    pairings = [pairing(name, "house 2", replicates=34) for name in ("house", "ada")]
    queue = filled(pairings, {"house", "house 2"})
    assert queue.work == 2 + 34
    lanes = [(*queue.owners(stream), len(stream.replicates)) for stream in drained(queue)]
    assert lanes == [(None, 2), ("ada", 2), (None, 32), ("ada", 16), ("ada", 16)]
    assert queue.work == 0
