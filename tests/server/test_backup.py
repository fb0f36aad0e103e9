import io
import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from arena_proto.errors import InputError
from arena_server import backup
from arena_server.grading.exports import people_rows
from arena_server.people import enrolment
from arena_server.store import Store
from arena_server.store.store import write_settings
from release.releases import RELEASES, arena, unpack


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "store", create=True)
    enrolment.invite(made, "ada")
    return made


def dump(folder):
    with Store(folder, read_only=True).database.reading() as db:
        return list(db.iterdump())


@pytest.mark.parametrize("kind", ["contest", "tournament"])
def test_a_restored_store_holds_all_that_the_original_does(kind, tmp_path):
    original = unpack(RELEASES[0], tmp_path) / kind
    arena("backup", tmp_path / "kept", "--store", original)
    arena("restore", tmp_path / "kept", "--store", tmp_path / "new")
    assert dump(tmp_path / "new") == dump(original)
    assert arena("export", tmp_path / "new") == arena("export", original)
    with closing(sqlite3.connect(original / "arena.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)  # It was not upgraded.
    for file in (tmp_path / "kept", tmp_path / "new" / "arena.sqlite"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_each_backup_of_a_store_in_use_is_of_one_moment_and_replaces_the_last(store, tmp_path):
    stop, seen = threading.Event(), []

    def write(count):
        with store.database.writing() as db:
            write_settings(
                db, {"first": count, "padding": "x" * 50_000 + str(count), "last": count}
            )

    def keep_writing():
        while not stop.wait(0.002):
            write(store.setting("first") + 1)

    with store.held():
        write(0)
        (writer := threading.Thread(target=keep_writing)).start()
        try:
            while len(set(seen)) < 4:
                committed = store.setting("first")
                arena("backup", tmp_path / "kept", "--store", store.folder)
                arena("restore", tmp_path / "kept", "--store", new := tmp_path / str(len(seen)))
                seen.append(Store(new).setting("first"))
                assert Store(new).setting("last") == seen[-1] >= committed
        finally:
            stop.set()
            writer.join()


def test_a_backup_can_pass_through_a_pipe(store, tmp_path):
    backup.send_backup(store.folder, pipe := io.BytesIO())
    backup.restore(io.BytesIO(pipe.getvalue()), "the input", tmp_path / "new")
    assert [row["id"] for row in people_rows(Store(tmp_path / "new"))] == ["ada"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("grades.csv", "is no backup"),
        ("store", "is no backup"),
        ("store/arena.sqlite", "a store's own file"),
        ("store/arena.sqlite-wal", "a store's own file"),
        ("nowhere/kept", "no folder"),
    ],
)
def test_a_backup_replaces_no_other_file(store, tmp_path, name, cause):
    (tmp_path / "grades.csv").write_text("ada,1")
    with pytest.raises(InputError, match=cause):
        backup.back_up(store.folder, tmp_path / name)
    assert (tmp_path / "grades.csv").read_text() == "ada,1"


def damage(file):
    with closing(sqlite3.connect(file)) as db:
        [page] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'entrants'").fetchone()
    content = bytearray(file.read_bytes())
    content[(page - 1) * 4096 : page * 4096] = bytes(4096)
    return bytes(content)


def test_a_damaged_store_does_not_replace_a_good_backup(store, tmp_path):
    backup.back_up(store.folder, kept := tmp_path / "kept")
    good = kept.read_bytes()
    store.database.path.write_bytes(damage(store.database.path))
    with pytest.raises(InputError, match="damaged"):
        backup.back_up(store.folder, kept)
    assert kept.read_bytes() == good
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "store"]


def test_a_backup_that_was_changed_on_its_way_makes_no_store(store, tmp_path):
    backup.back_up(store.folder, kept := tmp_path / "kept")
    good = kept.read_bytes()
    by_a_terminal = good.replace(b"\n", b"\r\n")
    for bad in (b"", b"ada,1", good[:-100], good[:-4096], by_a_terminal, damage(kept)):
        with pytest.raises(InputError, match="the input is damaged"):
            backup.restore(io.BytesIO(bad), "the input", tmp_path / "new")
        assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "store"]


@pytest.mark.parametrize(
    "change",
    [
        "settings SET value = CAST(x'22ff22' AS TEXT) WHERE name = 'name'",
        "settings SET value = '{' WHERE name = 'key'",
        "settings SET value = '{}' WHERE name = 'contest'",
        "settings SET value = '[1]' WHERE name = 'sandbox'",
        "plan SET pairing = '{}'",
        "pairings SET pairing = replace(pairing, 'horizon', 'horizoo')",
        "matches SET curve = x'ff'",
        "matches SET faults = '['",
        "environments SET description = id",
        "strategies SET spec = '('",
        "strategies SET id = id || 'x'",
        "files SET content = x'ff'",
        "submissions SET log = CAST(x'ff' AS TEXT)",
    ],
)
def test_a_store_with_a_damaged_value_is_neither_backed_up_nor_restored(change, tmp_path):
    folder = unpack(RELEASES[0], tmp_path) / "contest"
    with (database := Store(folder).database).writing() as db:
        assert db.execute(f"UPDATE {change}").rowcount
    with pytest.raises(InputError, match="damaged, so no backup"):
        backup.back_up(folder, tmp_path / "kept")
    with pytest.raises(InputError, match="the input is damaged"):
        backup.restore(io.BytesIO(database.path.read_bytes()), "the input", tmp_path / "new" / "s")
    assert not {"kept", "new"} & {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("left", ["arena.sqlite", "arena.sqlite-wal"])
def test_restoring_refuses_a_folder_with_any_part_of_a_store(store, tmp_path, left, capsys):
    backup.back_up(store.folder, tmp_path / "kept")
    (tmp_path / left).write_text("old")
    arena("restore", tmp_path / "kept", "--store", tmp_path, status=2)
    assert f"move away {left}" in capsys.readouterr().err
    assert (tmp_path / left).read_text() == "old"
