"""These tests need a container engine, and the image named by ARENA_IMAGE: see .ci/container."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

import docker
import pytest
import yaml
from docker.types import Ulimit

pytest.register_assert_rewrite("containers")

SERVICE = yaml.safe_load((Path(__file__).parents[1] / "compose.yaml").read_text())["services"]
OPTIONS = {
    name: SERVICE["arena"][name] for name in ("read_only", "cap_drop", "security_opt", "pids_limit")
}
# Docker 29's soft limit on open files, under a hard limit that is enough.
OPTIONS["ulimits"] = [
    Ulimit(name="nofile", soft=1024, hard=4096),
    Ulimit(name="nproc", soft=4096, hard=4096),
]


@pytest.fixture(scope="session")
def image():
    return os.environ.get("ARENA_IMAGE", "bandit-arena")


@pytest.fixture(scope="session")
def engine():
    with closing(docker.from_env()) as client:
        yield client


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
