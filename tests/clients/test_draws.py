import math

import numpy as np
import pytest

from arena_clients import ALL, Draws


def draws(lanes=2):
    return Draws([np.random.default_rng(lane) for lane in range(lanes)])


@pytest.mark.parametrize(
    ("weights", "shown"),
    [
        ([math.nan, 1], "nan"),
        ([1, math.inf], "inf"),
        ([2, -1], "-1"),
        ([0, 0], "[0., 0.]"),
        ([1e308, 1e308], "1.e+308"),
    ],
)
def test_weights_that_are_no_distribution_are_named_in_whichever_lane(weights, shown):
    for rows in ([weights, [1, 1]], [[1, 1], weights]):
        with np.errstate(all="ignore"), pytest.raises(ValueError, match="weights") as refused:
            draws().choose(ALL, np.array(rows, float))
        assert shown in str(refused.value)


def test_an_arm_of_weight_0_is_never_chosen_at_any_scale():
    chooser, weights = draws(), np.array([[0, 1e-300, 0], [0, 0, 1e300]])
    assert {tuple(chooser.choose(ALL, weights)) for _ in range(100)} == {(1, 2)}


@pytest.mark.parametrize(
    ("weight", "why"), [(1e308, "total overflows"), (1e-320, "total underflows"), (0, "above 0")]
)
def test_a_refusal_names_the_condition_that_the_weights_miss(weight, why):
    with np.errstate(all="ignore"), pytest.raises(ValueError, match=why):
        draws().choose(ALL, np.array([[1, 1, 1], [weight] * 3], float))
