"""Bots with the same text in different places, each with its own data beside it."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import arena_server
from arena_server.contest.file import read_terms
from arena_server.scheduling.planner import Planner
from arena_server.strategies.entries import enter_all

BOT = """
import importlib, pathlib
from arena_clients import Learner
class Mine(Learner):
    def act(self):
        return {}
"""
OPENS = "int((pathlib.Path(__file__).parent / 'settings.py').read_text()[-1])"
IMPORTS = "importlib.import_module('settings').ARM"
ARM_0_IS_FREE = "bernoulli(means=[0, 1])"


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    for arm, name in enumerate("ab"):
        Path(name).mkdir()
        Path(name, "bot.py").write_text(BOT.format(getattr(request, "param", OPENS)))
        Path(name, "settings.py").write_text(f"ARM = {arm}")


def played(names):
    keys = {"adversaries": [ARM_0_IS_FREE], "horizon": 10, "replicates": 1, "in_process": True}
    learners = [f"{name}/bot.py" for name in names]
    return arena_server.tournament(store="store", learners=learners, workers=1, **keys).played


@pytest.mark.parametrize("copies", [OPENS, IMPORTS], indirect=True)
@pytest.mark.parametrize("runs", [["ab", "ba", "b", "a"], ["a", "b", "a", "ab"]])
def test_each_copy_gets_its_own_score_whether_listed_together_or_in_turn(runs):
    for names in runs:
        assert [s.matches[0].loss for s in played(names)] == [10 * (n == "b") for n in names]


def test_a_bot_that_moves_keeps_its_matches_and_so_does_one_whose_copy_is_gone():
    [first], [second] = played("a"), played("b")
    Path("a").rename("c")
    assert [played(name)[0].pairing.id for name in "bc"] == [second.pairing.id, first.pairing.id]


@pytest.mark.parametrize(
    ("specs", "confined"),
    [
        (["a/bot.py", "b/bot.py"], True),
        (["a/bot.py", "b/../a/bot.py"], False),
        (['table("a/bot.py")', 'table("b/bot.py")'], False),
    ],
)
def test_entries_that_can_open_no_different_files_are_one_strategy(specs, confined):
    loaded = enter_all("adversary", [(spec, None) for spec in specs], Path())
    entries = Planner(SimpleNamespace(confines=lambda _: confined)).enter(loaded)
    assert {entry.strategy for entry in entries} == {loaded[0][1].id}


@pytest.mark.parametrize(
    "listed",
    [
        'learners = ["a/bot.py", "b/bot.py"]',
        'learners = ["a/bot.py"]\n[contest]\npractice = [{ spec = "b/bot.py", seat = "learner" }]',
    ],
)
def test_each_copy_in_a_contests_house_is_started_from_its_own_folder(listed):
    Path("contest.toml").write_text(f'adversaries = ["{ARM_0_IS_FREE}"]\n{listed}')
    terms, strategies = read_terms(Path("contest.toml"), None)
    places = {strategy.id: strategy.places for strategy in strategies}
    entries = terms.house["learner"] + terms.practice["learner"]
    assert [places[entry.strategy] for entry in entries] == [("a/bot.py",), ("b/bot.py",)]
