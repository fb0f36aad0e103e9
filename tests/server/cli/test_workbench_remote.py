"""The author's tools against a real `arena serve`."""

import pytest

from arena_server import InputError
from commands import arena_here
from serving import CONTEST, learner, serving

pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env

from arena_clients.gymnasium import RemoteArenaEnv


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), CONTEST, "--open") as running:
        yield running


def test_check_takes_the_rules_of_a_server(server, tmp_path):
    # Arm 3 is in the usual game, but not in this server's.
    (tmp_path / "bot.py").write_text(learner("3"))
    done = arena_here("check", "bot.py", "--server", server.address, "--brief", cwd=tmp_path)
    assert done.returncode == 1
    assert "arms 3, horizon 200" in done.stdout
    assert "played arm 3" in done.stdout


def test_the_remote_environment_passes_gymnasiums_check(server):
    env = RemoteArenaEnv(server.address)
    check_env(env)
    env.close()


def test_a_remote_episode_shows_the_sums_and_then_the_score(server):
    env = RemoteArenaEnv(server.address, against="coins")
    env.reset()
    steps = [env.step(0) for _ in range(200)]
    *_, (_, _, terminated, _, score) = steps
    assert all(step[2:] == (False, False, {}) for step in steps[:-1])
    assert terminated
    # At lag 1 the first sum is 0, and only the last loss, 0 or 1, is paid unseen.
    assert steps[0][1] == 0
    assert score["loss"] + sum(step[1] for step in steps) in (0, 1)
    assert score["faults"] == ()


def test_an_opponent_that_the_host_lacks_is_refused(server):
    env = RemoteArenaEnv(server.address, against="coin")
    env.reset()
    with pytest.raises(InputError, match="coins"):
        env.step(0)
