"""`submit` enters a class from a notebook or a script in a real contest."""

import os
import subprocess
import sys

import pytest

from arena_clients import Learner, entering, submit
from arena_proto.errors import InputError
from serving import CONTEST, adversary, learner, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("contest"), CONTEST) as server:
        yield server


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Runs a cell in a Jupyter kernel, and returns what it printed, or its exception."""
    manager = pytest.importorskip("jupyter_client.manager")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    kernel, client = manager.start_new_kernel(startup_timeout=120, cwd=tmp_path)

    def run(cell):
        shown = []
        reply = client.execute_interactive(cell, timeout=120, output_hook=shown.append)["content"]
        if reply["status"] == "error":
            return f"{reply['ename']}: {reply['evalue']}"
        return "".join(m["content"]["text"] for m in shown if m["content"].get("name") == "stdout")

    yield run
    client.stop_channels()
    kernel.shutdown_kernel(now=True)


def python(*words, **options):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)


def test_a_class_in_a_notebook_is_submitted_with_one_call(server, notebook):
    ada = server.remote("ada")
    call = f"sent = submit(Mine, server='{server.address}', token=TOKEN)"
    for cell in [
        f"%env UNUSED=1\nimport numpy as np\nfrom arena_clients import *\nTOKEN = '{ada.token}'",
        "import asyncio\nawait asyncio.sleep(0)\nBATCH = 10",
        "def pick(rng, arms):\n    return -1",
        "%%time\ndef pick(rng, arms):\n    return int(np.argmax(rng.random(arms)))\nprint(TOKEN)",
        "%%capture\nclass Base(Learner):\n    note = 'base'\n!echo plotting",
        "class Mine(Base):\n    def act(self):\n        return Hold(pick(self.rng, 3), BATCH)",
        "1 / 0\nclass Mine(Base):\n    def act(self):\n        return 'never defined'",
        "class Mine(:",
        "BATCH *= 5\nresults = np.zeros(10**6)",
    ]:
        notebook(cell)
    assert notebook(call).endswith("learner passed its trial, and is in the standings.\n")
    assert notebook("print(sent)") == "Submitted(seat='learner', version=1, passed=True)\n"
    source = notebook("print(sent.source)")
    assert "BATCH = 50" in source and "np.argmax" in source and "note = 'base'" in source
    for unused in (ada.token, "TOKEN", "ipython", "plotting", "results", "asyncio", "never", "-1"):
        assert unused not in source

    for body, refusal in [
        ("return results[0]", "Mine uses results, which is too large"),
        ("return len(TOKEN)", "holds your token, so nothing was sent"),
        ("%time 1", "Mine has a % or ! command"),
    ]:
        notebook(f"class Mine(Base):\n    def act(self):\n        {body}")
        answer = notebook(call)
        assert answer.startswith("InputError") and refusal in answer
    assert len(entering.status(ada).submissions) == 1


def test_a_script_submits_its_adversary_with_a_module_from_beside_it(server, tmp_path):
    (tmp_path / "tuning.py").write_text("def late(loss):\n    return [0.0, loss]\n")
    (tmp_path / "work.py").write_text(
        adversary("late(losses[action])", "from tuning import late")
        + "from arena_adversaries import submit\nprint(submit(Mine))\n"
    )
    env = os.environ | {"ARENA_SERVER": server.address, "ARENA_TOKEN": server.remote("bo").token}
    done = python(tmp_path / "work.py", env=env)
    assert done.stdout.endswith("Submitted(seat='adversary', version=1, passed=True)\n"), done


def test_a_path_is_submitted_and_a_failed_trial_is_a_result(server, tmp_path, capsys):
    (path := tmp_path / "mine.py").write_text(learner("1 / 0"))
    token = server.remote("cy").token
    sent = submit(path, server.address, token, seat="learner")
    assert sent.passed is False and "ZeroDivisionError" in sent.log
    assert "ZeroDivisionError" in capsys.readouterr().out
    sent = submit(str(path), server.address, token, seat="learner", wait=False)
    assert (sent.version, sent.passed) == (2, None)


class Tuned(Learner):
    def __init__(self, rate):
        self.rate = rate

    def act(self):
        return 0


@pytest.mark.parametrize(
    ("bot", "options", "message"),
    [
        (Tuned(1), {}, "pass the class itself"),
        (Tuned, {}, r"argument: 'rate'; the host makes your bot as Tuned\(\)"),
        (Learner, {}, "must define act"),
        (dict, {}, "must extend Learner or Adversary"),
        (Tuned, {"seat": "adversary"}, "plays as the learner"),
        (Tuned, {"seat": "both"}, "a seat is"),
        (Tuned, {"server": None}, "set ARENA_SERVER"),
    ],
)
def test_a_wrong_call_says_what_to_change(server, monkeypatch, bot, options, message):
    monkeypatch.delenv("ARENA_SERVER", raising=False)
    with pytest.raises(InputError, match=message):
        submit(bot, **{"server": server.address} | options)


def test_a_bot_that_imports_the_sdks_does_not_load_grpc():
    imports = "from arena_clients import *; from arena_adversaries import *; import sys"
    assert python("-c", f"{imports}; print('grpc' in sys.modules)").stdout == "False\n"
