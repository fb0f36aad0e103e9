"""Convex games from the command line, with the files that docs/convex.md shows."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from arena_proto.errors import InputError
from arena_server import play
from commands import arena_here

PAGE = (Path(__file__).parents[3] / "docs/convex.md").read_text(encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    for code in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        name = re.search(r"class (\w+)", code)[1]
        (tmp_path / f"{name}.py").write_text(code, encoding="utf-8")
    return tmp_path


def test_the_users_own_bots_play_over_grpc_as_in_process_and_leave_a_trace(folder):
    bots = "--learner", "RandomSearch.py", "--adversary", "Warehouse.py"
    rules = "--body", "box", "--dimension", 3, "--horizon", 100, "--seed", 1, "--replicates", 2
    done = arena_here(
        "play", *bots, *rules, "--workers", 1, "--json", "--trace", "t.csv", cwd=folder
    )
    assert done.returncode == 0, done.stderr
    matches = json.loads(done.stdout)["matches"]

    files = (str(folder / name) for name in bots[1::2])
    same = {"body": "box", "dimension": 3, "horizon": 100, "seed": 1, "replicates": 2}
    direct = play(*files, **same, lanes=1, workers=1, in_process=True)
    assert matches == json.loads(json.dumps(direct.to_dict()["matches"]))

    trace = list(csv.DictReader(io.StringIO((folder / "t.csv").read_text())))[:100]
    assert {len(row["action"].split()) for row in trace} == {3}
    assert sum(float(row["loss"]) for row in trace) == pytest.approx(matches[0]["loss"])
    assert [row["observed"] for row in trace[1:]] == [row["loss"] for row in trace[:-1]]


@pytest.mark.parametrize("name", ["Warehouse", "Scatter"])
@pytest.mark.parametrize(("body", "dimension"), [("ball", 1), ("box", 1), ("box", 8)])
def test_the_manuals_adversaries_are_legal_on_either_body(folder, name, body, dimension):
    adversary, rules = str(folder / f"{name}.py"), {"body": body, "dimension": dimension}
    series = play("uniform", adversary, **rules, horizon=20, workers=1, in_process=True)
    assert series.matches[0].faults == ()


def test_the_manuals_learner_passes_the_check_with_no_rule_given(folder):
    done = arena_here("check", "RandomSearch.py", "--brief", cwd=folder)
    assert done.returncode == 0, done.stdout


def test_a_convex_tournament_is_played_exported_and_reported(tmp_path):
    [text] = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "convex.toml").write_text(text.replace("horizon = 1000", "horizon = 30"))
    played = arena_here(
        "tournament", "convex.toml", "--store", "s", "--in-process", "--workers", 1, cwd=tmp_path
    )
    assert played.returncode == 0, played.stderr

    rows = list(csv.DictReader(io.StringIO(arena_here("export", "s", cwd=tmp_path).stdout)))
    assert len(rows) == 3 * 2 * 2 * 4
    assert all(len(json.loads(row["best_action"])) == int(row["dimension"]) for row in rows)
    assert {(row["body"], row["fault"]) for row in rows} == {("box", "")}

    assert arena_here("report", "s", cwd=tmp_path).returncode == 0
    [page] = tmp_path.rglob("*.html")
    assert "minibatch(kernel)" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "pairing", ["fkm(delta={}) cone", "saha_tewari(smoothness={}) cone", "fkm quadratic(period={})"]
)
def test_a_tiny_divisor_plays_without_a_fault_or_is_refused(pairing):
    series = play(*pairing.format(1e-30).split(), horizon=50, in_process=True)
    assert series.matches[0].faults == ()
    with pytest.raises(InputError, match="at least 1e-30"):
        play(*pairing.format(1e-320).split(), horizon=50, in_process=True)
