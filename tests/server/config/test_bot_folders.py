"""Other people's bots: as uploaded files, and as a folder that a tournament enters."""

import shutil
from dataclasses import replace

import pytest

import arena_server
from arena_proto.errors import InputError
from arena_proto.rules import ADVERSARY, LEARNER
from arena_proto.spec import StrategyKind
from arena_server.config.bot_folders import check_apart, expand_patterns
from arena_server.config.file import ListedEntry
from arena_server.config.sandbox import SandboxSection
from arena_server.sandbox import check_secret, open_sandbox
from arena_server.seating.drivers import OverGrpc
from arena_server.store import Store
from arena_server.strategies import from_files, load
from arena_server.tournaments.replay import replay
from commands import arena_here
from guards import EXP3, SETUP, bernoulli, script

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

# Its score tells whether it can see the tournament's file, and whether it shares a process.
TELLTALE = """
import os
from arena_clients import Learner

made = []

class Telltale(Learner):
    def start(self):
        made.append(self)

    def act(self):
        assert len(made) == 1 and not os.path.exists(open("target.txt").read())
        return 0
"""
HEIR = b"from arena_clients.learners.exp3 import Exp3\nclass Mine(Exp3): ..."
CRASHER = EXP3.decode() + "        raise ValueError('\\x1b[2J')\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def test_uploaded_files_are_never_run(tmp_path):
    bot = from_files(LEARNER, {"mine.py": f"open({str(tmp_path / 'ran')!r}, 'w')".encode()})
    assert bot.kind is not StrategyKind.INSTALLED
    assert not (tmp_path / "ran").exists()


def test_an_archive_from_finder_or_explorer_is_the_same_bot():
    clean = from_files(LEARNER, {"mine.py": EXP3, "data/w.txt": b"1"})
    finder = {"a/mine.py": EXP3, "a/data/w.txt": b"1", "a/.DS_Store": b"", "__MACOSX/a/._m": b""}
    explorer = {"a\\data\\w.txt": b"1", "a\\mine.py": EXP3, "a\\__pycache__\\mine.pyc": b""}
    assert from_files(LEARNER, finder) == from_files(LEARNER, explorer) == clean


def test_a_bots_id_depends_on_its_seat_names_and_content():
    variants = [
        (LEARNER, {"bot.py": EXP3, "w": b"1"}),
        (LEARNER, {"bot.py": EXP3, "w": b"2"}),
        (LEARNER, {"bot.py": EXP3, "v": b"1"}),
        (ADVERSARY, {"bot.py": EXP3, "w": b"1"}),
    ]
    assert len({from_files(*variant).id for variant in variants}) == 4


@pytest.mark.parametrize(
    ("files", "main", "chosen"),
    [
        ({"a.py": b"", "lib/b.py": EXP3}, None, "a.py"),
        ({"main.py": b"", "mine.py": EXP3}, None, "mine.py"),
        ({"base.py": EXP3, "bot.py": b"class Mine(Exp3): ..."}, None, "bot.py"),
        ({"a.py": EXP3, "b.py": EXP3}, "b.py:Exp3", "b.py:Exp3"),
        ({"main.py": b"", "mine.py": b"class Mine(Log, Learner): ..."}, None, "mine.py"),
        ({"main.py": b"", "mine.py": b"\xef\xbb\xbfclass M(\r\n Learner): ..."}, None, "mine.py"),
        ({"main.py": b"", "mine.py": HEIR}, None, "mine.py"),
        ({"notes.py": b'"""\nclass Mine(Learner):\n"""', "mine.py": HEIR}, None, "mine.py"),
        ({"rival.py": HEIR, "mine.py": EXP3}, None, "mine.py"),
        ({"main.py": b"class Tuned(Mine): ...", "base.py": HEIR}, None, "main.py"),
        ({"main.py": b"", "mine.py": b"class Mine(Learner): oops("}, None, "mine.py"),
        ({"main.py": b"", "mine.py": EXP3 + b"#" * 2**18}, None, "mine.py"),
    ],
)
def test_the_file_that_holds_the_bot_is_found(files, main, chosen):
    assert from_files(LEARNER, files, main).spec.args[0].endswith(f"/{chosen}")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no .py file"),
        ({"notes.txt": b""}, "no .py file"),
        ({"a.py": EXP3, "b.py": EXP3}, "cannot tell which of a.py, b.py"),
        ({"bot.py": b"", "bot.py/x": b""}, "both a file and a folder"),
        ({"a": b"", "a.py": b"", "a/b/c.py": b""}, '"a" is the name of both'),
        *(({name: b""}, "no name for a file") for name in ("../a.py", "x\\..\\..\\a.py", "/a.py")),
        ({"C:\\a.py": b""}, "no name for a file"),
        ({"a\0.py": b""}, "cannot be printed"),
        ({"a" * 300 + ".py": b""}, "too long"),
    ],
)
def test_files_that_make_no_bot_are_refused(files, message):
    with pytest.raises(InputError, match=message):
        from_files(LEARNER, files)


def test_a_pattern_enters_each_file_and_folder_under_its_own_name(tmp_path):
    names = ["ann.py", "bo (2)/bot.py", "notes.txt", ".git/x.py", "__MACOSX/bot.py"]
    write(tmp_path / "in", dict.fromkeys(names, ""))

    def labels(pattern):
        return [one.label for one in expand_patterns([ListedEntry(spec=pattern)], tmp_path)]

    assert labels("in/*") == labels("in\\*") == ["ann", "bo (2)"]
    assert labels("in/*/bot.py") == ["bo (2)"]
    with pytest.raises(InputError, match="no Python file or folder matches"):
        labels("out/*")


def test_a_bot_cannot_take_another_entry_into_its_sandbox(tmp_path):
    write(tmp_path, {"ann.py": "import shared", "bo.py": "import ann", "shared.py": ""})
    ann, bo = (load(LEARNER, name, tmp_path) for name in ("ann.py", "bo.py"))
    check_apart([ann], [])
    with pytest.raises(InputError, match=r"bo\.py would be able to read .*ann\.py"):
        check_apart([ann, bo], [])


def test_a_bot_cannot_take_the_tournaments_file_into_its_sandbox(tmp_path):
    write(tmp_path, {"bot.py": "", "t.toml": "seed = 1"})
    with pytest.raises(InputError, match=r"able to read .*t\.toml"):
        check_apart([load(LEARNER, 'file(".")', tmp_path)], [tmp_path / "t.toml"])


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("in/lib.py", "private/x.py"),
        ("in/lib", "private"),
        ("in/bo/data.txt", "private/x.py"),
        ("in/cy", "private"),
    ],
)
def test_a_link_among_the_bots_is_refused(tmp_path, link, target):
    write(tmp_path, {"in/ann.py": "import lib.x", "in/bo/bot.py": "", "private/x.py": ""})
    (tmp_path / link).symlink_to(tmp_path / target)
    with pytest.raises(InputError, match="is a link"):
        listed = expand_patterns(
            [ListedEntry(spec=spec) for spec in ("in/a*", "in/*[oy]")], tmp_path
        )
        check_apart([load(LEARNER, one.spec, tmp_path) for one in listed], [])


@pytest.mark.parametrize("seed", [1, "f" * 31, "correct horse battery staple and more"])
def test_a_sandboxed_tournament_refuses_a_seed_that_could_be_found(seed):
    check_secret("f" * 32)
    with pytest.raises(InputError, match="32 hex digits"):
        arena_server.tournament(learners="exp3", adversaries="parity", seed=seed, sandbox={})


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("buble", {}, 'did you mean "bubblewrap"'),
        ("docker", {}, "needs an image"),
        ("bubblewrap", {"image": "course"}, "only the docker sandbox"),
    ],
)
def test_a_sandbox_that_makes_no_sense_is_bad_input(kind, keys, message):
    with pytest.raises(InputError, match=message):
        open_sandbox(kind, SandboxSection(**keys))


def test_only_strangers_code_is_confined_and_no_two_of_its_lanes_share_a_process():
    mine, house = (from_files(LEARNER, {name: EXP3}) for name in ("mine.py", "house.py"))
    host = OverGrpc(open_sandbox("none", SandboxSection()), house=frozenset([house.id]))
    assert [host.confines(bot) for bot in (mine, house, bernoulli())] == [True, False, False]
    assert [host.isolates(bot) for bot in (mine, house, bernoulli())] == [True, False, False]
    with pytest.raises(ValueError, match="one lane"):
        host.play(replace(SETUP, replicates=[0, 1]), script("pass"), bernoulli())


@needs_bubblewrap
def test_what_cannot_be_confined_is_refused():
    keys = {"adversaries": "parity", "sandbox": "bubblewrap"}
    with pytest.raises(InputError, match="in process cannot be confined"):
        arena_server.tournament(learners="exp3", in_process=True, **keys)
    with pytest.raises(InputError, match="name its file instead"):
        arena_server.tournament(learners=lambda: None, **keys)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    file = "replicates = 2\nlearners = ['in/*']\nadversaries = ['bernoulli']\ngame.horizon = 20"
    bots = {"ann/mine.py": TELLTALE, "ann/target.txt": str(folder / "t.toml")}
    write(folder / "in", {**bots, "bo.py": CRASHER, "cy.py": "# I ran out of time."})
    write(folder, {"t.toml": file})
    words = "tournament", "t.toml", "--store", "store", "--sandbox", "bubblewrap"
    return folder, arena_here(*words, cwd=folder)


@needs_bubblewrap
class TestAFolderOfBots:
    def test_each_bot_plays_confined_and_alone_and_no_fault_stops_the_run(self, run):
        folder, command = run
        assert command.returncode == 0, command.stderr
        faults = {
            played.pairing.learner.label: [result.fault is not None for result in played.results]
            for played in Store(folder / "store").record().played
        }
        assert faults == {"ann": [False, False], "bo": [True, True], "cy": [True, True]}
        assert "cy.py defines no learner" in command.stdout

    def test_a_traceback_is_shown_as_text_without_the_hosts_folders(self, run):
        _, command = run
        assert 'File "/bot/bo.py"' in command.stderr
        assert "\x1b" not in command.stderr + command.stdout

    def test_a_replay_is_confined_too(self, run):
        store = Store(run[0] / "store")
        assert replay(store, store.record().played[0].pairing.match_id(1)).agrees

    def test_a_second_run_is_confined_even_without_the_flag(self, run):
        folder, _ = run
        shutil.copytree(folder / "store", folder / "copy")
        keys = {"learners": ["in/a*"], "replicates": 3, "workers": 1}
        [played] = arena_server.tournament(folder / "t.toml", folder / "copy", **keys).played
        assert [result.fault for result in played.results] == [None] * 3
