"""Starting the image's server, and running the host's commands in it."""

import socket

from commands import wait_until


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


def serve_contest(run, folder, *flags):
    """Serve `folder`/contest.toml. Returns the container, and its two addresses."""
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)
    referee, web = f"127.0.0.1:{free_port()}", free_port()
    words = ["serve", "/contest/contest.toml", "--store", "/data", "--listen", referee]
    container = run(
        [*words, "--web", f"127.0.0.1:{web}", *flags],
        volumes=[f"{folder}:/contest:ro"],
        environment={"ARENA_HEALTH_PORT": web},
        network_mode="host",
    )
    await_health(container)
    return container, referee, f"127.0.0.1:{web}"


def inside(container, *words):
    status, (printed, errors) = container.exec_run(["arena", *words], demux=True)
    assert status == 0, errors
    return (printed or b"").decode()
