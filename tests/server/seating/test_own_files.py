"""The modules and files that lie beside a bot, and the classes that a caller passes."""

import importlib
import sys
from functools import partial

import pytest

import arena_server
from arena_adversaries import Adversary, Delay
from arena_clients.gymnasium import ArenaEnv
from commands import arena

ARM_0_IS_FREE = "bernoulli(means=[0, 1])"

LEARNER = """
from arena_clients import Learner
class Mine(Learner):
    def act(self):
        {}
        return ARM
"""
ADVERSARY = """
from arena_adversaries import Adversary
class Mine(Adversary):
    def losses(self, t, recent):
        from settings import ARM
        return [float(arm != ARM) for arm in range(self.game.arms)]
"""


def bot(folder, source, arm, module="settings.py"):
    (folder / module).parent.mkdir(parents=True)
    (folder / module).write_text(f"ARM = {arm}")
    (folder / "bot.py").write_text(source)
    return folder / "bot.py"


def loss(learner, adversary=ARM_0_IS_FREE, **how):
    how = {"horizon": 10, "arms": 2, "in_process": True} | how
    [match] = arena_server.play(learner, adversary, **how).matches
    assert match.faults == ()
    return match.loss


@pytest.mark.parametrize(
    ("statement", "module"),
    [
        ("from settings import ARM", "settings.py"),
        ("from parts.settings import ARM", "parts/settings.py"),
        (
            "import sys; sys.path.append(__file__[:-6] + 'lib'); from settings import ARM",
            "lib/settings.py",
        ),
    ],
)
def test_bots_in_one_process_each_import_their_own_module_however_late(tmp_path, statement, module):
    bots = [bot(tmp_path / str(arm), LEARNER.format(statement), arm, module) for arm in (1, 0)]
    path = list(sys.path)
    assert [loss(learner) for learner in bots * 2] == [10, 0, 10, 0]
    assert sys.path == path
    assert not {"settings", "parts"} & sys.modules.keys()


def test_the_two_seats_of_a_match_in_process_each_import_their_own_module(tmp_path):
    learner = bot(tmp_path / "learner", LEARNER.format("from settings import ARM"), 0)
    assert loss(learner, bot(tmp_path / "adversary", ADVERSARY, 1)) == 10


def test_a_bot_and_its_caller_each_keep_their_own_module(tmp_path, monkeypatch, request):
    monkeypatch.syspath_prepend(bot(tmp_path / "caller", "", 1).parent)
    mine = importlib.import_module("settings")
    request.addfinalizer(lambda: sys.modules.pop("settings"))
    assert loss(bot(tmp_path / "bot", LEARNER.format("from settings import ARM"), 0)) == 0
    assert sys.modules["settings"] is mine


def test_two_environments_that_take_turns_each_keep_their_adversarys_module(tmp_path):
    files = [bot(tmp_path / str(arm), ADVERSARY, arm) for arm in (0, 1)]
    envs = [ArenaEnv(arena_server.LocalReferee(file, arms=2, horizon=3, span=1)) for file in files]
    for env in envs:
        env.reset(seed=1)
    assert [env.step(0)[1] for env in envs * 2] == [0, -1, 0, -1]


def test_a_file_opened_from_the_wrong_folder_gets_advice_that_works(tmp_path):
    def reading(path):
        return LEARNER.format(f"from pathlib import Path; ARM = int(({path}).read_text()[-1])")

    learner = bot(tmp_path / "bot", reading("Path('arm.txt')"), 1, "arm.txt")
    [match] = arena_server.play(learner, ARM_0_IS_FREE, horizon=10, in_process=True).matches
    advised = "Path(__file__).parent / 'arm.txt'"
    assert advised in match.fault.reason
    learner.write_text(reading(advised))
    assert loss(learner) == 10


def test_a_bot_can_spawn_a_pool_that_runs_its_own_function(tmp_path):
    pool = """
        import multiprocessing
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            ARM = pool.apply_async(best).get(60)"""
    (tmp_path / "bot.py").write_text("def best(): return 1\n" + LEARNER.format(pool))
    words = "--learner", "bot.py", "--adversary", ARM_0_IS_FREE, "--horizon", 1, "--json"
    done = arena("play", *words, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert '"loss": 1.0' in done.stdout


class Ones(Adversary):
    def losses(self, t, recent):
        return [1.0] * self.game.arms


class KeepsItsDelay(Ones):
    def __init__(self, delay):
        self.delay = delay


class Late(Delay):
    def split(self, t, action, losses):
        return [0.0, losses[action]]


@pytest.mark.parametrize(
    "adversary",
    [
        partial(Ones, delay=Late),
        partial(Ones, delay=Late()),
        partial(Ones, delay="lag(1)"),
        partial(KeepsItsDelay, delay=Late),
    ],
)
def test_a_class_of_losses_takes_a_delay_through_partial(adversary):
    series = arena_server.play("uniform", adversary, horizon=3, replicates=2, in_process=True)
    assert [match.faults for match in series.matches] == [(), ()]
    assert list(series.matches[0].opening.observed) == [0, 1, 1]


def test_a_partial_with_an_unknown_parameter_is_refused_before_play():
    with pytest.raises(arena_server.InputError, match='no parameter "dealy"'):
        arena_server.play("uniform", partial(KeepsItsDelay, dealy=Late), in_process=True)
