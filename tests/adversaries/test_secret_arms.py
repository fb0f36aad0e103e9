"""Coin flips whose best arm, and the round in which they change, come from the seed."""

import numpy as np
import pytest

from arena_adversaries.building import adversary_bot
from arena_proto.errors import InputError
from arena_proto.spec import parse
from matches import rounds_of


def baseline(spec, horizon, seeds=24):
    """`[lanes, rounds, arms]`"""
    rules = {"horizon": horizon, "replicates": range(seeds)}
    return np.stack([rounds_of(f"fixed({y})", spec, **rules).losses for y in range(4)], axis=2)


def test_one_arm_turns_from_worst_to_best_in_a_round_that_the_seed_chooses():
    spec = "sleeper(gap=1, handicap=1, before=0, after=1, earliest=0.2, latest=0.6)"
    arms, changes = set(), set()
    for losses in baseline(spec, 100):
        is_secret = np.arange(4) == losses[0].argmax()
        change = int(losses[:, is_secret].sum())
        assert (losses[:change] == is_secret).all()
        assert (losses[change:] == ~is_secret).all()
        arms.add(is_secret.argmax())
        changes.add(change)
    assert arms == {0, 1, 2, 3}
    assert 20 <= min(changes) < 30
    assert 50 < max(changes) <= 60


@pytest.mark.parametrize(
    ("spec", "early", "late"),
    [
        ("sleeper", [0.5, 0.5, 0.5, 0.8], [0.5, 0.5, 0.5, 0.3]),
        ("sleeper(0.3, 0.2, before=0.8, after=0.4)", [0.8, 0.8, 0.8, 1], [0.4, 0.4, 0.4, 0.1]),
    ],
)
def test_a_sleeper_has_its_means_before_and_after(spec, early, late):
    losses = baseline(spec, 4000)
    order = np.argsort(-losses[:, 800:].mean(axis=1))
    losses = np.take_along_axis(losses, order[:, None], axis=2)
    assert losses[:, :200].mean(axis=(0, 1)) == pytest.approx(early, abs=0.03)
    assert losses[:, 800:].mean(axis=(0, 1)) == pytest.approx(late, abs=0.03)


@pytest.mark.parametrize("name", ["bernoulli", "toll"])
def test_level_is_the_mean_of_every_arm_but_one_that_the_seed_chooses(name):
    means = baseline(f"{name}(gap=0.6, level=0.9)", 1000).mean(axis=1)
    assert np.sort(means).mean(axis=0) == pytest.approx([0.3, 0.9, 0.9, 0.9], abs=0.02)
    assert set(means.argmin(axis=1)) == {0, 1, 2, 3}


@pytest.mark.parametrize(("batch", "looks_best"), [(10, False), (100, True)])
def test_bait_hides_a_gap_near_1_from_short_batches(batch, looks_best):
    learner, spec = f"minibatch(uniform, batch={batch})", "toll(level=1, delay=bait(1))"
    match = rounds_of(learner, spec, horizon=20_000, span=4)
    on_best = match.actions == match.results[0].best_action
    assert (match.observed[on_best].mean() < match.observed[~on_best].mean()) == looks_best


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("toll(level=1, means=[0, 1])", "give level or means, not both"),
        ("toll(gap=0.3, level=0.2)", "gap must be a number from 0 to 0.2"),
        ("bernoulli(level=0.05)", "gap must be a number from 0 to 0.05"),
        ("sleeper(after=0.1)", "gap must be a number from 0 to 0.1"),
        ("sleeper(before=0.8)", "handicap must be a number from 0 to 0.2, not 0.3"),
        ("sleeper(earliest=0.5)", "latest must be a number from 0.5 to 1"),
    ],
)
def test_parameters_that_contradict_each_other_are_refused(spec, message):
    with pytest.raises(InputError, match=message):
        adversary_bot(parse(spec))
