"""The sandboxes on hosts that are set up unlike this one."""

import asyncio
import json
import os
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from arena_proto.errors import HostError
from arena_server.config.sandbox import SandboxSection
from arena_server.sandbox import namespaces, open_sandbox
from arena_server.sandbox.docker import Docker
from arena_server.sandbox.engine import BotCommand

APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """What a host is told whose bubblewrap fails, given one setting and other files of its own."""
    (bwrap := tmp_path / "bwrap").write_text("#!/bin/sh\necho 'uid map: Permission denied'; exit 1")
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(namespaces, "ROOT", tmp_path)

    def refusal(setting, value, *files):
        for name in ("proc/sys/" + setting.replace(".", "/"), *files):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{value}\n")
        with pytest.raises(HostError, match="uid map: Permission denied") as failure:
            open_sandbox("bubblewrap", SandboxSection(disk_mb=2))
        return str(failure.value)

    return refusal


def test_under_ubuntus_restriction_the_remedy_is_a_profile_for_bubblewrap(refusal, tmp_path):
    told = refusal(APPARMOR, 1)
    assert f"{APPARMOR}=1 denies it" in told
    assert f"profile bwrap {tmp_path}/bwrap flags=(unconfined) {{ userns, }}" in told
    assert "compose.yaml" not in told


@pytest.mark.parametrize("mark", [".dockerenv", "run/.containerenv"])
def test_in_a_container_the_remedy_is_the_hosts_setting(refusal, mark):
    assert f"On the host, run: echo {APPARMOR}=0 |" in refusal(APPARMOR, 1, mark)


@pytest.mark.parametrize("name", ["kernel.unprivileged_userns_clone", "user.max_user_namespaces"])
def test_another_setting_that_forbids_user_namespaces_is_named(refusal, name):
    assert f"{name}=0 denies it user namespaces. Run: echo {name}=1" in refusal(name, 0)


def test_a_restriction_that_is_off_is_not_blamed(refusal):
    assert APPARMOR not in refusal(APPARMOR, 0)


class MockEngine(BaseHTTPRequestHandler):
    """It has every image, and records each container that it is asked for but makes none."""

    def do_GET(self):
        self.answer(200, {"ApiVersion": "1.44", "Id": "sha256:0", "Config": {}})

    def do_POST(self):
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer(500, {"message": "this engine runs nothing"})

    def do_DELETE(self):
        self.answer(404, {"message": "no such container"})

    def answer(self, status, document):
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


def test_the_hosts_docker_proxies_do_not_reach_a_bot(monkeypatch):
    async def start(bot_command):
        async with Docker(SandboxSection(image="bots")).run(bot_command, print):
            pass

    # Not pytest's folder, whose path can be too long for a socket.
    with (
        tempfile.TemporaryDirectory() as name,
        socketserver.UnixStreamServer(f"{name}/engine", MockEngine) as engine,
    ):
        folder, engine.asked = Path(name), []
        proxies = {"default": {"httpsProxy": "http://ada:secret@proxy.invalid"}}
        (folder / "config.json").write_text(json.dumps({"proxies": proxies}))
        monkeypatch.setenv("DOCKER_CONFIG", name)
        monkeypatch.setenv("DOCKER_HOST", f"unix://{name}/engine")
        threading.Thread(target=engine.serve_forever, args=[0.05], daemon=True).start()
        bot_command = BotCommand(
            words=["true"], variables={"ARENA_SEAT": "learner"}, code=folder, socket=folder
        )
        with pytest.raises(HostError, match="this engine runs nothing"):
            asyncio.run(start(bot_command))
        engine.shutdown()
    [container] = engine.asked
    assert "ARENA_SEAT=learner" in container["Env"]
    assert "secret" not in json.dumps(container)
