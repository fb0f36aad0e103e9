"""The referee's image, run under the options of compose.yaml."""

import csv
import json
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
import yaml
from docker.types import Ulimit

from commands import arena, wait_until
from guards import EXP3

SERVICE = yaml.safe_load((Path(__file__).parents[1] / "compose.yaml").read_text())["services"]
MANUAL = (Path(__file__).parents[1] / "docs" / "container.md").read_text()
OPTIONS = {
    name: SERVICE["arena"][name] for name in ("read_only", "cap_drop", "security_opt", "pids_limit")
}
# Docker 29's soft limit on open files, under a hard limit that is enough.
OPTIONS["ulimits"] = [
    Ulimit(name="nofile", soft=1024, hard=4096),
    Ulimit(name="nproc", soft=4096, hard=4096),
]

CONTEST = """
replicates = 2
learners = ["uniform"]
adversaries = ["bernoulli"]
game.horizon = 100
"""
# It passes its trial only where it can see neither the store nor the contest's file.
SNOOP = (
    EXP3 + b"\nimport os\nassert not os.path.exists('/data') and not os.path.exists('/contest')\n"
)


@pytest.fixture
def run(engine, image):
    """Starts the image. Each container of one test has the same volume."""
    with ExitStack() as stack:
        store = engine.volumes.create()
        stack.callback(store.remove, force=True)

        def start(command=None, volumes=(), **options):
            volumes = [f"{store.name}:/data", *volumes]
            container = engine.containers.create(
                image, command, volumes=volumes, tmpfs={"/tmp": "mode=1777"}, **OPTIONS, **options
            )
            stack.callback(container.remove, force=True)
            stack.callback(lambda: print(container.logs().decode()))
            container.start()
            return container

        yield start


def healthy(container):
    _, check = container.attrs["Config"]["Healthcheck"]["Test"]
    return container.exec_run(["sh", "-c", check]).exit_code == 0


def await_health(container):
    def serving():
        container.reload()
        assert container.status == "running"
        return b"The referee is at" in container.logs()

    wait_until(serving, 180)
    wait_until(lambda: healthy(container))


def terminate(container):
    container.kill("SIGTERM")
    assert container.wait(timeout=30)["StatusCode"] == 0
    assert b"stopped" in container.logs().splitlines()[-1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_with_no_arguments_it_hosts_a_contest_as_an_ordinary_user(run):
    container = run(network_mode="none")
    await_health(container)
    assert container.exec_run(["id", "-u"]).output.strip() == b"10001"
    assert re.search(rb"sandbox\W+bubblewrap", container.logs())
    # The engine's soft limit is too low for the default contest, so the server has raised it.
    assert container.exec_run(["sh", "-c", "ulimit -n"]).output.strip() == b"1024"
    assert b"too few open files" not in container.logs()
    doctor = container.exec_run(["arena", "doctor", "--store", "/data"])
    assert doctor.exit_code == 0, doctor.output
    terminate(container)


def test_the_health_check_fails_when_nothing_serves(run):
    assert not healthy(run(entrypoint=["tini", "sleep", "200"], network_mode="none"))


def test_an_entrant_practises_and_is_judged_and_the_store_outlives_the_container(run, tmp_path):
    (contest := tmp_path / "contest").mkdir()
    (contest / "contest.toml").write_text(CONTEST)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(contest / "tls")
    for path in (contest, *contest.iterdir()):
        path.chmod(0o755)
    (tmp_path / "snoop.py").write_bytes(SNOOP)

    def serve(*flags):
        referee, web = f"127.0.0.1:{free_port()}", free_port()
        words = ["serve", "/contest/contest.toml", "--store", "/data", "--listen", referee]
        container = run(
            [*words, "--web", f"127.0.0.1:{web}", *flags],
            volumes=[f"{contest}:/contest:ro"],
            environment={"ARENA_HEALTH_PORT": web},
            network_mode="host",
        )
        await_health(container)
        return container, ["--server", referee]

    def inside(container, *words):
        status, (printed, errors) = container.exec_run(["arena", *words], demux=True)
        assert status == 0, errors
        return (printed or b"").decode()

    def outside(*words):
        command = arena(*words, "--token", token, cwd=tmp_path)
        assert command.returncode == 0, command.stdout + command.stderr
        return command.stdout

    first, server = serve()
    token = inside(first, "invite", "ada", "--store", "/data").strip()
    [match] = json.loads(outside("connect", "exp3", "--json", *server))["matches"]
    assert match["fault"] is None
    assert 0 < match["loss"] < 100
    assert "passed its trial" in outside("submit", "snoop.py", *server)

    def ranked(container):
        rows = csv.DictReader(inside(container, "export", "/data").splitlines())
        return [row for row in rows if "ada" in row["learner"]]

    matches = wait_until(lambda: len(rows := ranked(first)) == 2 and rows, 120)
    assert [row["fault"] for row in matches] == ["", ""]
    for _ in range(2):
        words = ["arena", "backup", "-", "--store", "/data"]
        status, (backup, errors) = first.exec_run(words, demux=True)
        assert status == 0, errors
    terminate(first)

    second, server = serve("--tls-cert", "/contest/tls", "--tls-key", "/contest/tls")
    assert ranked(second) == matches
    assert "ada" in outside("status", *server, "--tls", "--tls-roots", "roots.pem")
    inside(second, "revoke", "ada", "--store", "/data")
    terminate(second)

    # The manual's steps. The backup comes from a file of root's, as standard input would.
    (contest / "backup").write_bytes(backup)
    [move_aside] = re.findall(r"--entrypoint sh arena -c '(.*)'", MANUAL)
    for step in (move_aside, "cat /contest/backup | arena restore - --store /data"):
        volumes = [f"{contest}:/contest:ro"]
        once = run(["-c", step], volumes, entrypoint=["sh"], network_mode="none")
        assert once.wait(timeout=60)["StatusCode"] == 0
    third, server = serve()
    assert ranked(third) == matches
    assert "ada" in outside("status", *server)
    terminate(third)
