import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

from arena_proto.errors import HostError, InputError
from arena_server.config.sandbox import SandboxSection
from arena_server.sandbox import open_sandbox
from arena_server.sandbox.bubblewrap import Bubblewrap
from arena_server.sandbox.inspection import self_test
from arena_server.seating.drivers import OverGrpc
from guards import LIMITS, Guards, ends, limited, says, script, unguarded

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


@pytest.fixture(scope="module")
def sandbox():
    return open_sandbox("bubblewrap", SandboxSection(**LIMITS))


class TestBubblewrap(Guards):
    pass


def test_a_bot_is_refused_the_calls_that_would_get_round_its_limits(sandbox):
    caller = """
        import ctypes, mmap
        libc = ctypes.CDLL(None)
        print(works(os.memfd_create, "hoard"), works(mmap.mmap, -1, 4096))
        segment = libc.shmget(0, 4096, 0o600)
        libc.shmctl(segment, 0, None)
        print(segment >= 0, libc.unshare(0x10000000) == 0)
    """
    assert says(sandbox, caller).split() == ["False"] * 4
    assert says(unguarded(sandbox), caller).split() == ["True"] * 4


def test_a_bot_cannot_hold_many_connections_to_its_referee(sandbox, tmp_path):
    flooder = """
        held = 0
        for caller in [socket.socket(socket.AF_UNIX) for _ in range(100)]:
            caller.connect(os.environ["ARENA_ADDRESS"].removeprefix("unix:"))
            # A server that takes the call speaks first.
            held += bool(caller.recv(1))
        print(held)
    """
    OverGrpc(sandbox.logging_to(tmp_path / "log")).greet([script(flooder)])
    assert 1 <= int((tmp_path / "log").read_text()) <= 4


def test_a_bot_can_use_threads_and_a_pool_of_processes(sandbox):
    pools = """
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
        if __name__ == "__main__":
            for pool in (ProcessPoolExecutor(2), ThreadPoolExecutor(2)):
                with pool:
                    print(sum(pool.map(abs, [-1, -2])))
    """
    assert says(sandbox, pools).split() == ["3", "3"]


def test_memory_that_a_bots_processes_share_counts_once(sandbox):
    sharing = """
        table = b"x" * (200 * 2**20)
        for _ in range(3):
            if not os.fork():
                break
        time.sleep(1.5)
    """
    assert ends(sandbox, sharing) == "exited with status 0"


def test_a_bot_gains_no_cpu_time_by_having_several_processes(sandbox):
    relay = """
        for _ in range(20):
            if not os.fork():
                while time.process_time() < 0.5:
                    pass
                os._exit(0)
            os.wait()
    """
    assert ends(limited(sandbox, cpu_seconds=3), relay) == "used more than its 3 s of CPU time"


def test_the_host_chooses_the_bots_python(tmp_path):
    venv.create(tmp_path / "course", symlinks=True)
    section = SandboxSection(python="course/bin/python")
    with pytest.raises(HostError, match=r"No module named 'grpc'.*needs grpcio"):
        open_sandbox("bubblewrap", section, folder=tmp_path)

    [packages] = (tmp_path / "course").glob("lib/*/site-packages")
    for name in ("grpc", "google", "numpy", "numpy.libs", "typing_extensions.py"):
        ours = Path(pytest.__file__).parents[1] / name
        if ours.exists():
            (shutil.copytree if ours.is_dir() else shutil.copy)(ours, packages / name)
    (packages / "syllabus.py").write_text("WEEK = 3")
    (tmp_path / "course" / "grades.csv").write_text("")
    sandbox = open_sandbox("bubblewrap", section, folder=tmp_path)
    bot = "import syllabus; print(syllabus.WEEK, works(open, sys.prefix + '/grades.csv'))"
    assert says(sandbox, bot) == "3 False"


def test_a_python_that_is_not_there_is_bad_input():
    with pytest.raises(InputError, match="no such program"):
        open_sandbox("bubblewrap", SandboxSection(python="/no/such/python"))


def test_a_store_that_bots_could_read_is_refused(sandbox):
    with pytest.raises(InputError, match="bots can read all of"):
        open_sandbox("bubblewrap", sandbox.section, hidden=[Path(sys.prefix, "lib", "store")])


def test_a_sandbox_that_does_not_work_says_why_and_gives_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho 'No permissions to create a namespace'\nexit 1"
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(HostError, match=r"No permissions to create.*right to make user namespaces"):
        open_sandbox("bubblewrap", SandboxSection(disk_mb=1))


def test_the_self_test_finds_a_sandbox_that_leaks():
    class Leaky(Bubblewrap):
        def _command(self, bot_command, rules):
            words = super()._command(bot_command, rules)
            words.insert(words.index("--unshare-all") + 1, "--share-net")
            return words

    with pytest.raises(HostError, match="reaches the host's network"):
        self_test(Leaky(SandboxSection()))
