import shutil
import socket
import sys

import pytest

from arena_proto.errors import HostError
from arena_server.builds.sources import read_source
from arena_server.builds.toolchains import Toolchains
from arena_server.config.languages import BuildsSection, Language
from arena_server.config.sandbox import SandboxSection
from arena_server.sandbox import Sandbox

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

SHELL = Language(name="Shell", suffixes=[".sh"], build="sh {source}", run="./bot", sample=">bot")
LIMITS = BuildsSection(memory_mb=256, disk_mb=4, output_mb=1, files=5)


def toolchains(limits=LIMITS, **languages):
    return Toolchains(Sandbox("bubblewrap", SandboxSection()), languages, limits)


def build(script, tools=None):
    source = read_source({"a.sh": script.encode()}, "learner", None, {"shell": SHELL})
    return (tools or toolchains()).build(source, source.build)


def test_a_build_keeps_the_folder_that_it_leaves():
    ran = build("mkdir lib; echo x >lib/y; printf 1 >bot; ln -s / .cache; rm a.sh; echo done >&2")
    assert (ran.failure, ran.printed) == (None, "done")
    assert ran.files == {"bot": b"1", "lib/y": b"x\n"}


def test_a_binary_that_was_sent_is_older_than_its_source():
    files = {"a.sh": b"[ bot -ot a.sh ] && printf new >bot", "bot": b"\0old"}
    source = read_source(files, "learner", None, {"shell": SHELL})
    assert toolchains().build(source, source.build).files["bot"] == b"new"


def test_a_hidden_program_is_said_not_to_be_kept():
    hidden = {"shell": SHELL.model_copy(update={"run": "./.bot"})}
    source = read_source({"a.sh": b">.bot"}, "learner", None, hidden)
    assert toolchains().build(source, source.build).failure.endswith("hidden files are not kept")


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        ("ln -s /etc/ld.so.cache bot", "left 'bot', which is a link"),
        (">bot; ln -s /usr lib", "left 'lib', which is a link"),
        ("mkfifo bot", "no plain file"),
        ("truncate -s 1T bot", "left more than 1 MB"),
        ("touch bot 1 2 3 4", "left more than 5 files"),
        (r"touch bot 'a\..\..\b'", "left a file that cannot be kept"),
        (">other", 'left no file "bot"'),
        ("yes | head -c 5000000 >/tmp/full && >bot", "exited with status 1"),
        (f"{sys.executable} -Sc 'bytearray(300 << 20)' && >bot", "exited with status 1"),
    ],
)
def test_a_build_that_passes_a_limit_or_leaves_what_is_no_file_fails(script, failure):
    ran = build(script)
    assert failure in ran.failure
    assert not ran.files


def test_a_build_that_sleeps_is_stopped():
    limits = LIMITS.model_copy(update={"wall_seconds": 1})
    assert build("sleep 600", toolchains(limits)).failure == "took more than 1 s"


def test_a_build_reaches_no_file_or_port_of_the_host(tmp_path):
    (tmp_path / "key").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()})"
        ran = build(f'cat {tmp_path}/key; {sys.executable} -Sc "{connect}"')
    assert "No such file" in ran.printed
    assert "ConnectionRefusedError" in ran.printed


def test_only_a_toolchain_that_works_in_the_sandbox_is_on_offer(tmp_path):
    (outside := tmp_path / "compiler").touch(0o755)
    working, troubles = toolchains(
        shell=SHELL,
        hidden=SHELL.model_copy(update={"build": f"{outside} {{source}}", "sample": None}),
        broken=SHELL.model_copy(update={"sample": "echo 'echo no runtime; false' >bot"}),
    ).survey()
    assert list(working) == ["shell"]
    assert troubles == {
        "hidden": f"in the sandbox, there is no {outside}",
        "broken": "in the sandbox, no runtime",
    }


def test_a_failure_is_the_hosts_if_the_toolchain_fails_its_sample_too():
    assert build("exit 3", toolchains(shell=SHELL)).failure == "exited with status 3"
    with pytest.raises(HostError, match="toolchain of Shell no longer works"):
        build("exit 3", toolchains(shell=SHELL.model_copy(update={"sample": "false"})))
