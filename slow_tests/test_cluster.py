"""Tournaments on a real Dask scheduler and two workers, on loopback."""

import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest

import arena_server
from arena_proto.errors import HostError, InputError
from arena_proto.rules import ADVERSARY, LEARNER, Rules
from arena_server.model.pairings import Pairing
from arena_server.scheduling.cluster import Cluster
from arena_server.scheduling.job import Job
from arena_server.scheduling.scheduler import Scheduler
from arena_server.seating.drivers import InProcess
from arena_server.store import Store
from arena_server.strategies.entries import enter
from commands import ARENA, wait_until
from guards import EXP3

distributed = pytest.importorskip("distributed")
config = pytest.importorskip("dask.config")

# In the middle of a match it leaves its process id in a file, and waits while the gate is shut.
WAITER = """
class Waiter(Exp3):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.round = __import__("pathlib").Path(folder), 0

    def act(self):
        import os, time
        self.round += 1
        if self.round == 10 and (self.folder / "shut").exists():
            (self.folder / f"{os.getpid()}.pid").touch()
            while (self.folder / "shut").exists():
                time.sleep(0.05)
        return super().act()
"""


# Dask would sample its own stacks and time its own loop, many times a second.
UNWATCHED = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}


@contextmanager
def dask(workers, **options):
    with (
        config.set(UNWATCHED),
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
    ):
        yield cluster


@pytest.fixture(scope="module")
def cluster():
    with dask(2) as cluster:
        yield cluster


@pytest.fixture
def gated(tmp_path):
    """A tournament file with two pairings, of which the second waits in mid-match."""
    (tmp_path / "waiter.py").write_bytes(EXP3 + WAITER.encode())
    waiter = f'file("waiter.py:Waiter", "{tmp_path}")'
    (tmp_path / "t.toml").write_text(
        f"seed = 1\nreplicates = 3\nlearners = ['exp3', '{waiter}']\n"
        "adversaries = ['bernoulli']\ngame.horizon = 50"
    )
    expected = figures(arena_server.tournament(tmp_path / "t.toml", in_process=True))
    (tmp_path / "shut").touch()
    yield tmp_path, expected
    (tmp_path / "shut").unlink(missing_ok=True)


def figures(record):
    return [
        (played.pairing.id, result, result.curve.tobytes())
        for played in record.played
        for result in played.results
    ]


def waiting_bots(folder):
    return {int(file.stem) for file in folder.glob("*.pid")}


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_cluster_gives_a_local_runs_results_and_leaves_no_process(cluster):
    def players():
        workers = {nanny.pid for nanny in cluster.workers.values()}
        known = [process.info for process in psutil.process_iter(["ppid", "cmdline"])]
        return [p for p in known if p["ppid"] in workers and "popen_loky" in str(p["cmdline"])]

    def progress(played, total):
        told.append((played, total))
        seen.extend(players())

    told, seen = [], []
    keys = {
        "learners": ["exp3", "minibatch(exp3)"],
        "adversaries": ["bernoulli(delay=lag(1))"],
        "horizon": 200,
        "replicates": 3,
        "seed": 1,
    }
    local = arena_server.tournament(**keys, in_process=True)
    address = cluster.scheduler_address
    remote = arena_server.tournament(**keys, cluster=address, progress=progress)
    assert figures(remote) == figures(local)
    assert len(figures(remote)) == 6
    assert told[-1] == (1200, 1200)
    assert seen
    wait_until(lambda: not players())


def test_bots_and_tables_travel_by_content(cluster, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "base.py").write_bytes(EXP3)
    (folder / "bot.py").write_text("import base\nclass Mine(base.Exp3): ...")
    # Large enough to be sent once, and not with each job.
    (folder / "x.csv").write_text(f"0.25{'0' * 2000},0.75\n" * 600)
    entry, learner = enter(LEARNER, "bot.py", folder)
    opponent, adversary = enter(ADVERSARY, 'table("x.csv")', folder)
    rules = Rules(arms=2, horizon=600, span=2, memory=1)
    pairing = Pairing(learner=entry, adversary=opponent, rules=rules, key="1", replicates=2)
    whole = Job(
        pairing=pairing, learner=learner, adversary=adversary, replicates=[0, 1], driver=InProcess()
    )
    expected = whole.run()
    shutil.rmtree(folder)
    with closing(Cluster(cluster.scheduler_address)) as workers:
        played = [results[0] for _, results in Scheduler(workers).run(whole.divided(2))]
    assert sorted(played, key=lambda result: result.replicate) == expected
    assert not any(result.faults for result in expected)


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_the_sandbox_applies_on_a_worker(cluster, tmp_path):
    snoop = f"\nimport os\nassert not os.path.exists({str(tmp_path)!r})"
    (tmp_path / "snoop.py").write_bytes(EXP3 + snoop.encode())
    [played] = arena_server.tournament(
        learners=[tmp_path / "snoop.py"],
        adversaries="bernoulli",
        horizon=20,
        replicates=1,
        sandbox="bubblewrap",
        cluster=cluster.scheduler_address,
    ).played
    assert [result.faults for result in played.results] == [()]


def test_a_worker_killed_in_mid_match_changes_no_result_and_leaves_no_bot(cluster, gated):
    folder, expected = gated
    with ThreadPoolExecutor(1) as thread:
        address = cluster.scheduler_address
        run = thread.submit(arena_server.tournament, folder / "t.toml", cluster=address)
        try:
            [bot] = wait_until(lambda: waiting_bots(folder))
            workers = {nanny.pid for nanny in cluster.workers.values()}
            [worker] = [above for above in psutil.Process(bot).parents() if above.pid in workers]
            worker.kill()
            wait_until(lambda: gone(bot))
        finally:
            (folder / "shut").unlink()
        assert figures(run.result()) == expected


def test_a_coordinator_killed_and_restarted_changes_no_result_and_leaves_no_bot(cluster, gated):
    folder, expected = gated
    address, store = cluster.scheduler_address, folder / "store"
    words = [*ARENA, "tournament", folder / "t.toml", "--store", store, "--cluster", address]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as coordinator:
        try:
            [bot] = wait_until(lambda: waiting_bots(folder))
            wait_until(lambda: figures(Store(store).record()))
        finally:
            coordinator.kill()
    wait_until(lambda: gone(bot))
    assert figures(Store(store).record()) == expected[:3]

    (folder / "shut").unlink()
    assert figures(arena_server.tournament(folder / "t.toml", store, cluster=address)) == expected


def test_a_worker_of_another_version_is_refused_whenever_it_joins(tmp_path):
    (older := tmp_path / "bandit_arena-0.0.1.dist-info").mkdir()
    (older / "METADATA").write_text("Name: bandit-arena\nVersion: 0.0.1\n")
    refusal = r"has bandit-arena 0\.0\.1, and the coordinator"
    preload = [f"import sys; sys.path.insert(0, {str(tmp_path)!r})"]
    with dask(1) as cluster, closing(Cluster(cluster.scheduler_address)) as workers:
        cluster.scale(0)
        wait_until(lambda: not cluster.scheduler.workers)
        cluster.new_spec["options"]["preload"] = preload
        cluster.scale(1)

        entry, learner = enter(LEARNER, "exp3", tmp_path)
        opponent, adversary = enter(ADVERSARY, "bernoulli", tmp_path)
        rules = Rules(arms=2, horizon=10, span=2, memory=1)
        pairing = Pairing(learner=entry, adversary=opponent, rules=rules, key="1", replicates=1)
        job = Job(
            pairing=pairing,
            learner=learner,
            adversary=adversary,
            replicates=[0],
            driver=InProcess(),
        )
        with pytest.raises(HostError, match=refusal):
            list(Scheduler(workers).run([job]))
        with pytest.raises(HostError, match=refusal):
            Cluster(cluster.scheduler_address)


def test_a_scheduler_that_is_lost_is_the_hosts_failure(gated, monkeypatch):
    monkeypatch.setattr("arena_server.scheduling.cluster._CONNECT_SECONDS", 4)
    folder, _ = gated
    impatient = config.set({"distributed.comm.timeouts.connect": "4s"})
    with impatient, ThreadPoolExecutor(1) as thread:
        with dask(1) as cluster:
            address = cluster.scheduler_address
            run = thread.submit(arena_server.tournament, folder / "t.toml", cluster=address)
            [bot] = wait_until(lambda: waiting_bots(folder))
            cluster.sync(cluster.scheduler.close)
        with pytest.raises(HostError, match="lost the cluster"):
            run.result(120)
    wait_until(lambda: gone(bot))


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("arena_server.scheduling.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(HostError, match=f"no Dask scheduler answers at {address}"):
            Cluster(address)
    for address in ("", "nonsense://127.0.0.1:1", "127.0.0.1"):
        with pytest.raises(InputError, match="address"):
            Cluster(address)
