"""Convex games against bots on the bare protocol, which play the example of docs/protocol.md."""

import asyncio
import math

import grpc
import pytest

import raw_bots
from arena_proto.bandit_arena.v1 import referee_pb2 as pb
from arena_proto.errors import InputError
from arena_proto.rules import Rules
from arena_server.seating.private_service import private_service
from raw_bots import AdversarySays, LearnerSays, doubles, splits

RULES = {"body": "box", "dimension": 1, "lipschitz": 1.0, "horizon": 2, "span": 1, "memory": 1}
CONE, MOVING = [0, 0, 0.25, 0, 0.5, 0], [0, 0, 0.25, 0.125, 0.5, -0.5]
PASS = AdversarySays(ready=pb.Pass())


def plan(scripted=False, **form):
    return AdversarySays(plan=pb.Plan(parts=1, scripted=scripted, form=pb.Form(**form)))


def baseline(*rows):
    values = doubles([number for row in rows for number in row])
    return AdversarySays(baseline=pb.Baseline(rows=pb.Rows(values=values)))


def move(now, *point):
    return LearnerSays(move=pb.Move(round=now, actions=pb.Actions(points=point), hold=1))


OPENING = [plan(norms=2), baseline(CONE, CONE), PASS]
SPLITS = [splits([0.25], 1, rows=MOVING), splits([0.125], 1)]
MOVES = [move(0, -0.5), move(1, 0.5), LearnerSays(no_move=pb.Pass())]


def answering(answers):
    async def bot(call):
        for answer in answers:
            if await call.read() is grpc.aio.EOF:
                return
            await call.write(answer)
        while await call.read() is not grpc.aio.EOF:
            pass

    return bot


def refereed(learner=MOVES, adversary=(*OPENING, *SPLITS), **rules):
    async def main():
        async with private_service() as service:
            bots = answering(learner), answering(adversary)
            result, _ = await raw_bots.match(service, Rules(**RULES | rules), *bots)
            return result

    return asyncio.run(main())


def test_the_example_of_the_protocol_scores_as_it_says():
    result = refereed()
    assert (result.faults, result.loss, result.switches) == ((), 0.375, 1)
    assert result.policy_regret == pytest.approx(0.375, abs=2e-6)
    assert result.pseudo_regret == pytest.approx(0.25, abs=2e-6)


ILLEGAL = [
    ({"quadratic": True}, [0.5, 0, -0.1], "not convex: Q has the eigenvalue -0.1"),
    ({"norms": 1}, [0.5, 0, -0.1, 0], "not convex: a norm has the weight -0.1"),
    ({}, [0.25, 0.5], "least values of its terms on the body add up to -0.25"),
    ({}, [0.75, 0.5], "largest values of its terms on the body add up to 1.25"),
    (
        {"maxima": 1, "pieces": 2},
        [0, 0, 0, 5, 0, -4],
        "slopes of its terms on the body add up to 5",
    ),
    ({}, [math.nan, 0], "a coefficient of nan"),
    ({"norms": 1}, [0, 0, 0, math.inf], "a coefficient of inf"),
    ({"norms": 1}, [-1e15, 0, 0.25, 4e15], "outside ±1,000"),
    ({"norms": 1}, [0, 0], "32 bytes of rows"),
]


@pytest.mark.parametrize(("form", "row", "reason"), ILLEGAL)
def test_an_illegal_function_in_the_baseline_voids_the_match(form, row, reason):
    result = refereed(adversary=[plan(**form), baseline(row, row)])
    assert result.void
    assert reason in result.fault.reason


def test_a_saddle_with_a_positive_diagonal_is_not_convex():
    row = [0.5, 0, 0, 0.05, 0.2, 0, 0.05]
    result = refereed(adversary=[plan(quadratic=True), baseline(row, row)], dimension=2)
    assert "eigenvalue -0.05" in result.fault.reason


@pytest.mark.parametrize(
    ("answers", "rules", "reason"),
    [
        ([plan(maxima=1)], {}, "1 maxima of 0 pieces"),
        ([plan(maxima=2**32 - 1, pieces=2**32 - 1)], {}, "past the limit of 8,192"),
        ([plan(maxima=1, pieces=4096)], {}, "past the limit of 8,192"),
        ([plan(norms=1000)], {"horizon": 10**7}, "past the spool's limit"),
        ([plan(), AdversarySays(baseline=pb.Baseline(rows=pb.Rows(bits=b"\0")))], {}, "as bits"),
    ],
)
def test_a_form_that_cannot_be_played_is_refused_at_once(answers, rules, reason):
    assert reason in refereed(adversary=answers, **rules).fault.reason


@pytest.mark.parametrize(
    ("row", "rules", "reason"),
    [
        ([0.25, 0, 0.25, -0.125, 0.5, -0.5], {}, "not convex"),
        ([0, 0, 0.25, 0.5, 0.5, -0.5], {}, "may leave [0, 1]"),
        (MOVING, {"lipschitz": 0.3}, "steeper than the Lipschitz constant 0.3"),
        ([0, 0, 0.25, 0.125, 0.5, 0], {}, "asked 0.3125 in settled round 1"),
        (MOVING, {"memory": 0}, "left its baseline in round 1 at memory 0"),
    ],
)
def test_after_an_illegal_function_in_play_the_baseline_takes_over(row, rules, reason):
    result = refereed(adversary=[*OPENING, splits([0.25], 1, rows=row)], **rules)
    assert (result.fault.seat, result.fault.round) == ("adversary", 0)
    assert reason in result.fault.reason
    assert (result.loss, result.pseudo_regret) == (0.25, None)


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (move(1, 1.000001), "played the point [1.000001], outside the box"),
        (move(1, math.nan), "played the point [nan]"),
        (move(1, -1e308), "played the point [-1e+308]"),
        (move(1, 0.5, 0.5), "sent 2 numbers"),
        (raw_bots.move(1, 0), "sent 0 numbers"),
    ],
)
def test_a_learner_that_plays_no_point_of_the_body_pays_for_the_rest(second, reason):
    result = refereed(learner=[MOVES[0], second])
    assert (result.fault.seat, result.fault.round, result.loss) == ("learner", 1, 1.25)
    assert reason in result.fault.reason


@pytest.mark.parametrize(("body", "faulty"), [("ball", True), ("box", False)])
def test_a_corner_of_the_box_is_outside_the_ball(body, faulty):
    adversary = [plan(), baseline([0.5, 0, 0]), PASS, splits([0.5], 1)]
    moves = [move(0, 0.8, 0.8), MOVES[-1]]
    result = refereed(moves, adversary, body=body, dimension=2, horizon=1)
    assert result.at_fault("learner") == faulty


def test_a_horizon_that_no_baseline_could_fit_is_refused_before_play():
    with pytest.raises(InputError, match="lower the horizon or the dimensions"):
        Rules(**RULES | {"dimension": 32, "horizon": 10**8})
