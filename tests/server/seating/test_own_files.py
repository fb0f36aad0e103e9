"""The modules and files that lie beside a bot, and the classes that a caller passes."""

import importlib
import subprocess
import sys
from functools import partial

import pytest

import arena_server
from arena_adversaries import Adversary, Delay
from arena_clients.gymnasium import ArenaEnv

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


@pytest.mark.parametrize(
    "statement",
    [
        "if __package__: from .settings import ARM\nelse: from settings import ARM",
        "try: from .settings import ARM\nexcept ImportError: from settings import ARM",
    ],
)
def test_a_bot_is_in_no_package_so_it_cannot_reach_its_callers_modules(tmp_path, statement):
    (tmp_path / "settings.py").write_text("ARM = 1")
    learner = bot(tmp_path / "bot", statement + LEARNER.format(""), 0)
    script = f"""import arena_server
series = arena_server.play({str(learner)!r}, {ARM_0_IS_FREE!r}, horizon=10, in_process=True)
print(series.matches[0].loss)"""
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) == 0


def test_a_bot_loads_a_pickle_that_it_made_under_the_release(tmp_path):
    load = r"import pickle; ARM = pickle.loads(b'carena_bot_bot\nModel\n.').arm"
    (tmp_path / "bot.py").write_text("class Model: arm = 0\n" + LEARNER.format(load))
    assert loss(tmp_path / "bot.py") == 0


@pytest.mark.parametrize("in_process", [False, True])
def test_a_bot_can_spawn_a_pool_that_runs_its_own_function(tmp_path, in_process):
    pool = """
        import multiprocessing
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            ARM = pool.apply_async(best).get(60)"""
    source = "import settings\ndef best(): return settings.ARM\n" + LEARNER.format(pool)
    assert loss(bot(tmp_path / "bot", source, 1), horizon=1, in_process=in_process) == 1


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


def test_a_class_in_a_partial_is_labelled_by_its_name():
    series = arena_server.play("uniform", partial(Ones, delay=Late), horizon=1, in_process=True)
    assert series.pairing.adversary.label == "Ones(delay=Late)"
