"""`arena tournament`, its store, and what is played again."""

import csv
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import arena_server
from arena_server.store import Store
from commands import ARENA, arena, arena_here, wait_until

DATA = Path(__file__).parents[4] / "shared" / "data"
BOT = """
import time
from pathlib import Path
from arena_clients import Learner

class Mine(Learner):
    def __init__(self, name):
        self.name = name

    def start(self):
        with Path({folder!r}, "started").open("a") as log:
            print(self.name, file=log)
        while Path({folder!r}, "stall-" + self.name).exists():
            time.sleep(0.05)

    def act(self):
        return int(self.rng.integers(2))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(BOT.format(folder=str(tmp_path)))
    return tmp_path


def write_file(folder, *names):
    learners = ", ".join(f"""'file("mine.py", name="{name}")'""" for name in names)
    (file := folder / "t.toml").write_text(
        f'replicates = 3\nlearners = [{learners}]\nadversaries = ["bernoulli"]\ngame.horizon = 50'
    )
    return file


def started(folder):
    """The bots that have started a match since this was last asked."""
    log = folder / "started"
    names = set(log.read_text().split()) if log.exists() else set()
    log.unlink(missing_ok=True)
    return names


def figures(record):
    return [(played.pairing.learner.label, list(played.results)) for played in record.played]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_process_and_resumes_to_the_same_figures(folder, stop):
    file, store = write_file(folder, "a", "b", "c"), folder / "store"
    (folder / "stall-c").touch()
    command = [*ARENA, "tournament", file, "--store", store, "--workers", "2"]

    def two_are_stored():
        with suppress(arena_server.InputError, FileNotFoundError):
            stored = [len(played.results) for played in Store(store).record().played]
            return stored == [3, 3, 0] and "c" in (folder / "started").read_text()

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        wait_until(two_are_stored, 120)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
        assert "Traceback" not in run.communicate(timeout=60)[1]
    assert len(family) >= 4
    wait_until(lambda: not any(map(alive, family)))

    (folder / "stall-c").unlink()
    started(folder)
    assert arena_here(*command[len(ARENA) :]).returncode == 0
    assert started(folder) == {"c"}
    resumed = Store(store).record()
    seed = resumed.played[0].pairing.key
    assert figures(resumed) == figures(arena_server.tournament(file, seed=seed, in_process=True))


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_only_the_pairings_that_changed_are_played_again(folder):
    def run(*learners, **keys):
        keys = {"adversaries": ["bernoulli"], "horizon": 20, "replicates": 2} | keys
        how = {"store": folder / "store", "in_process": True}
        record = arena_server.tournament(learners=learners, **keys, **how)
        assert len(record.played) == len(learners)
        return started(folder)

    (folder / "other.py").write_text("import tuning\n" + (folder / "mine.py").read_text())
    (folder / "tuning.py").write_text("RATE = 1")
    a, b = f'file("{folder}/mine.py", name="a")', f'file("{folder}/other.py", name="b")'
    assert run(a) == {"a"}
    assert run(a) == set()
    assert run(a, b) == {"b"}
    assert run({"spec": a, "label": "Renamed"}, b) == set()
    (folder / "tuning.py").write_text("RATE = 2")
    assert run(a, b) == {"b"}
    assert run(b) == set()
    assert run(a, b, horizon=21) == {"a", "b"}


def test_editing_a_bot_that_a_list_names_replays_its_pairings(folder):
    (folder / "member.py").write_text((folder / "mine.py").read_text())
    (folder / "mine.py").write_text(
        (folder / "mine.py").read_text().replace("name):", "name, members):")
    )
    file = write_file(folder, "a")
    file.write_text(file.read_text().replace('"a"', '"a", members=[file("member.py", name="b")]'))
    for edit, played in [("", {"a"}), ("", set()), ("RATE = 2", {"a"})]:
        (folder / "member.py").write_text((folder / "member.py").read_text() + edit)
        arena_server.tournament(file, folder / "store", in_process=True)
        assert started(folder) == played


def test_editing_a_module_that_a_scripts_class_uses_replays_its_pairings(tmp_path):
    (tmp_path / "study.py").write_text(
        textwrap.dedent("""
        import arena_server, tuning
        from pathlib import Path
        from arena_clients import Learner
        class Mine(Learner):
            def act(self): return tuning.ARM
        for arm in (0, 1):
            Path("tuning.py").write_text(f"ARM = {arm}")
            tuning.ARM = arm
            keys = dict(learners=Mine, adversaries="bernoulli(means=[0, 1])", horizon=5)
            record = arena_server.tournament(store="store", in_process=True, **keys)
            print(record.played[0].results[0].loss)
        """)
    )
    (tmp_path / "tuning.py").touch()
    printed = subprocess.check_output([sys.executable, "study.py"], cwd=tmp_path, text=True)
    assert printed.split() == ["0.0", "5.0"]


def test_a_store_goes_back_to_its_own_key_after_a_run_with_a_seed(folder):
    file, how = write_file(folder, "a"), {"store": folder / "store", "in_process": True}
    first = arena_server.tournament(file, **how)
    arena_server.tournament(file, seed=1, **how)
    started(folder)
    assert figures(arena_server.tournament(file, **how)) == figures(first)
    assert started(folder) == set()


def test_an_array_sweeps_a_rule_as_a_list_does():
    seats = {"learners": "uniform", "adversaries": "parity"}
    record = arena_server.tournament(**seats, horizon=np.logspace(0, 1, 2), in_process=True)
    assert [played.pairing.point for played in record.played] == [{"horizon": 1}, {"horizon": 10}]


def test_a_range_past_the_limit_is_refused_without_being_listed():
    with pytest.raises(arena_server.InputError, match="past the limit of 1,000,000 pairings"):
        arena_server.tournament(learners="uniform", adversaries="parity", horizon=range(1, 10**30))


def test_faults_stand_until_they_are_retried(folder):
    (folder / "mine.py").write_text(
        (folder / "mine.py").read_text().replace("time.sleep(0.05)", "raise OSError('flaky')")
    )
    (folder / "stall-b").touch()
    words = "tournament", write_file(folder, "a", "b"), "--store", folder / "store", "--in-process"
    assert arena_here(*words).returncode == 1
    (folder / "stall-b").unlink()
    started(folder)
    assert (arena_here(*words).returncode, started(folder)) == (1, set())
    assert (arena_here(*words, "--retry-faults").returncode, started(folder)) == (0, {"b"})


def test_a_stored_match_replays_from_the_stores_own_copy_of_its_bot(folder):
    store = folder / "store"
    record = arena_server.tournament(write_file(folder, "a"), store, in_process=True)
    (folder / "mine.py").unlink()
    match = record.played[0].pairing.match_id(2)
    done = arena_here("replay", store, match, "--trace", folder / "trace.csv")
    assert (done.returncode, "identical" in done.stdout) == (0, True)
    assert len((folder / "trace.csv").read_text().splitlines()) == 51

    with closing(sqlite3.connect(store / "arena.sqlite")) as db, db:
        db.execute("UPDATE matches SET policy_regret = policy_regret + 1")
    assert arena_here("replay", store, match).returncode == 1


def test_a_store_from_a_later_release_is_refused_and_left_alone(folder):
    arena_server.tournament(write_file(folder, "a"), folder, in_process=True)
    with closing(sqlite3.connect(folder / "arena.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
        db.execute("PRAGMA user_version = 99")
    before = (folder / "arena.sqlite").read_bytes()
    with pytest.raises(arena_server.InputError, match="99"):
        arena_server.tournament(folder / "t.toml", folder, in_process=True)
    assert (folder / "arena.sqlite").read_bytes() == before


@pytest.mark.parametrize("name", ["msci", "djia"])
def test_real_markets_play_with_delayed_feedback_through_real_processes(tmp_path, name):
    if not DATA.is_dir():
        pytest.skip("../shared/data is absent")
    table = f'table("{DATA / name}.csv", rewards=True, rescale=True, delay=geometric(0.5, 5))'
    (tmp_path / "t.toml").write_text(
        f"replicates = 4\nlearners = ['fixed(arm=0)', 'minibatch(exp3)']\nadversaries = ['{table}']"
    )
    words = "tournament", tmp_path / "t.toml", "--store", tmp_path, "--workers", 1
    assert arena_here(*words).returncode == 0
    rows = list(csv.DictReader(arena_here("export", tmp_path).stdout.splitlines()))
    assert [(row["span"], row["fault"]) for row in rows] == [("5", "")] * 8

    values = [list(map(float, row)) for row in list(csv.reader((DATA / f"{name}.csv").open()))[1:]]
    low, high = min(map(min, values)), max(map(max, values))
    totals = [sum(1 - (v - low) / (high - low) for v in arm) for arm in zip(*values, strict=True)]
    regret = float(rows[0]["policy_regret"])
    assert regret == pytest.approx(totals[0] - min(totals), abs=1e-9)
    if name == "msci":
        assert (round(regret, 6), rows[0]["best_action"]) == (1.313383, "12")


def test_a_file_saved_on_windows_plays_like_a_clean_one(folder):
    (folder / "bots").mkdir()
    (folder / "mine.py").rename(folder / "bots" / "new.py")
    text = """
        seed = 1
        learners = ['file("bots/new.py", name="é")']
        adversaries = ["bernoulli(gap=sweep(0.1, 0.2))"]
        [game]
        horizon = [10, 2e1]
    """
    (folder / "clean.toml").write_text(textwrap.dedent(text), encoding="utf-8")
    saved = textwrap.dedent(text).replace("/", "\\")
    (folder / "saved.toml").write_text(saved, encoding="utf-8-sig", newline="\r\n")
    clean, windows = (
        [played.results for played in arena_server.tournament(file, in_process=True).played]
        for file in (folder / "clean.toml", folder / "saved.toml")
    )
    assert (len(clean), windows) == (4, clean)


def test_a_label_that_the_output_cannot_encode_does_not_lose_the_standings(tmp_path):
    text = 'learners = [{ spec = "exp3", label = "Zoë" }]\nadversaries = "parity"\ngame.horizon = 4'
    (tmp_path / "t.toml").write_text(text, encoding="utf-8")
    words = "tournament", "t.toml", "--store", "store", "--in-process"
    done = arena(*words, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "Zo?" in done.stdout) == (0, True)


SEATS = 'learners = ["exp3"]\nadversaries = ["parity"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SEATS + "replicate = 3", 'unknown key "replicate"; did you mean "replicates"?'),
        (SEATS + "horizon = 3", "it belongs under [game]"),
        (SEATS + "[game]\nseed = 3", "it belongs at the top of the file"),
        (SEATS + "[game]\nhorizn = 3", 'did you mean "horizon"?'),
        (SEATS + "[game]\nhorizon = [10, 10]", "horizon lists 10 twice"),
        (SEATS + "[game]\narms = [2, 3]", "parity needs arms to be exactly 2"),
        (SEATS + "replicates = 0", "replicates should be greater than or equal to 1"),
        ('learners = ["exp3"]', "adversaries is missing"),
        ('learners = []\nadversaries = ["parity"]', "learners is empty"),
        ('learners = ["exp3", "exp3"]\nadversaries = ["parity"]', "two learner entries"),
        ('learners = [{ spec = "exp3", lable = "x" }]\nadversaries = ["parity"]', '"label"'),
        ('learners = ["C:\\Users\\me.py"]', "goes in 'single quotes'"),
        (SEATS + "seed = " + "[" * 5000 + "]" * 5000, "nest at most 32 deep"),
        (SEATS + "seed = " + "{a=" * 100 + "1" + "}" * 100, "nest at most 32 deep"),
        (SEATS + "seed" + ".a" * 200_000 + " = 1", "nest at most 32 deep"),
        (SEATS + "[game" + ' . "a"' * 100_000 + "]", "nest at most 32 deep"),
        (SEATS + "seed = " + "9" * 5000, "a number has at most 4,300 digits"),
        (SEATS + "seed = 0x" + "f" * 5000, "a number has at most 4,300 digits"),
        (SEATS + "game.horizon = [0x" + "f" * 5000 + "]", "a number has at most 4,300 digits"),
        (SEATS + "#" * 2**20, "past the limit of 1 MiB"),
        (
            f"{SEATS}[game]\nhorizon = {list(range(1, 1002))}\nspan = {list(range(1, 1001))}",
            "is 1 × 1 × 1,001,000, past the limit of 1,000,000 pairings",
        ),
        (
            f"learners = ['exp3', 'absent(sweep{tuple(range(1000))})']\n"
            f"adversaries = 'table(\"absent.csv\", sweep{tuple(range(1000))})'",
            "is 1,001 × 1,000 × 1, past the limit of 1,000,000 pairings",
        ),
        ("learners = [exp3]", "is not valid TOML"),
        (SEATS + "seed =\N{NO-BREAK SPACE}1", r"column 7) in 'seed =\xa01'"),
    ],
    ids=lambda value: value.removeprefix(SEATS)[:30],
)
def test_a_mistaken_file_is_refused_before_a_store_is_made(tmp_path, text, message):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(arena_server.InputError) as refused:
        arena_server.tournament(tmp_path / "t.toml", tmp_path / "store", in_process=True)
    assert message in str(refused.value)
    assert not (tmp_path / "store").exists()
