import asyncio

import pytest

from arena_proto.errors import HostError
from arena_server.config.sandbox import SandboxSection
from arena_server.sandbox import open_sandbox
from commands import wait_until
from guards import LIMITS, Guards, script, started


@pytest.fixture(scope="module")
def sandbox(image):
    return open_sandbox("docker", SandboxSection(image=image, **LIMITS))


class TestDocker(Guards):
    pass


def test_a_bots_container_is_removed(sandbox, engine):
    async def name():
        bot = script("print(socket.gethostname()); time.sleep(200)")
        async with started(sandbox, bot) as (_, printed):
            return engine.containers.get((await asyncio.to_thread(wait_until, printed)).strip()).id

    assert asyncio.run(name()) not in {one["Id"] for one in engine.api.containers(all=True)}


def test_an_image_that_is_not_there_gives_the_remedy():
    with pytest.raises(HostError, match="pulled or built already"):
        open_sandbox("docker", SandboxSection(image="localhost/no-such-image"))


def test_an_image_whose_python_lacks_grpc_gives_the_remedy(image):
    with pytest.raises(HostError, match="needs grpcio"):
        open_sandbox("docker", SandboxSection(image=image, python="/usr/bin/python3"))


def test_an_engine_that_is_not_there_gives_the_remedy(image, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(HostError, match="DOCKER_HOST"):
        open_sandbox("docker", SandboxSection(image=image, disk_mb=1))
