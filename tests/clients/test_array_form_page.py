"""What docs/bots.md says of the array form: its example, `add_in_order` and `Draws`."""

import re
from pathlib import Path

import numpy as np

from arena_clients import Draws, add_in_order
from arena_proto.needs import Settings
from arena_server.check import check, find_seat
from arena_server.seating.drivers import InProcess

PAGE = (Path(__file__).parents[2] / "docs" / "bots.md").read_text("utf-8")


def test_the_example_passes_the_check_with_its_holds_cut_in_pieces(tmp_path):
    [code] = [c for c in re.findall(r"```python\n(.*?)```", PAGE, re.S) if "(LaneLearner)" in c]
    (bot := tmp_path / "batches.py").write_text(code, encoding="utf-8")
    strategy, hello = find_seat(str(bot), Path(), InProcess())
    verdict = check(strategy, Settings(), InProcess(), seed="1", hello=hello)
    assert verdict.passed, verdict.text()
    passed = {finding.probe for finding in verdict.findings if finding.outcome == "passed"}
    assert {"calls to observe", "lanes"} <= passed


def test_add_in_order_ignores_a_cut_that_changes_a_plain_sum():
    total, observed = np.zeros(1), np.array([[0.1, 0.2, 0.3]])
    first, rest = observed[:, :1], observed[:, 1:]
    assert first.sum(axis=1) + rest.sum(axis=1) != observed.sum(axis=1)
    assert add_in_order(add_in_order(total, first), rest) == add_in_order(total, observed)
    assert (total.tolist(), observed.tolist()) == ([0], [[0.1, 0.2, 0.3]])


def test_a_lane_draws_the_same_alone_and_beside_lanes_that_draw_at_other_times():
    def normals(*seeds):
        rngs = [np.random.default_rng(seed) for seed in seeds]
        return Draws(rngs, np.random.Generator.standard_normal, (3,))

    alone, crowd = normals(7), normals(5, 7, 9)
    for _ in range(1_100):  # Past the end of the first block of draws.
        together = crowd.next()
        assert together.shape == (3, 3)
        assert together[1].tolist() == alone.next()[0].tolist()
        crowd.next(np.array([0, 2]))
