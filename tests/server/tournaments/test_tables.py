"""Tables in play: what the user is told, arrays from Python, and arms' names in the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from arena_proto.errors import InputError
from arena_proto.rules import ADVERSARY
from arena_server import play, table, tournament
from arena_server.config.sandbox import SandboxSection
from arena_server.contest.opening import open_contest
from arena_server.report.write import write_report
from arena_server.sandbox import Sandbox
from arena_server.seating.drivers import OverGrpc
from arena_server.store import Store
from arena_server.strategies import load
from arena_server.tournaments.replay import replay

LOSSES = np.array([[0.75, 0.25], [1.0, 0.5], [0.0, 0.25]])
DAYS = pd.date_range("2031-01-01", periods=3, tz="Asia/Tokyo")
FRAME = pd.DataFrame(LOSSES, DAYS, ["tea", "<b>$茶$\x1b"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME[::-1].to_csv("x.csv")


def regret(adversary, **rules):
    return play("fixed(arm=0)", adversary, in_process=True, **rules).matches[0].policy_regret


def test_a_sweep_over_one_table_says_once_what_was_read_and_escapes_it(capfd):
    tournament(
        learners=["exp3", "fixed(arm=0)"],
        adversaries=['table("x.csv", delay=lag(sweep(0, 1)))'],
        span=2,
        in_process=True,
    )
    out, err = capfd.readouterr()
    [summary, warning] = err.splitlines()
    assert summary.startswith('x.csv: read 3 rounds of 2 arms (columns "tea", "<b>$茶$\\x1b")')
    assert "the dates run backwards" in warning and not out


def test_a_confined_bot_cannot_send_notes_to_the_terminal():
    class Confining(Sandbox):
        def confines(self, strategy):
            return True

    driver = OverGrpc(Confining("none", SandboxSection()))
    [hello] = driver.greet([load(ADVERSARY, 'table("x.csv")', Path())])
    assert hello.notes == () and hello.arm_names[0] == "tea"


def test_a_device_is_refused():
    with pytest.raises(InputError, match="/dev/zero is a device"):
        regret('table("/dev/zero")')


@pytest.mark.parametrize(
    "data",
    [
        LOSSES,
        LOSSES.astype(object),
        np.asfortranarray(LOSSES, np.float32),
        FRAME,
        FRAME.reset_index(),
        FRAME.convert_dtypes().assign(note=["one", None, "three"]),
        pd.DataFrame(LOSSES, [7, 3, 5]),
        pd.concat({"Close": FRAME}, axis=1),
        table(FRAME[::-1] * 8, rescale=True, reverse=True),
        table(np.ma.masked_equal([[9, 0], *LOSSES], 9), missing=np.nan),
        table(1 - LOSSES, rewards=True, delay="lag(0)", columns=np.arange(2)),
    ],
)
def test_an_array_or_a_dataframe_plays_as_its_file_would(data):
    assert (regret(data), regret(data, horizon=2)) == (0.75, 1.0)


@pytest.mark.parametrize(
    "data, options, message",
    [
        (FRAME * 2, {}, r'row 0 \(counting from 0\), column "tea": 1.5 is outside'),
        (FRAME.set_axis(["a", "a"], axis=1), {}, 'several columns "a"'),
        (FRAME["tea"], {}, "a numpy array or a pandas DataFrame"),
        (pd.DataFrame(), {}, "is empty|has the shape"),
        (np.array([["a", None]]), {}, "more than numbers"),
        (LOSSES, {"reward": True}, "rewards"),
        (LOSSES, {"delay": object}, "delay must be"),
    ],
)
def test_bad_data_from_python_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        regret(table(data, **options))


def test_a_store_keeps_a_dataframe_for_replay_and_its_report_names_the_arms(capfd):
    keys = {"learners": "fixed(arm=0)", "replicates": 1, "in_process": True}
    tournament(store="s", adversaries=LOSSES, **keys)
    record = tournament(store="s", adversaries=[{"spec": FRAME, "label": "shop"}], **keys)
    capfd.readouterr()
    again = replay(Store("s"), record.played[0].pairing.match_id(0))
    assert again.agrees and again.replayed.policy_regret == 0.75
    assert capfd.readouterr().err.count("read 3 rounds of 2 arms") == 1

    page = write_report(Store("s").record(), Path("r")).read_text("utf-8")
    name = '<span class="label">&lt;b&gt;$茶$\\x1b</span>'
    assert f"arm 1 ({name}), the best" in page
    assert f'<span class="label">tea</span> · <span class="quiet">1</span> {name}' in page


def test_a_contest_tells_its_host_what_was_read_and_keeps_the_names(capfd):
    Path("c.toml").write_text("""learners = "exp3"\nadversaries = 'table("x.csv")'""")
    with open_contest(Path("c.toml"), Path("s"), sandbox="none"):
        assert capfd.readouterr().err.count("read 3 rounds") == 1
    assert list(Store("s").record().arm_names.values()) == [list(FRAME.columns)]
