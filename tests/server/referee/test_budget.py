"""The work and the disk that an adversary can cost the referee in one match or stream."""

import os
import signal
import tempfile
import threading

import numpy as np
import pytest

from arena_adversaries import LaneAdversary, ObliviousDelay
from arena_adversaries.convex import Form, maximum, norm
from arena_proto import limits
from arena_proto.errors import InputError
from arena_proto.messages import Parts
from arena_proto.rules import Rules
from arena_server import play
from arena_server.referee.convex import solver
from arena_server.referee.convex.objective import Objective
from arena_server.referee.flight import Flight
from arena_server.referee.resources import Resources, Stopped
from arena_server.referee.sizes import TooManyLanes, most_lanes
from arena_server.seating.drivers import InProcess
from convex_games import convex_rounds, oblivious
from matches import rounds_of


class Meter(Resources):
    disk = 0

    def take_disk(self, size):
        self.disk += size


@pytest.fixture
def searches(monkeypatch):
    """The objective of each search for a best point, which counts its steps."""
    made = []

    def objective(*arguments):
        made.append(Objective(*arguments))
        return made[-1]

    monkeypatch.setattr(solver, "Objective", objective)
    return made


@pytest.fixture
def streams(monkeypatch):
    """The lanes of each stream that is played in process."""
    lanes, usual = [], InProcess.play

    def counted(host, setup, *bots):
        lanes.append(setup.lanes)
        return usual(host, setup, *bots)

    monkeypatch.setattr(InProcess, "play", counted)
    return lanes


def small_budget(monkeypatch, steps):
    monkeypatch.setattr(limits, "SOLVER_STEPS", steps)
    monkeypatch.setattr(limits, "SOLVER_SPARE_NUMBERS", 0)


def padded(pieces):
    class Padded(oblivious(lambda x, t: 0.5 + maximum(0.3 * x[0], 0.1 * x[1] - 0.02 * t * x[0]))):
        def form(self):
            return Form(maxima=1, pieces=pieces)

    return Padded


@pytest.mark.parametrize("body", ["ball", "box"])
def test_padding_a_maximum_costs_the_solver_nothing_and_changes_no_score(searches, body):
    [plain], [long] = (
        convex_rounds("fixed", padded(pieces), body=body, horizon=4).results for pieces in (2, 2729)
    )
    work = [(search.steps, search.total.numbers) for search in searches]
    assert (plain.faults, long.faults, work[1]) == ((), (), work[0])
    assert long.policy_regret == pytest.approx(plain.policy_regret, abs=1e-12)


def test_the_budget_is_the_documented_one():
    assert [solver.budget(numbers) for numbers in (0, 2**15, 2**26)] == [3048, 2024, 1000]


def test_a_baseline_that_uses_up_the_solvers_budget_voids_its_match(monkeypatch, searches):
    small_budget(monkeypatch, 10)
    [result] = convex_rounds("fixed", "cone").results
    assert (result.void, result.fault.seat, result.fault.kind) == (True, "adversary", "too_large")
    assert "budget of 10 steps" in result.fault.reason
    assert [search.steps for search in searches] == [10]


def test_running_out_after_play_is_the_adversarys_fault_and_the_score_stands(monkeypatch):
    [usual] = convex_rounds("uniform", "movement").results
    budgets = iter([1000, 10])
    monkeypatch.setattr(solver, "budget", lambda _: next(budgets))
    [result] = convex_rounds("uniform", "movement").results
    fault = result.fault
    assert (fault.seat, fault.kind, fault.round) == ("adversary", "too_large", 100)
    assert (result.policy_regret, result.pseudo_regret) == (usual.policy_regret, None)


def test_a_replicate_takes_the_same_steps_alone_and_beside_others(searches):
    for replicates in ([0, 1, 2], [0], [1], [2]):
        convex_rounds("fixed", "cone", replicates=replicates, horizon=5000)
    steps = [search.steps for search in searches]
    assert steps[:3] == steps[3:]


def test_a_match_that_is_stopped_takes_no_further_step(searches):
    class Impatient(Resources):
        def pause(self):
            if searches and searches[0].steps == 5:
                self.stop("enough")
            super().pause()

    with pytest.raises(Stopped, match="enough"):
        convex_rounds("fixed", "cone", resources=Impatient())
    assert searches[0].steps == 5


def test_ctrl_c_ends_a_search_in_a_match_over_grpc(monkeypatch):
    ended = []

    def endless(space, total, resources):
        os.kill(os.getpid(), signal.SIGINT)
        try:
            for _ in range(6000):
                resources.pause()
                threading.Event().wait(0.01)
        except Stopped:
            ended.append(True)
            raise

    monkeypatch.setattr("arena_server.referee.convex.judge.minimise", endless)
    with pytest.raises(KeyboardInterrupt):
        play("fixed", "cone", horizon=4, replicates=1, workers=1)
    assert ended


def scripted(shares):
    """An adversary of 1,000 parts a round, whose shares are `shares(lanes, rounds)`."""

    class Script(ObliviousDelay):
        def parts(self):
            return 1000

        def shares(self, rounds):
            return shares(len(self.rngs), rounds)

    class Scripted(LaneAdversary):
        def __init__(self):
            self.delay = Script()

        def baseline(self, rounds):
            return np.full((len(self.rngs), len(rounds), 2), 0.5)

    return Scripted


def once(lanes, rounds):
    return Parts(np.full(1000, 0.001), np.arange(1000))


def repeated(lanes, rounds):
    return Parts(
        np.full((lanes, len(rounds), 1000), 0.001),
        np.tile(np.arange(1000), (lanes, len(rounds), 1)),
    )


def changing(lanes, rounds):
    amounts = np.zeros((lanes, len(rounds), 1000))
    amounts[:, np.arange(len(rounds)), np.array(rounds) % 1000] = 1
    return Parts(amounts, np.arange(1000))


@pytest.mark.parametrize("shares", [once, repeated])
def test_shares_that_stay_the_same_take_no_disk(shares):
    meter = Meter()
    played = rounds_of("fixed", scripted(shares), arms=2, span=1000, horizon=1300, resources=meter)
    assert played.results[0].faults == ()
    assert played.observed[0] == pytest.approx(np.minimum(np.arange(1, 1301), 1000) / 2000)
    assert meter.disk == 8 * 2 * 1300 + 4 * 10  # The rows, and a header for each of ten blocks.


def test_shares_that_would_pass_the_limit_are_refused_before_they_fill_the_disk():
    meter, rules = Meter(), {"arms": 2, "span": 1000, "horizon": 10**8}
    [result] = rounds_of("fixed", scripted(changing), resources=meter, **rules).results
    assert (result.void, result.fault.kind) == (True, "too_large")
    assert meter.disk < 20 * 2**20
    with pytest.raises(InputError, match="a rate that takes its baseline past the spool's limit"):
        play("fixed", scripted(changing), in_process=True, replicates=1, **rules)


@pytest.mark.parametrize("losses", ["bernoulli", "multiscale"])
def test_the_longest_match_has_room_for_a_random_lag(monkeypatch, losses):
    monkeypatch.setattr(limits, "SHARES_LEAD_BYTES", 0)

    class Short(Meter):
        def pause(self):
            if self.disk > 8 * 2**20:
                raise Stopped("several blocks were accepted")

    with pytest.raises(Stopped, match="accepted"):
        rounds_of("fixed", f"{losses}(delay=random_lag)", arms=2, horizon=10**9, resources=Short())


def test_shares_that_change_are_played_as_they_were_sent():
    played = rounds_of("fixed", scripted(changing), arms=2, span=1000, horizon=400)
    assert played.observed[0].tolist() == [0.5, 0] * 200


@pytest.mark.parametrize(
    ("adversary", "rules"),
    [
        (scripted(changing), {"arms": 2, "span": 1000, "horizon": 400}),
        (
            "cone(drift=0.3)",
            {"arms": 0, "body": "ball", "dimension": 2, "lipschitz": 1, "horizon": 20_000},
        ),
    ],
)
def test_every_byte_on_disk_is_counted_and_goes_with_its_match(monkeypatch, adversary, rules):
    meter, sizes, files, usual = Meter(), [], [], tempfile.TemporaryFile

    def kept(**options):
        files.append(usual(**options))
        sizes.append(os.dup(files[-1].fileno()))
        return files[-1]

    monkeypatch.setattr(tempfile, "TemporaryFile", kept)
    rounds_of("minibatch(uniform)", adversary, resources=meter, **rules)
    written = sum(os.fstat(copy).st_size for copy in sizes)
    for copy in sizes:
        os.close(copy)
    assert (written, [file.closed for file in files]) == (meter.disk, [True, True])


class Wide(LaneAdversary):
    def form(self):
        return Form(norms=1000)

    def baseline(self, rounds):
        return 0.1 * norm(self.x - np.zeros((len(rounds), 2)))


def test_a_convex_baseline_past_the_spools_limit_is_refused_before_play():
    with pytest.raises(InputError, match=r"Wide.* past the spool's limit .* horizon to 715,112"):
        play("fixed", Wide, body="ball", horizon=10**6, in_process=True)


def test_a_stream_that_is_too_large_for_the_disk_takes_none_of_it():
    meter = Meter()
    with pytest.raises(TooManyLanes) as refusal:
        convex_rounds("fixed", Wide, horizon=10**4, replicates=range(3), resources=meter)
    assert (refusal.value.fit, meter.disk) == (2, 0)


@pytest.mark.parametrize("span", [10**4, 10**5])
def test_a_long_lag_takes_no_more_streams_or_memory_than_the_horizon_calls_for(streams, span):
    rules = {"span": span, "horizon": 200, "replicates": 256}
    play("fixed", 'bernoulli(delay=lag("max"))', in_process=True, workers=1, **rules)
    assert streams == [256]
    assert Flight(256, span, 200)._due.size == 256 * 201


def test_lanes_are_limited_by_the_parts_that_can_be_in_flight():
    assert most_lanes(Rules(arms=2, span=10**5, horizon=10**5, memory=0)) == 41


def test_replicates_with_many_parts_are_played_as_many_at_a_time_as_fit(streams):
    rules = {"span": 30_000, "horizon": 5, "replicates": 8, "seed": 1, "in_process": True}
    together = play("uniform", "bernoulli(delay=spread)", workers=1, **rules)
    assert streams == [8, 4, 4]
    alone = play("uniform", "bernoulli(delay=spread)", workers=1, lanes=1, **rules)
    assert [r.outcome for r in together.matches] == [r.outcome for r in alone.matches]
