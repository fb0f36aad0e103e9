"""A store that is shared, read-only or damaged, and one whose key is still secret."""

import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import arena_server
from arena_proto.errors import InputError
from arena_server.contest.phases import move_on
from arena_server.contest.terms import Terms
from arena_server.seating.drivers import InProcess
from arena_server.store import Store
from commands import ARENA
from release.releases import arena, rows, unpack

PLAY = {"adversaries": "bernoulli", "horizon": 5, "replicates": 2, "in_process": True}


@pytest.fixture
def store(tmp_path):
    arena_server.tournament(store=tmp_path / "store", learners="uniform", **PLAY)
    return tmp_path / "store"


def change(store, statement, *values):
    with closing(sqlite3.connect(store / "arena.sqlite")) as db, db:
        return db.execute(statement, values).fetchall()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_second_tournament_on_a_store_in_use_is_refused_and_changes_nothing(tmp_path, capsys):
    file, store = tmp_path / "b.toml", tmp_path / "store"
    file.write_text('learners = "exp3"\nadversaries = "parity"')
    attempts = []

    def second(*_):
        if not attempts:
            attempts.append(arena("tournament", file, "--store", store, "--in-process", status=2))

    record = arena_server.tournament(store=store, learners="uniform", progress=second, **PLAY)
    assert "another arena is using the store" in capsys.readouterr().err
    assert [(p.pairing.learner.label, len(p.results)) for p in record.played] == [("uniform", 2)]


def test_an_unseeded_tournament_started_twice_at_once_draws_one_key(tmp_path):
    def start():
        return arena_server.tournament(store=tmp_path / "store", learners="uniform", **PLAY)

    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(start) for _ in range(2)]
    refusals = [str(run.exception()) for run in runs if run.exception()]
    assert len(refusals) < 2 and all("another arena" in refusal for refusal in refusals)
    assert len(change(tmp_path / "store", "SELECT id FROM pairings")) == 1


def test_a_tournament_does_not_take_over_a_store_that_began_while_it_was_planning(
    tmp_path, monkeypatch
):
    def other_run(*_):
        monkeypatch.undo()
        arena_server.tournament(store=tmp_path, learners="uniform", **PLAY)

    monkeypatch.setattr("arena_server.tournaments.run.check_apart", other_run)
    with pytest.raises(InputError, match="another arena began the store"):
        arena_server.tournament(store=tmp_path, learners="uniform", **PLAY)
    assert len(change(tmp_path, "SELECT id FROM pairings")) == 1


@pytest.mark.parametrize("kind", ["new", "killed_server_of_format_1"])
def test_a_store_on_a_read_only_mount_exports_whole(store, tmp_path, kind):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is absent")
    if kind != "new":
        store = unpack("0.1.0", tmp_path / "released") / "contest"
    mounted = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", store, store]
    done = subprocess.run([*mounted, *ARENA, "export", store], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert rows(done.stdout) == rows(arena("export", store)) != []


@pytest.mark.parametrize(
    ("keep", "message"),
    [(0, "is empty"), (-100, "is cut short"), (-4096, "is damaged"), (4096, "is damaged")],
)
def test_a_store_that_is_cut_short_is_refused_and_left_alone(store, keep, message, capsys):
    file = store / "arena.sqlite"
    os.truncate(file, keep % file.stat().st_size)
    before = contents(store)
    for command in ("export", "report"):
        assert arena(command, store, status=2) == ""
        assert message in capsys.readouterr().err
    with pytest.raises(InputError, match=message):
        arena_server.tournament(store=store, learners="uniform", **PLAY)
    assert contents(store) == before


def test_another_programs_database_is_refused_and_left_alone(tmp_path):
    change(tmp_path, "CREATE TABLE recipes (name)")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="is a database, but no store"):
        Store(tmp_path, create=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("bit", [0x01, 0x80])
def test_any_damaged_byte_of_the_plan_is_refused(store, bit):
    [(text,)], kept = change(store, "SELECT pairing FROM plan"), Store(store)
    with closing(sqlite3.connect(store / "arena.sqlite", isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        for at in range(len(text)):
            damaged = bytearray(text.encode())
            damaged[at] ^= bit
            db.execute("UPDATE plan SET pairing = CAST(? AS TEXT)", [damaged])
            with pytest.raises(InputError, match="is damaged"):
                kept.record()


@pytest.mark.parametrize(
    "damage",
    [
        "plan SET pairing = substr(pairing, 2)",
        "matches SET curve = substr(curve, 9)",
        "matches SET opening = substr(opening, 9)",
        "matches SET best_action = '['",
        "matches SET faults = '[{}]'",
        "matches SET loss = 'x'",
        "environments SET description = '3'",
        "settings SET value = '{'",
    ],
)
def test_a_damaged_value_gives_a_message_and_status_2(store, damage, capsys):
    change(store, f"UPDATE {damage}")
    arena("export", store, "--curves", status=2)
    assert "is damaged" in capsys.readouterr().err


def test_a_replay_with_another_score_names_lanes_and_play_in_process(store):
    change(store, "UPDATE matches SET policy_regret = policy_regret + 1")
    printed = arena("replay", store, rows(arena("export", store))[0]["match"], status=1)
    assert all(cause in printed for cause in ("its seed", "lanes", "--in-process", "library"))


def test_no_output_holds_a_contests_keys_until_it_is_closed(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(Terms, "driver", lambda *_: InProcess())
    folder = unpack("0.1.0", tmp_path) / "contest"
    store = Store(folder)
    terms = Terms.kept_in(store)
    match = rows(arena("export", folder))[0]["match"]

    def outputs():
        frame = arena_server.frame(folder)
        return {
            "replay": arena("replay", folder, match, "--trace", tmp_path / "trace.csv"),
            "trace": (tmp_path / "trace.csv").read_text(),
            "matches": arena("export", folder),
            "curves": arena("export", folder, "--curves"),
            "standings": arena("export", folder, "--standings"),
            "submissions": arena("export", folder, "--submissions", tmp_path / "code"),
            "frame": frame.to_csv() + repr(frame.attrs),
            "record": repr([vars(each.pairing) for each in store.record().played]),
            "errors": capsys.readouterr().err,
        }

    def report():
        arena("report", folder)
        return (folder / "report.html").read_text(encoding="utf-8")

    def with_a_key(texts):
        keys = terms.key, terms.final_key
        return [name for name, text in texts.items() if any(key in text for key in keys)]

    assert with_a_key(outputs() | {"report": report()}) == []
    move_on(store, "open", "final")
    assert with_a_key(outputs()) == []
    move_on(store, "final", "closed")
    assert with_a_key(outputs() | {"report": report()}) == ["replay", "record", "report"]
