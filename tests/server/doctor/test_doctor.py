import os
import shutil
import socket
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from arena_proto.errors import HostError
from arena_server.doctor import checks
from arena_server.store import Store, disk
from release.releases import arena
from serving import CONTEST, serving

HOSTING = ["sandbox", "languages", "open files", "store", "disk space", "local disk", "locks"]


def lines(*words, status):
    """Each check's verdict and what it says, by its name."""
    printed = arena("doctor", *words, status=status).splitlines()
    return {line[9:20].strip(): (line[:8].strip(), line[21:]) for line in printed}


def verdicts(found):
    return {name: verdict for name, (verdict, _) in found.items()}


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    for name in ("ARENA_SERVER", "ARENA_TOKEN", "ARENA_TLS", "ARENA_TLS_ROOTS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def no_match(monkeypatch):
    """Leaves out the check that starts two bots."""
    monkeypatch.setattr(checks, "check_match", lambda: "left out")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    contest = CONTEST + "[limits]\npractice_matches = 7\n"
    with serving(tmp_path_factory.mktemp("doctor"), contest) as running:
        yield running


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_every_check_passes_beside_a_running_server_and_leaves_nothing(server):
    flags = "--store", server.store, "--server", server.address
    found = lines(*flags, "--token", server.remote("ada").token, status=0)
    assert verdicts(found) == dict.fromkeys(["match", *HOSTING, "server", "token"], "ok")
    assert "all 7 practice matches" in found["open files"][1]
    assert '"Course", which takes Python' in found["server"][1]
    assert found["languages"][1].startswith("this contest takes Python (.py)")
    assert '"ada"' in found["token"][1]
    assert not list(server.store.glob(".*"))


def test_an_entrant_is_told_of_a_wrong_token_and_needs_no_sandbox(server, no_match, monkeypatch):
    monkeypatch.setenv("ARENA_SERVER", server.address)
    assert lines(status=0)["token"][0] == "skipped"
    monkeypatch.setenv("ARENA_TOKEN", "arena_" + "0" * 40)
    found = lines(status=1)
    assert list(verdicts(found).values()) == ["ok", "skipped", "ok", "FAILED"]
    assert "ask the host for a new one" in found["token"][1]


def test_a_server_that_does_not_answer_fails(no_match):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        verdict, text = lines("--server", f"127.0.0.1:{deaf.getsockname()[1]}", status=1)["server"]
    assert verdict == "FAILED"
    assert "add --tls" in text


def test_a_host_gets_the_remedy_of_each_failure_in_one_run(tmp_path, monkeypatch):
    (tmp_path / "contest.toml").write_text(CONTEST + "[sandbox]\ndisk_mb = 3\n")
    (tmp_path / "mounts").write_text("home:/ / nfs4 rw 0 0\n")
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))  # No Python can start.
    monkeypatch.setattr(checks, "raise_limit", lambda: 1024)
    monkeypatch.setattr(disk, "MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5 * 2**20))
    words = tmp_path / "contest.toml", "--store", tmp_path / "file" / "store", "--workers", 2
    found = lines(*words, status=1)
    remedies = {
        "match": "a new virtual environment",
        "sandbox": "bwrap is not installed",
        "open files": "87 of 256 practice matches at once; lower practice_matches, or raise",
        "store": "name another folder",
        "disk space": "only 5 MiB are free",
        "local disk": "network file system (nfs4)",
        "locks": "name another folder",
    }
    assert verdicts(found) == dict.fromkeys(remedies, "FAILED") | dict.fromkeys(
        ["languages", "server"], "skipped"
    )
    assert [name for name, remedy in remedies.items() if remedy not in found[name][1]] == []


def test_a_folders_file_system_is_that_of_the_last_and_deepest_mount(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MOUNTS", mounts := tmp_path / "mounts")
    assert disk.check_local(tmp_path) is None
    (tmp_path / "my share").mkdir()
    (tmp_path / "my").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "my share")
    share = rf"{tmp_path}/my\040share"
    mounts.write_text(f"a {share} autofs rw 0 0\nb {share} cifs rw 0 0\nc / ext4 rw 0 0\n")
    assert "ext4" in disk.check_local(tmp_path / "my")
    with pytest.raises(HostError, match="cifs"):
        disk.check_local(tmp_path / "link" / "new" / "store")


def test_a_lock_that_keeps_nobody_out_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "locked", nullcontext)
    with pytest.raises(HostError, match="does not keep a second process out"):
        disk.check_locks(tmp_path)


def test_a_store_of_another_user_fails(tmp_path, monkeypatch):
    Store(tmp_path, create=True)
    monkeypatch.setattr(os, "access", lambda *_: False)  # The tests may run as root.
    with pytest.raises(HostError, match=r"arena\.sqlite; change its owner"):
        disk.check_writing(tmp_path)


@pytest.mark.parametrize("cut", [True, False])
def test_a_damaged_store_fails_its_own_check_alone(tmp_path, no_match, cut):
    with (database := Store(tmp_path, create=True).database).writing() as db:
        db.execute("INSERT INTO settings VALUES ('contest', '{')")
    if cut:
        database.path.write_bytes(database.path.read_bytes()[:-100])
    found = lines("--store", tmp_path, "--sandbox", "none", status=1)
    assert [name for name, (_, text) in found.items() if "arena.sqlite" in text] == ["store"]
    assert (found["store"][0], found["sandbox"][0]) == ("FAILED", "ok")
