"""What every kind of sandbox must hold, each shown by a bot that tries the opposite.

A test module extends `Guards`, and provides the fixture `sandbox`, with the limits of `LIMITS`.
"""

import asyncio
import json
import os
import pickle
import secrets
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from arena_proto.errors import HostError
from arena_proto.rules import ADVERSARY, LEARNER, Rules
from arena_proto.spec import Spec
from arena_server.processes.child import OUTPUT_BYTES
from arena_server.referee.setup import Setup
from arena_server.sandbox.engine import BotCommand
from arena_server.seating.clock import Clock
from arena_server.seating.drivers import InProcess, OverGrpc
from arena_server.seating.launch import seating
from arena_server.seating.private_service import private_service
from arena_server.strategies import Strategy, from_files, load
from commands import wait_until

LIMITS = {"memory_mb": 512, "disk_mb": 8, "processes": 48}
SETUP = Setup(Rules(arms=4, horizon=50, span=2, memory=1), "a key")
EXP3 = (Path(__file__).parents[1] / "examples" / "exp3.py").read_bytes()

PRELUDE = """
import os, socket, subprocess, sys, time

def works(action, *arguments):
    try:
        action(*arguments)
    except (OSError, MemoryError):
        return False
    return True

def write(path, megabytes=1):
    with open(path, "wb") as file:
        for _ in range(megabytes):
            file.write(bytes(2**20))
"""

FORK_BOMB = """
children = 0
try:
    while children < 100:
        if not os.fork():
            time.sleep(120)
            os._exit(0)
        children += 1
except OSError:
    pass
print(children)
"""

# Each lane leaves marks as it starts. By the second round every lane has, and each looks for them.
NEIGHBOUR = """
from arena_clients import Hold, Learner
marks = []

class Neighbour(Learner):
    def start(self):
        marks.append(mark := f"{name}-{{self.rng.integers(2**60)}}")
        write(f"{scratch}/{{mark}}", 0)
        self.ours, self.caller = (socket.socket(socket.AF_UNIX) for _ in range(2))
        self.number = next(n for n in (0, 1) if works(self.ours.bind, f"\\x00{name}{{n}}"))
        self.ours.listen()
        self.rounds = 0

    def act(self):
        self.rounds += 1
        if self.rounds == 1:
            return 0
        files = [name for name in os.listdir("{scratch}") if name.startswith("{name}")]
        sessions = set()
        for pid in range(max(1, os.getpid() - 1000), os.getpid() + 1000):
            works(lambda: sessions.add(os.getsid(pid)))
        alone = {{
            "module": len(marks) == 1,
            "files": len(files) == 1,
            "sockets": not works(self.caller.connect, f"\\x00{name}{{1 - self.number}}"),
            "processes": len(sessions) == 1,
        }}
        os.write(1, f"alone in: {{', '.join(filter(alone.get, alone))}}\\n".encode())
        return Hold(0, 99)
"""


def script(code):
    """A bot that only runs `code`. It spares the time that the SDK takes to import."""
    files = {"/mine/bot.py": (PRELUDE + textwrap.dedent(code)).encode()}
    spec = Spec("program", ("python3", "-u", "/mine/bot.py"))
    return Strategy(seat=LEARNER, id="script", spec=spec, folder="/mine", files=files)


@asynccontextmanager
async def started(sandbox, bot):
    """The running `bot`, and a function that gives what it has printed."""
    with tempfile.NamedTemporaryFile() as file:
        log = Path(file.name)
        async with private_service() as service:
            variables = seating(bot, service.address, "no ticket")
            async with sandbox.logging_to(log).launch(bot, variables) as running:
                yield running, log.read_text


async def finished(sandbox, code):
    async with started(sandbox, script(code)) as (running, printed):
        await asyncio.wait_for(asyncio.gather(running.exit, running.drained), 120)
        return printed().strip(), running.exit.result().reason


def says(sandbox, code):
    printed, ending = asyncio.run(finished(sandbox, code))
    assert ending == "exited with status 0", printed
    return printed


def ends(sandbox, code):
    return asyncio.run(finished(sandbox, code))[1]


def unguarded(sandbox):
    """The control: it shows that a bot's attempt fails because of the sandbox."""
    return replace(sandbox, kind="none")


def limited(sandbox, **limits):
    return replace(sandbox, section=sandbox.section.model_copy(update=limits))


def marked(marker):
    """The live processes that have `marker` as a word of their command."""
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]


def daemon(marker):
    """Code that starts a process outside the bot's own session."""
    words = ["-c", "import time; time.sleep(200)", marker]
    return f"subprocess.Popen([sys.executable, *{words}], start_new_session=True)\n"


def bernoulli():
    return load(ADVERSARY, "bernoulli", Path())


class Guards:
    def test_a_confined_bot_scores_what_it_scores_in_process(self, sandbox):
        learner = from_files(LEARNER, {"mine.py": EXP3})
        [confined] = OverGrpc(sandbox).play(SETUP, learner, bernoulli())
        assert not confined.faults
        assert [confined] == InProcess().play(SETUP, learner, bernoulli())

    def test_one_lane_cannot_reach_another(self, sandbox, tmp_path):
        def found(sandbox, scratch):
            code = NEIGHBOUR.format(name=secrets.token_hex(8), scratch=str(scratch))
            (log := tmp_path / "log").write_text("")
            learner = from_files(LEARNER, {"mine.py": (PRELUDE + code).encode()})
            host = OverGrpc(sandbox.logging_to(log))
            results = host.play(replace(SETUP, replicates=[0, 1]), learner, bernoulli())
            assert [result.faults for result in results] == [(), ()]
            return log.read_text().splitlines()

        assert found(sandbox, "/tmp") == ["alone in: module, files, sockets, processes"] * 2
        assert found(unguarded(sandbox), tmp_path) == ["alone in: module"] * 2

    def test_a_bot_reads_no_file_of_the_host(self, sandbox, tmp_path):
        with tempfile.NamedTemporaryFile() as public:
            Path(public.name).chmod(0o644)
            (store := tmp_path / "arena.sqlite").write_text("the key")
            paths = [public.name, str(store), __file__, f"/proc/{os.getpid()}/root{store}"]
            snoop = f"print([works(open, path) for path in {paths}])"
            assert says(sandbox, snoop) == str([False] * 4)
            assert says(unguarded(sandbox), snoop) == str([True] * 4)

    def test_a_bot_inherits_no_variable_and_no_open_file(self, sandbox, monkeypatch):
        monkeypatch.setenv("ARENA_TOKEN", "a secret")
        snoop = """
            files = [n for n in range(3, 256) if works(os.fstat, n)]
            print("ARENA_TOKEN" in os.environ, files, repr(sys.stdin.read()))
        """
        assert says(sandbox, snoop) == "False [] ''"
        assert says(unguarded(sandbox), snoop).startswith("True")

    def test_a_bot_reaches_no_socket_but_its_own(self, sandbox, tmp_path):
        abstract = f"\0arena-test-{secrets.token_hex(8)}"
        with (
            socket.create_server(("127.0.0.1", 0)) as port,
            socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX) as named,
            socket.create_server(abstract, family=socket.AF_UNIX),
        ):
            caller = f"""
                own = os.environ["ARENA_ADDRESS"].removeprefix("unix:")
                print(works(socket.socket().connect, {port.getsockname()}))
                for name in ({named.getsockname()!r}, {abstract!r}, own):
                    print(works(socket.socket(socket.AF_UNIX).connect, name))
            """
            assert says(sandbox, caller).split() == ["False", "False", "False", "True"]
            assert says(unguarded(sandbox), caller).split() == ["True"] * 4

    def test_a_bot_sees_no_process_of_the_host(self, sandbox):
        snoop = f"""
            try:
                os.getpgid({os.getpid()})
            except ProcessLookupError:
                print("unseen")
        """
        assert says(sandbox, snoop) == "unseen"
        assert says(unguarded(sandbox), snoop) == ""

    def test_a_bot_writes_only_to_a_small_scratch_folder_that_is_new_each_time(self, sandbox):
        writer = """
            # A Python that is installed under /tmp shows there too.
            python = {path.split("/")[2] for path in sys.path if path.startswith("/tmp/")}
            found = sorted(set(os.listdir("/tmp")) - python)
            print(found, works(write, "/tmp/a", 4), works(write, "/tmp/b", 6))
            folders = ["/", ".", "/dev", "/dev/shm", "/run", "/var/tmp", "/data", "/sdk"]
            print([folder for folder in folders if works(write, folder + "/arena-test", 9)])
            print([path for path in ("bot.py", "/sdk/arena_proto") if os.access(path, os.W_OK)])
        """
        for _ in range(2):
            assert says(sandbox, writer).splitlines() == ["[] True False", "[]", "[]"]

    def test_a_memory_hog_is_refused_or_stopped(self, sandbox):
        hog = """
            print(works(lambda: b"x" * (200 * 2**20)))
            print(works(lambda: b"x" * (700 * 2**20)))
        """
        printed, ending = asyncio.run(finished(sandbox, hog))
        stopped = ending == "used more than its 512 MB of memory"
        assert printed.splitlines()[0] == "True"
        assert stopped or printed == "True\nFalse"

    def test_a_bot_gains_no_memory_by_having_several_processes(self, sandbox):
        hogs = """
            for _ in range(3):
                if not os.fork():
                    hoard = b"x" * (220 * 2**20)
                    time.sleep(60)
                    os._exit(0)
            sys.exit(128 + os.wait()[1])
        """
        assert ends(sandbox, hogs) == "used more than its 512 MB of memory"

    def test_a_fork_bomb_is_capped_and_starves_no_other_bot(self, sandbox):
        async def both():
            async with started(sandbox, script(FORK_BOMB + "time.sleep(120)")) as (_, printed):
                first = await asyncio.to_thread(wait_until, printed)
                async with started(sandbox, script(FORK_BOMB)) as (_, printed):
                    return int(first), int(await asyncio.to_thread(wait_until, printed))

        first, second = asyncio.run(both())
        assert 40 < first < LIMITS["processes"]
        assert 40 < second < LIMITS["processes"]

    def test_a_bot_that_spins_is_stopped_at_its_cpu_limit(self, sandbox):
        ending = ends(limited(sandbox, cpu_seconds=3), "while True: pass")
        assert ending == "used more than its 3 s of CPU time"

    def test_a_flood_of_output_is_cut_and_blocks_nothing(self, sandbox):
        printed = says(sandbox, "for _ in range(64): print('x' * 2**16)")
        assert OUTPUT_BYTES < len(printed) < OUTPUT_BYTES + 100
        assert printed.endswith("output is dropped]")

    def test_a_bot_that_hangs_is_at_fault(self, sandbox):
        hanger = EXP3 + b"        import time; time.sleep(200)\n"
        host = OverGrpc(sandbox, Clock(startup=100, move=0.2))
        [result] = host.play(SETUP, from_files(LEARNER, {"mine.py": hanger}), bernoulli())
        assert (result.fault.seat, result.fault.round) == (LEARNER, 1)
        assert "missed the deadline" in result.fault.reason

    def test_a_bot_leaves_no_process_and_no_file(self, sandbox, monkeypatch):
        async def run():
            async with started(sandbox, script(daemon(marker) + "time.sleep(200)")):
                await asyncio.to_thread(wait_until, lambda: marked(marker))

        marker = secrets.token_hex(8)
        with tempfile.TemporaryDirectory() as scratch:
            monkeypatch.setattr(tempfile, "tempdir", scratch)
            asyncio.run(run())
            assert not list(Path(scratch).iterdir())
        wait_until(lambda: not marked(marker))

    def test_a_bot_does_not_outlive_a_referee_that_is_killed(self, sandbox):
        marker = secrets.token_hex(8)
        job = OverGrpc(sandbox, Clock(startup=200)), script(daemon(marker) + "time.sleep(200)")
        greet = "import pickle, sys; host, bot = pickle.load(sys.stdin.buffer); host.greet([bot])"
        with tempfile.TemporaryDirectory() as scratch:
            variables = {**os.environ, "TMPDIR": scratch}
            words = [sys.executable, "-c", greet]
            with subprocess.Popen(words, stdin=subprocess.PIPE, env=variables) as referee:
                try:
                    referee.stdin.write(pickle.dumps(job))
                    referee.stdin.close()
                    wait_until(lambda: marked(marker))
                finally:
                    referee.kill()
            wait_until(lambda: not marked(marker) and not list(Path(scratch).iterdir()))

    def test_a_sandbox_that_will_not_start_is_charged_to_no_bot(self, sandbox, monkeypatch):
        def unenterable(**fields):
            return replace(BotCommand(**fields), folder="/bot/bot.py")

        monkeypatch.setattr("arena_server.sandbox.launcher.BotCommand", unenterable)
        with pytest.raises(HostError, match="cannot start a bot"):
            OverGrpc(sandbox).greet([script("pass")])

    def test_a_missing_program_is_the_bots_own_fault(self, sandbox):
        bot = replace(script("pass"), spec=Spec("program", ("no-such-interpreter",)))
        [hello] = OverGrpc(sandbox).greet([bot])
        assert "the sandbox has no such program" in hello.failure.reason

    def test_the_packages_listed_are_those_that_a_bot_imports(self, sandbox):
        versions = "import json, numpy; print(json.dumps([sys.version, numpy.__version__]))"
        python, numpy = json.loads(says(sandbox, versions))
        packages = sandbox.packages()
        assert (packages["python"], packages["numpy"]) == (python.split()[0], numpy)
