"""The referee's image, run under the options of compose.yaml."""

import csv
import json
import re
from pathlib import Path

import trustme
from containers import await_health, healthy, inside, serve_contest, terminate

from commands import arena, wait_until
from guards import EXP3

MANUAL = (Path(__file__).parents[1] / "docs" / "container.md").read_text()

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


def test_with_no_arguments_it_hosts_a_contest_as_an_ordinary_user(run):
    container = run(network_mode="none")
    await_health(container)
    assert container.exec_run(["id", "-u"]).output.strip() == b"10001"
    assert re.search(rb"sandbox\W+bubblewrap", container.logs())
    assert b"too few open files" not in container.logs()
    doctor = container.exec_run(["arena", "doctor", "--store", "/data"])
    assert doctor.exit_code == 0, doctor.output
    terminate(container)


def test_the_server_raises_a_soft_limit_of_1024_open_files(run):
    # A shell sets the limit, since runc 1.1.5 now and then gives the hard one in its place.
    serve = "ulimit -S -n 1024 && exec arena serve --store /data"
    container = run(["-c", serve], entrypoint=["sh"], network_mode="none")
    await_health(container)
    limits = container.exec_run(["cat", "/proc/1/limits"]).output
    assert re.search(rb"Max open files +4096 +4096", limits)
    assert b"too few open files" not in container.logs()


def test_the_health_check_fails_when_nothing_serves(run):
    assert not healthy(run(entrypoint=["tini", "sleep", "200"], network_mode="none"))


def test_it_takes_the_languages_whose_toolchains_it_was_built_with(run, tmp_path):
    (contest := tmp_path / "contest").mkdir()
    (contest / "contest.toml").write_text(CONTEST)
    container, referee, _ = serve_contest(run, contest)
    token = inside(container, "invite", "ada", "--store", "/data").strip()

    def submit(language, file):
        arena("new", "learner", "mine", "--language", language, cwd=tmp_path)
        flags = "--seat", "learner", "--server", referee, "--token", token
        return arena("submit", file, *flags, cwd=tmp_path)

    assert "passed its trial" in submit("c", "mine.c").stdout
    assert "takes Python (.py), C (.c)\n" in submit("rust", "mine.rs").stderr


def test_an_entrant_practises_and_is_judged_and_the_store_outlives_the_container(run, tmp_path):
    (contest := tmp_path / "contest").mkdir()
    (contest / "contest.toml").write_text(CONTEST)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(contest / "tls")
    (tmp_path / "snoop.py").write_bytes(SNOOP)

    def serve(*flags):
        container, referee, _ = serve_contest(run, contest, *flags)
        return container, ["--server", referee]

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
