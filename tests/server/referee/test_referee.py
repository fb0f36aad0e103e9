"""The referee against the paper's definitions, over random games."""

import random
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena_server
import paper
from arena_adversaries import Adversary
from arena_clients import Hold, Learner
from arena_proto import limits
from arena_proto.rules import Rules
from arena_server.referee.setup import Setup
from matches import rounds_of

# Every loss and part is a multiple of this, so that any order of adding gives the same sum.
GRAIN = 1 / 16


@dataclass(frozen=True)
class Game:
    arms: int
    horizon: int
    span: int
    memory: int | str
    longest_hold: int
    salt: int

    def loss(self, history):
        window = history if self.memory == "unbounded" else history[-self.memory - 1 :]
        return self._draw("loss", len(history), window).randint(0, 16) * GRAIN

    def split(self, history):
        """It may use the whole history, whatever the memory."""
        draw = self._draw("split", history)
        parts = [0.0] * draw.randint(1, self.span)
        for _ in range(round(self.loss(history) / GRAIN)):
            parts[draw.randrange(len(parts))] += GRAIN
        return parts

    def move(self, observed):
        """It depends on every sum, so one wrong sum changes the rest of the match."""
        draw = self._draw("move", [float(value) for value in observed])
        return draw.randrange(self.arms), draw.randint(1, self.longest_hold)

    def _draw(self, *on):
        return random.Random(repr((self.salt, on)))

    def on_paper(self):
        held = []

        def choose(observed):
            if not held:
                arm, rounds = self.move(observed)
                held.extend([arm] * rounds)
            return held.pop()

        return paper.play(choose, self.loss, self.split, self.arms, self.horizon)

    def in_the_arena(game):
        class Mover(Learner):
            def start(self):
                self.observed = []

            def act(self):
                return Hold(*game.move(self.observed))

            def observe(self, observed):
                self.observed.append(observed)

        class Opponent(Adversary):
            history = ()

            def losses(self, t, recent):
                forgotten = (None,) * (t - len(recent))
                return [game.loss((*forgotten, *recent, arm)) for arm in range(game.arms)]

            def split(self, t, action, losses):
                self.history += (action,)
                return game.split(self.history)

        rules = {name: getattr(game, name) for name in ("arms", "horizon", "span", "memory")}
        return rounds_of(Mover, Opponent, **rules)


games = st.builds(
    Game,
    arms=st.integers(2, 4),
    horizon=st.integers(1, 40),
    span=st.integers(1, 12),
    memory=st.integers(0, 5) | st.just("unbounded"),
    longest_hold=st.sampled_from([1, 3, 8, 50]),
    salt=st.integers(0, 10**6),
)


@settings(max_examples=150)
@given(games, st.sampled_from([30, 100, limits.MESSAGE_NUMBERS]))
def test_the_referee_agrees_with_the_paper_wherever_its_messages_are_cut(game, message_numbers):
    expected = game.on_paper()
    with patch.object(limits, "MESSAGE_NUMBERS", message_numbers):
        played = game.in_the_arena()

    [result] = played.results
    assert result.faults == ()
    assert played.actions[0].tolist() == expected.actions
    assert played.losses[0].tolist() == expected.losses
    assert played.observed[0].tolist() == expected.observed
    assert played.in_flight[0] == expected.unseen
    assert result.loss == sum(expected.losses)
    assert result.policy_regret == expected.policy_regret
    assert result.pseudo_regret == expected.pseudo_regret
    assert result.best_action == expected.best_action
    assert result.switches == np.count_nonzero(np.diff(expected.actions))


@settings(max_examples=25)
@given(games)
def test_the_curve_is_the_policy_regret_of_the_match_so_far(game):
    [result] = game.in_the_arena().results
    paid = np.cumsum(game.on_paper().losses)
    constant = [[game.loss((y,) * (t + 1)) for t in range(game.horizon)] for y in range(game.arms)]
    assert result.curve.tolist() == (paid - np.cumsum(constant, axis=1).min(axis=0)).tolist()


DELAYS = ["lag(0)", 'lag("max")', "spread", "geometric(0.7)"]
ADVERSARIES = [f"{loss}(delay={delay})" for loss in ("bernoulli", "parity") for delay in DELAYS]


@settings(max_examples=60)
@given(
    learner=st.sampled_from(["uniform", "exp3", "minibatch(exp3)", "minibatch(exp3, batch=40)"]),
    adversary=st.sampled_from([*ADVERSARIES, "multiscale", "parity"]),
    horizon=st.integers(1, 400),
    span=st.integers(2, 30),
    memory=st.integers(1, 3),
)
def test_seen_plus_in_flight_equals_paid(learner, adversary, **rules):
    played = rounds_of(learner, adversary, arms=2, replicates=range(3), **rules)
    paid = [result.loss for result in played.results]
    assert played.observed.sum(axis=1) + played.in_flight == pytest.approx(paid, abs=1e-9)


@settings(max_examples=40)
@given(
    learner=st.sampled_from(["exp3", "minibatch(exp3)", "minibatch(exp3, batch=70)"]),
    adversary=st.sampled_from([*ADVERSARIES, "multiscale", "multiscale(delay=spread)"]),
    horizon=st.integers(1, 300),
    span=st.integers(2, 12),
    message_numbers=st.integers(130, 2000),
)
def test_a_replicate_is_the_same_to_the_last_bit_however_it_is_grouped(
    learner, adversary, message_numbers, **rules
):
    alone = rounds_of(learner, adversary, arms=2, replicates=[3], **rules)
    with patch.object(limits, "MESSAGE_NUMBERS", message_numbers):
        grouped = rounds_of(learner, adversary, arms=2, replicates=range(5), **rules)
    assert grouped.observed[3].tolist() == alone.observed[0].tolist()
    assert grouped.results[3] == alone.results[0]
    assert grouped.results[3].curve.tolist() == alone.results[0].curve.tolist()


class Restless(Learner):
    """Its lanes' holds end at different times."""

    total = 0.0

    def act(self):
        return Hold(int(self.total * 7) % self.game.arms, int(self.rng.integers(1, 9)))

    def observe(self, observed):
        self.total += observed


@pytest.mark.parametrize(
    ("learner", "adversary"),
    [
        ("exp3", "bernoulli(delay=geometric(0.5, 4))"),
        ("minibatch(exp3)", "multiscale"),
        (Restless, "parity"),
    ],
)
def test_results_are_the_same_in_process_and_over_grpc_at_1_lane_and_at_64(learner, adversary):
    def play(**how):
        series = arena_server.play(learner, adversary, horizon=120, seed=7, workers=1, **how)
        return [(match, match.curve.tolist()) for match in series.matches]

    expected = play(replicates=64, lanes=1, in_process=True)
    assert len({match.pseudo_regret for match, _ in expected}) > 10
    assert play(replicates=64, lanes=64, in_process=True) == expected
    assert play(replicates=64, lanes=64) == expected
    assert play(replicates=2, lanes=1) == expected[:2]


def test_an_adversarys_losses_depend_on_neither_the_learner_nor_its_delay():
    first = rounds_of("fixed(arm=1)", "multiscale(noise=0.05)")
    second = rounds_of("minibatch(fixed(arm=1))", "multiscale(noise=0.05, delay=spread)")
    assert first.losses.tolist() == second.losses.tolist()
    assert first.observed.tolist() != second.observed.tolist()


def test_every_seat_replicate_and_key_has_a_seed_of_its_own():
    rules = Rules(arms=2, horizon=1, span=1, memory=0)
    seeds = [
        seed
        for key in ("1", "2", "11")
        for seat in ("learner", "adversary")
        for seed in Setup(rules, key, range(12)).seeds(seat)
    ]
    assert len(set(seeds)) == 3 * 2 * 12
