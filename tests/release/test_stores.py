"""A store that a release wrote opens whole, exports, reports, replays and plays on."""

import json

import pytest

import arena_server
from arena_server.contest.opening import open_contest
from release import stores
from release.interface import breaks
from release.releases import HERE, RELEASES, arena, rows, unpack


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def folder(release, tmp_path):
    return unpack(release, tmp_path)


def released(folder, name):
    return rows((folder / f"{name}.csv").read_text(encoding="utf-8"))


def numbers(cell):
    try:
        value = json.loads(cell)
    except ValueError:
        return cell
    return value if isinstance(value, list) else [value]


def assert_exports(folder, store, recorded, tolerance, ignored=()):
    """Each export has the release's columns first and in their order, and the release's values."""
    for name, text in stores.exports(folder / store).items():
        wanted, found = released(folder, f"{recorded}/{store}-{name}"), rows(text)
        assert list(found[0])[: len(wanted[0])] == list(wanted[0])
        for was, now in zip(wanted, found, strict=True):
            for column in (c for c in was if c not in ignored and now[c] != was[c]):
                # Near its bottom a bowl is flat, so the best point is less certain than its loss.
                near = tolerance**0.5 if column == "best_action" else tolerance
                same = pytest.approx(numbers(was[column]), abs=near, rel=0)
                assert numbers(now[column]) == same, (name, column, was)


@pytest.mark.parametrize("store", ["tournament", "contest", "closed"])
def test_it_exports_the_releases_columns_and_values(folder, store):
    assert_exports(folder, store, "exported", 1e-12)
    assert len(arena_server.frame(folder / store)) == len(
        released(folder, f"exported/{store}-matches")
    )


def test_a_closed_contest_keeps_its_standings_when_it_is_served_and_ruled_on(folder):
    store = folder / "closed"
    with open_contest(None, store, "none", workers=1):
        pass
    for words in (["disqualify", "ada"], ["disqualify", "ada", "--undo"], ["close"]):
        arena(*words, "--store", store)
    assert_exports(folder, "closed", "exported", 1e-12)
    grades = rows(arena("export", store, "--grades"))
    assert [(row["id"], row["status"]) for row in grades] == [
        ("ada", "graded"),
        ("bob", "graded"),
        ("Zoë", "withdrawn"),
    ]


def test_it_reports_every_entry_and_fault(folder):
    arena("report", folder / "tournament")
    page = (folder / "tournament" / "report.html").read_text(encoding="utf-8")
    for words in ("Zoë", "bowl", "prices.csv", "exited with status 3", "猫", "outside [0, 1]"):
        assert words in page


def test_a_contest_reports_its_entrants(folder):
    arena("report", folder / "contest")
    page = (folder / "contest" / "report.html").read_text(encoding="utf-8")
    assert all(label in page for label in (">ada<", ">bob<", ">patient<", ">coins<"))


@pytest.mark.parametrize(
    ("store", "learner", "adversary"),
    [
        ("tournament", "Zoë's", "table"),
        ("tournament", "bots/faulty.py:Exits", "bots/faulty.py:Shortchanges"),
        ("contest", "ada", "bob"),
    ],
)
def test_it_replays_from_its_own_copies_of_the_files(folder, store, learner, adversary):
    match = next(
        row["match"]
        for row in released(folder, f"exported/{store}-matches")
        if row["learner"] == learner and row["adversary"].startswith(adversary)
    )
    assert "identical" in arena("replay", folder / store, match)


def test_a_tournament_plays_only_what_is_new_and_as_the_release_does(folder):
    before = released(folder, "exported/tournament-matches")
    added = sum(int(row["horizon"]) for row in before if row["replicate"] == "0")
    assert stores.play_tournament_on(folder) == added
    assert_exports(folder, "tournament", "played_on", 1e-5, ignored=["fault_reason"])


def test_a_contest_ends_with_the_releases_grades_and_its_routes_have_only_grown(release, folder):
    saved = rows(arena("export", folder / "contest", "--submissions", folder / "code"))
    assert [row["trial"] for row in saved] == ["passed", "failed", "passed", "pending"]
    kept = folder / "code" / "bob" / "adversary-1" / "bob.py"
    assert kept.read_bytes() == (folder / "bots" / "bob.py").read_bytes()

    routes = stores.play_contest_on(folder)
    assert_exports(folder, "contest", "played_on", 1e-9)
    assert breaks(json.loads((HERE / release / "routes.json").read_text()), routes) == []
