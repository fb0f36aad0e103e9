import shlex

import pytest

from arena_proto.errors import InputError
from arena_proto.needs import Settings
from arena_server import play
from arena_server.check import check, find_seat
from arena_server.scaffold import write_starter
from arena_server.seating.drivers import InProcess
from commands import arena_here


@pytest.mark.parametrize("seat", ["learner", "adversary"])
def test_a_new_bot_passes_the_check_in_its_seat(tmp_path, seat):
    path = write_starter(seat, str(tmp_path / "first-try"))
    assert "class FirstTry(" in path.read_text(encoding="utf-8")
    strategy, _ = find_seat(path, tmp_path, InProcess())
    assert strategy.seat == seat
    verdict = check(strategy, Settings(horizon=400), InProcess())
    assert verdict.passed, verdict.text()


def test_the_new_learner_learns(tmp_path):
    path = write_starter("learner", str(tmp_path / "mine"))
    series = play(path, "bernoulli(gap=0.2, delay=lag(1))", seed=1, in_process=True)
    uniform = 0.2 * 0.75 * series.rules.horizon
    assert series.matches[0].policy_regret < uniform / 2


def test_the_command_that_it_says_to_play_next_runs(tmp_path):
    said = arena_here("new", "learner", "my bots/mine.py", cwd=tmp_path).stdout
    [command] = [line for line in said.splitlines() if "arena play" in line]
    done = arena_here(*shlex.split(command)[1:], "--horizon", 50, "--in-process", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["learner", "2fast", "none", "süß", "_", "x²"])
def test_any_name_that_is_accepted_gives_a_bot_that_plays(tmp_path, name):
    path = write_starter("learner", str(tmp_path / name))
    assert not play(path, "bernoulli", horizon=5, in_process=True).matches[0].faults


@pytest.mark.parametrize("name", ["random", "numpy", "a:b", "bot.go", ".py"])
def test_a_name_that_would_not_work_is_refused(tmp_path, name):
    with pytest.raises(InputError):
        write_starter("learner", str(tmp_path / name))
    assert not list(tmp_path.iterdir())


def test_a_file_is_never_overwritten(tmp_path):
    (tmp_path / "mine.py").write_text("my work")
    with pytest.raises(InputError, match="there already"):
        write_starter("adversary", str(tmp_path / "mine"))
    assert (tmp_path / "mine.py").read_text() == "my work"
