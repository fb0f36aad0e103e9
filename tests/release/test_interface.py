"""A program written against a release keeps working."""

import json
from importlib.metadata import version

import pytest
from packaging.version import Version

from arena_proto.spec import parse
from release import built_ins
from release.interface import breaks, interface
from release.releases import HERE, RELEASES, code_digest, unpack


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


@pytest.mark.parametrize("release", RELEASES)
def test_code_that_differs_from_a_release_has_a_later_version(release):
    unchanged = code_digest() == (HERE / release / "code.sha256").read_text().strip()
    later = Version(version("bandit-arena")) > Version(release)
    assert unchanged or later, "raise the version in pyproject.toml, and install again"


@pytest.mark.parametrize("release", RELEASES)
def test_each_built_in_of_a_release_has_a_recorded_match(release):
    specs = {name[5:] for name in recorded(release, "interface") if name.startswith("spec ")}
    cases = map(json.loads, recorded(release, "built_ins"))
    seated = [parse(case[seat]) for case in cases for seat in ("learner", "adversary")]
    assert {inner.name for spec in seated for inner in spec.walk()} == specs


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
