"""A program written against a release keeps working."""

import contextlib
import json
import sqlite3
from importlib.metadata import version

import pytest

from release import built_ins
from release.interface import breaks, interface
from release.releases import HERE, RELEASES, arena, unpack


def recorded(release, name):
    return json.loads((HERE / release / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def now(tmp_path_factory):
    return interface(tmp_path_factory.mktemp("interface"))


@pytest.mark.parametrize("release", RELEASES)
def test_the_interface_has_only_grown(release, now):
    assert breaks(recorded(release, "interface"), now) == []


def test_a_loss_or_a_new_demand_is_a_break_and_an_addition_is_none():
    released = {"play": ["requires learner", "seed is argument 1", "seed=None"]}
    assert not breaks(released, {"play": ["seed is argument 1", "seed=None", "x=1"], "new": []})
    assert breaks(released, {}) == ["play is gone"]
    assert breaks(released, {"play": ["requires x", "seed is argument 2", "seed=None"]}) == [
        "play has lost: seed is argument 1",
        "play now requires x",
    ]


def store_format(folder):
    with contextlib.closing(sqlite3.connect(folder / "arena.sqlite")) as db:
        queries = "PRAGMA user_version", "SELECT sql FROM sqlite_master ORDER BY name"
        return [db.execute(query).fetchall() for query in queries]


@pytest.mark.parametrize("release", RELEASES)
def test_another_interface_or_store_format_has_another_version(release, now, tmp_path):
    arena("invite", "ada", "--store", tmp_path / "new")
    released = (
        recorded(release, "interface"),
        store_format(unpack(release, tmp_path) / "tournament"),
    )
    unchanged = (now, store_format(tmp_path / "new")) == released
    assert unchanged or version("bandit-arena") != release, "raise the version in pyproject.toml"


@pytest.mark.parametrize("release", RELEASES)
def test_each_built_in_plays_the_same_match_on_the_same_seed(release, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(release, tmp_path))
    changed = {}
    for case, released in recorded(release, "built_ins").items():
        figures = built_ins.figures(json.loads(case))
        for name, values in released.items():
            # A convex game's best point is found to within 1e-6 of its loss.
            if figures[name] != pytest.approx(values, abs=1e-5 if "regret" in name else 1e-7):
                changed[case, name] = values, figures[name]
    assert changed == {}
