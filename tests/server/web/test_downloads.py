"""What an entrant downloads: the arena itself, and the starters."""

import html
import io
import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from importlib import metadata
from pathlib import Path

import httpx
import pytest

from arena_server.scaffold import write_starter
from arena_server.web.downloads import WHEEL, own_files
from classroom import enrol
from serving import CONTEST, learner, serving

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def web(tmp_path_factory, browsing):
    enrol(folder := tmp_path_factory.mktemp("downloads"), CONTEST, [])
    with browsing(folder) as client:
        yield client


def test_the_pages_own_lines_install_an_arena_that_plays_its_starter(tmp_path):
    target = tmp_path / "installed"
    with serving(tmp_path / "host", CONTEST, web=True) as server:
        page = httpx.get(f"{server.web}/rules", trust_env=False).text
        [address] = set(re.findall('pip install "(.*)"', html.unescape(re.sub("<.*?>", "", page))))
        pip = [sys.executable, "-m", "pip", "--isolated", "install", "--no-index", "--no-deps"]
        flags = ["--disable-pip-version-check", "--no-compile", "--target", target]
        subprocess.run([*pip, *flags, address], check=True, env=os.environ | {"no_proxy": "*"})
        starter = httpx.get(f"{server.web}/starters/learner.py", trust_env=False)
    (tmp_path / "learner.py").write_bytes(starter.content)

    def run(*words):
        # Without `site`, the libraries are found, but not this checkout, which a .pth file adds.
        path = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
        env = os.environ | {"PYTHONPATH": path}
        command = [sys.executable, "-S", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert run("-c", "import arena_clients as a; print(a.__file__)").startswith(str(target))
    assert metadata.version("bandit-arena") in run(target / "bin" / "arena", "--version")
    match = ["--learner", "learner.py", "--adversary", "bernoulli", "--horizon", "50", "--json"]
    played = run(target / "bin" / "arena", "play", *match, "--in-process")
    assert '"policy_regret"' in played
    assert '"faults": []' in played


def test_the_pages_call_submits_a_class(tmp_path):
    with serving(tmp_path / "host", CONTEST, web=True) as server:
        page = httpx.get(f"{server.web}/rules", trust_env=False).text
        block = re.search("<pre>(from arena_clients import submit.*?)</pre>", page, re.S)[1]
        call, ada = html.unescape(re.sub("<.*?>", "", block)), server.remote("ada")
        (tmp_path / "cell.py").write_text(learner() + call.replace("your_token", ada.token))
        subprocess.run([sys.executable, "cell.py"], cwd=tmp_path, check=True)
        signed = {"Authorization": f"Bearer {ada.token}"}
        own = httpx.get(f"{server.web}/api/submissions", headers=signed, trust_env=False).json()
    assert [(sent["seat"], sent["trial"]) for sent in own["submissions"]] == [("learner", "passed")]


def test_the_wheel_holds_every_file_of_the_four_packages_and_nothing_of_this_install(web):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*/arena_*/*"]
    known = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    wheel = zipfile.ZipFile(io.BytesIO(web.get(f"/install/{WHEEL}").content))
    info = WHEEL.removesuffix("-py3-none-any.whl") + ".dist-info"
    assert set(wheel.namelist()) == {
        *(name.partition("/")[2] for name in known),
        *(f"{info}/{name}" for name in ("METADATA", "WHEEL", "RECORD", "entry_points.txt")),
    }
    assert b"Requires-Dist: grpcio" in wheel.read(f"{info}/METADATA")


def test_what_was_left_in_a_working_tree_is_not_packed(tmp_path):
    strays = ["__pycache__/a.py", ".#a.py", ".venv/b.py", "a.py~", "store/arena.sqlite", "key.pem"]
    for name in ["a.py", "static/page.css", *strays]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(own_files(tmp_path)) == [tmp_path / "a.py", tmp_path / "static" / "page.css"]


def test_another_versions_wheel_is_refused_with_the_right_name(web):
    answer = web.get("/install/bandit_arena-0.0.1-py3-none-any.whl")
    assert answer.status_code == 404
    assert WHEEL in answer.text


@pytest.mark.parametrize("seat", ["learner", "adversary"])
def test_a_starter_is_what_arena_new_writes(web, tmp_path, seat):
    assert f'href="starters/{seat}.py"' in web.get("/rules").text
    answer = web.get(f"/starters/{seat}.py")
    assert answer.text == write_starter(seat, str(tmp_path / "starter")).read_text("utf-8")
    assert answer.headers["Content-Disposition"] == f'attachment; filename="{seat}.py"'


def test_the_rules_show_the_whole_starter(web):
    shown = re.search('<pre class="source".*?>(.*?)</pre>', web.get("/rules").text, re.S)[1]
    assert html.unescape(shown) == web.get("/starters/learner.py").text
