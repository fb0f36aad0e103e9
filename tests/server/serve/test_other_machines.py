"""What differs on other people's machines: how they fork, their networks and their limits."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from unittest import mock

import httpx
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import serving
from arena_clients import lobby
from arena_clients.remote import Remote
from arena_proto.bandit_arena.v1.lobby_pb2 import GetRulesResponse
from arena_proto.errors import HostError, InputError
from arena_server.processes.open_files import OpenFiles
from commands import wait_until
from release.releases import arena

SETTINGS = ("GRPC_ENABLE_FORK_SUPPORT", "GRPC_DNS_RESOLVER")
HARD_LIMIT = 200
# The server pings every second, and starts with a soft limit that is too low to serve at all.
START = f"""
import resource, arena_proto.keepalive, arena_server.cli
resource.setrlimit(resource.RLIMIT_NOFILE, (50, {HARD_LIMIT}))
arena_proto.keepalive.PING_SECONDS = 1
arena_server.cli.main()
"""


def python(code, **variables):
    clean = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=clean | variables, capture_output=True, text=True)


def test_the_command_prints_its_version():
    assert arena("--version") == f"bandit-arena {version('bandit-arena')}\n"


@pytest.mark.parametrize("package", ["arena_server", "arena_clients", "arena_adversaries"])
def test_each_package_configures_grpc_before_loading_it_and_keeps_the_users_choice(package):
    code = f"""
import os, sys
def show(event, arguments):
    if event == "import" and arguments[0] == "grpc":
        print(*map(os.environ.get, {SETTINGS}), flush=True)
        os._exit(0)
sys.addaudithook(show)
import {package}, grpc
"""
    assert python(code).stdout == "0 native\n"
    assert python(code, GRPC_DNS_RESOLVER="ares").stdout == "0 ares\n"


def test_where_subprocess_forks_a_match_runs_none_of_grpcs_fork_handlers():
    code = """
import subprocess, arena_server
subprocess._USE_VFORK = False
print(arena_server.play("uniform", "bernoulli", horizon=10, workers=1).matches[0].faults)
"""
    played = python(code, GRPC_VERBOSITY="INFO")
    assert played.stdout == "()\n"
    assert "fork" not in played.stderr.lower()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        mock.patch.object(serving, "ARENA", [sys.executable, "-c", START]),
        serving.serving(
            tmp_path_factory.mktemp("tight"), serving.CONTEST, "--open", web=True
        ) as it,
    ):
        yield it


@contextmanager
def link_to(server):
    """A relay's address, and an event after which it drops every byte but closes nothing."""
    dropped = threading.Event()
    host, port = server.address.split(":")

    def pump(source, sink):
        with suppress(OSError):
            while chunk := source.recv(2**16):
                if not dropped.is_set():
                    sink.sendall(chunk)

    def accept():
        with suppress(OSError):
            while True:
                near = stack.enter_context(listener.accept()[0])
                far = stack.enter_context(socket.create_connection((host, int(port))))
                for ends in ((near, far), (far, near)):
                    stack.callback(hang_up, ends[0])
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    def hang_up(end):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)

    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.callback(hang_up, listener)
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", dropped


class Alone(Exception):
    pass


def is_free(server, room):
    def leave():
        raise Alone

    try:
        with lobby.reserve(server.remote(), "learner", room=room, waiting=leave):
            return False
    except (Alone, InputError) as end:
        return isinstance(end, Alone)


def test_both_sides_notice_a_link_that_drops_after_a_long_quiet_wait(server):
    with link_to(server) as (address, dropped):
        # By gRPC's defaults a server would hang up at the fourth ping.
        drop = threading.Timer(6, dropped.set)
        with (
            pytest.raises(HostError, match=f"lost the connection to {address}") as failure,
            lobby.reserve(Remote.at(address), "learner", room="quiet", waiting=drop.start),
        ):
            pass
        assert dropped.is_set(), failure.value
        wait_until(lambda: is_free(server, "quiet"), 30)


def test_connect_ends_a_program_that_does_not_notice_a_dropped_link(server, tmp_path, capsys):
    started = tmp_path / "started"
    program = f'program("sh", "-c", "touch {started}; exec sleep 600")'
    with link_to(server) as (address, dropped):
        threading.Thread(target=lambda: wait_until(started.exists) and dropped.set()).start()
        arena("connect", program, "--seat", "learner", "--server", address, status=3)
    assert "lost the connection" in capsys.readouterr().err


def test_a_server_that_names_no_interval_is_pinged_no_faster_than_grpc_allows(monkeypatch):
    monkeypatch.setattr(lobby, "_get_rules", lambda _: GetRulesResponse())
    assert lobby.with_pings(Remote.at("127.0.0.1:1")).address.ping_seconds > 300


def test_a_server_raises_its_limit_and_refuses_before_its_files_run_out(server):
    process = psutil.Process(server.process.pid)
    [warning] = server.events("too few open files")
    assert warning["limit"] == process.rlimit(psutil.RLIMIT_NOFILE)[0] == HARD_LIMIT
    assert "LimitNOFILE" in warning["remedy"]
    host, port = server.address.split(":")
    with ExitStack() as stack:
        with pytest.raises(InputError, match=f"limit of {warning['practice_matches']} practice"):
            for _ in range(warning["practice_matches"] + 1):
                stack.enter_context(lobby.reserve(server.remote(), "learner"))
        for _ in range(HARD_LIMIT):
            caller = stack.enter_context(socket.create_connection((host, int(port)), 30))
            with suppress(ConnectionError):
                caller.recv(1)  # The server has now taken the connection, or closed it.
        assert process.num_fds() < HARD_LIMIT - 50
        assert httpx.get(f"{server.web}/health", trust_env=False).status_code == 200


@given(st.integers(1, 70_000), st.integers(1, 5_000), st.integers(1, 64))
def test_a_servers_shares_fit_its_limit_and_the_remedy_gives_it_every_match(limit, wanted, workers):
    try:
        open_files = OpenFiles.within(limit, wanted, workers)
    except HostError as error:
        assert "raise the hard limit" in str(error)
        assert limit < 100 + 16 * workers
        return
    matches = open_files.practice_matches
    assert open_files.grpc_connections > 4 * matches > 0
    assert open_files.grpc_connections + open_files.web_connections + 3 * matches < limit
    assert OpenFiles.within(open_files.needed, wanted, workers).practice_matches == wanted
