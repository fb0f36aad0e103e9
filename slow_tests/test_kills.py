"""A server that is killed loses nothing."""

import runpy
from pathlib import Path

import pytest

KILLS = Path(__file__).parents[1] / "benchmarks" / "kills.py"


@pytest.mark.timeout(1200)
def test_after_a_kill_in_each_phase_nothing_is_lost_or_doubled_and_the_grades_are_the_same(
    tmp_path,
):
    run, wrong = runpy.run_path(str(KILLS))["compare"](tmp_path, kills=3, seed=0)
    assert wrong == []
    assert run.killed == {"trials": 1, "ranked matches": 1, "final": 1}
    assert [trial for _, trial, _ in run.outcome["trials"]] == ["failed", "failed", "passed"]
    grades = [row for row in run.outcome["grades after the final"] if "matches" in row]
    assert [(row["version"], row["matches"]) for row in grades if row["entrant"]] == [(3, 2)]
