"""A contest on a real Dask scheduler and workers, started on loopback as compose.yaml does."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

from arena_clients import entering
from arena_server.contest.phases import move_on, phase_of
from arena_server.contest.terms import terms_of
from arena_server.store import Store
from commands import arena, wait_until
from serving import SEED, learner, rows, serving

SERVICES = yaml.safe_load((Path(__file__).parents[1] / "compose.yaml").read_text())["services"]

CONTEST = f"""
seed = "{SEED}"
replicates = 2
contest.final_replicates = 2
learners = [{{ spec = "../waiter.py", label = "waiter" }}]
adversaries = ["bernoulli(gap=0.3, delay=lag(1))"]
game = {{ arms = 3, horizon = 200 }}
"""
# The house's learner. While the file `shut` exists it waits in mid-match, and leaves its pid.
WAITER = """
import os, pathlib, time
def wait(gate=pathlib.Path({folder!r})):
    while (gate / "shut").exists():
        (gate / f"{{os.getpid()}}.pid").touch()
        time.sleep(0.05)
"""
# So that the store shows where a match was played.
WORKERS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}.999"
MARK = f"import platform; platform.python_version = lambda: {WORKERS_PYTHON!r}"


class Dask:
    def __init__(self, stack, log):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.address, self._stack, self._log = f"tcp://127.0.0.1:{self.port}", stack, log

    def scheduler(self):
        return self._start("scheduler")

    def worker(self, **variables):
        return self._start("worker", "--host", "127.0.0.1", "--preload", MARK, **variables)

    def _start(self, service, *flags, **variables):
        line = re.sub(r"\$\{\w+:-(\w+)\}", r"\1", SERVICES[service]["command"])
        command, *words = line.replace("8786", str(self.port)).split()
        words = [word.replace("scheduler", "127.0.0.1") for word in words]
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", command, *words, *flags],
            env=os.environ | variables,
            stderr=self._log,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@pytest.fixture
def dask(tmp_path):
    with ExitStack() as stack:
        yield Dask(stack, stack.enter_context((tmp_path / "dask.log").open("w")))


def enter(server):
    """Ada's learner, which crashes wherever it can see this file."""
    code = learner(top=f"import os\nassert not os.path.exists({__file__!r})")
    entering.submit(server.remote("ada"), "bot.py", code.encode(), "learner")


def outcome(store):
    grades = rows(arena("export", store, "--grades").stdout)
    return [row | {"submitted": None} for row in grades], rows(arena("export", store).stdout)


def pythons(store):
    """For each match, the version of the Python that played it."""
    query = "SELECT description FROM matches JOIN environments ON environment = environments.id"
    with Store(store).database.reading() as db:
        return [json.loads(description)["python"] for (description,) in db.execute(query)]


def test_a_contest_outlasts_its_workers_and_scheduler_and_gives_a_local_runs_grades(dask, tmp_path):
    def waiting_bots():
        return {int(file.stem) for file in tmp_path.glob("*.pid")}

    def waits_because(reason, since=0):
        waits = server.events("waiting for the cluster")[since:]
        return any(reason in event["why"] for event in waits)

    def public():
        return [httpx.get(server.web + path).text for path in ("/", "/api/standings", "/health")]

    def stalled():
        return json.loads(public()[1])["progress"]["stalled"]

    waiter = learner("wait() or Hold(0, 100)", WAITER.format(folder=str(tmp_path)))
    (tmp_path / "waiter.py").write_text(waiter)
    flags = "--cluster", dask.address, "--workers", 2
    with serving(tmp_path / "far", CONTEST, *flags, sandbox="bubblewrap", web=True) as server:
        enter(server)
        with serving(tmp_path / "near", CONTEST, sandbox="bubblewrap") as local:
            enter(local)
            local.settled(3)
            assert arena("close", "--store", local.store).returncode == 0
        grades, matches = expected = outcome(local.store)
        assert len(grades) == 1
        assert [match["fault"] for match in matches] == [""] * 4

        wait_until(lambda: waits_because("no Dask scheduler answers") and stalled())
        scheduler = dask.scheduler()
        wait_until(lambda: waits_because("has no workers"))

        unfit = dask.worker(PATH="")
        failure, *_ = wait_until(lambda: server.events("match not played"))
        assert re.match("on the worker .*bwrap is not installed", failure["error"])
        unfit.kill()
        assert pythons(server.store) == []

        (tmp_path / "shut").touch()
        workers = {worker.pid: worker for worker in (dask.worker(), dask.worker())}
        bot, *_ = wait_until(waiting_bots)
        [busy] = [above.pid for above in psutil.Process(bot).parents() if above.pid in workers]
        workers[busy].kill()
        (tmp_path / "shut").unlink()
        server.settled(3)

        earlier, since = waiting_bots(), len(server.events("waiting for the cluster"))
        (tmp_path / "shut").touch()
        move_on(Store(server.store), "open", "closing")
        wait_until(lambda: waiting_bots() - earlier)
        scheduler.kill()
        wait_until(lambda: waits_because("lost the Dask scheduler", since) and stalled())
        closing = arena("close", "--store", server.store)
        assert closing.returncode == 3
        assert "waiting for its cluster" in closing.stderr
        assert "waiting for the machines" in public()[0]
        terms = terms_of(Store(server.store))
        assert not any(f":{dask.port}" in text for text in public())
        for text in (*public(), closing.stderr, server.log):
            assert terms.key not in text and terms.final_key not in text

        (tmp_path / "shut").unlink()
        dask.scheduler(), dask.worker()
        wait_until(lambda: phase_of(Store(server.store)) == "closed" and not stalled())
    assert outcome(server.store) == expected
    assert pythons(server.store) == [WORKERS_PYTHON] * 8
