"""One contest from its first submission to its grades, by the commands that people type."""

import hashlib
import os
from types import SimpleNamespace

import pytest

import arena_server
from arena_clients import entering
from arena_proto.bandit_arena.v1 import contest_pb2 as pb
from arena_proto.errors import InputError
from arena_server.store import Store
from commands import arena, arena_here
from serving import CONTEST, SEED, learner, rows, serving

pytestmark = pytest.mark.timeout(900)

NAME = "=Ada [bold]L[/]"
GOOD = learner(top="from tuning import ROUNDS").replace("50", "ROUNDS")
BROKEN = "print('loading \\x1b[2J')\nimport no_such_package\n" + learner()


def refusal(call, *arguments):
    with pytest.raises(InputError) as refused:
        call(*arguments)
    return str(refused.value)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    for name, text in {"good.py": GOOD, "tuning.py": "ROUNDS = 50", "broken.py": BROKEN}.items():
        (folder / name).write_text(text)
    text = f"{CONTEST}[contest]\nfinal_replicates = 1\n[limits]\nupload_mb = 1.5"
    seen = SimpleNamespace(folder=folder)
    with serving(folder, text) as server:
        seen.server, ada = server, server.remote(NAME)
        seen.token = ada.token
        env = os.environ | {"ARENA_SERVER": server.address, "ARENA_TOKEN": ada.token}
        seen.good = arena("submit", "good.py", cwd=folder, env=env)
        seen.broken = arena_here("submit", "broken.py", cwd=folder, env=env)
        (folder / "seatless.py").write_text("\nimport no_such_package")
        seen.unloaded = arena_here("submit", "seatless.py", cwd=folder, env=env)
        seen.ladder = server.settled(entries=3)
        seen.status = arena_here("status", env=env)
        seen.too_large = refusal(entering.submit, ada, "a.py", bytes(2**21))
        bob = server.remote("bob")
        seen.prying = refusal(entering.submission, bob, "learner", 1)
        seen.early = arena_here("export", server.store, "--standings")
        seen.closing = arena("close", "--store", server.store, "--yes")
        seen.late = refusal(entering.submit, bob, "a.py", learner().encode())
        seen.log = server.log
    # The file now names another house, which a closed contest must not take up.
    with serving(folder, text.replace("0.3", "0.1")) as server:
        seen.final = server.settled(entries=3)
    return seen


def test_submit_waits_for_the_trial_and_shows_a_failure_with_its_traceback_and_output(course):
    assert (course.good.returncode, course.broken.returncode) == (0, 1)
    for words in ("import no_such_package", "ModuleNotFoundError", "loading \\x1b[2J"):
        assert words in course.broken.stdout


def test_a_bot_whose_seat_cannot_be_found_gets_its_error_and_is_no_version(course):
    assert course.unloaded.returncode == 2
    assert "No module named 'no_such_package' (seatless.py, line 2)" in course.unloaded.stderr
    assert "seatless.py" not in course.status.stdout


def test_a_version_that_fails_leaves_the_old_one_in_the_standings(course):
    lines = course.status.stdout.splitlines()
    assert any("good.py" in line and "in the standings" in line for line in lines)
    assert any("broken.py" in line and "failed" in line for line in lines)
    assert any(NAME in line and "[" in line.replace(NAME, "") for line in lines)


def test_the_server_refuses_a_large_upload_anothers_log_and_a_late_entry(course):
    assert "past the host's limit of 1.5 MiB" in course.too_large
    assert "has no version 1" in course.prying
    assert "closed to submissions" in course.late


def test_the_keys_are_secret_until_the_close_and_then_fit_the_hash_that_was_public(course):
    assert SEED not in f"{course.ladder}{course.status.stdout}"
    assert course.ladder.key_hash == hashlib.sha256(course.final.ladder_key.encode()).hexdigest()
    assert course.final.phase == pb.PHASE_CLOSED
    assert course.final.final_key in course.closing.stdout


def test_the_final_has_fresh_seeds_from_which_an_entrant_can_check_their_score(course):
    [place] = [each for each in course.final.standings if each.entrant == NAME]
    mine, house = course.folder / "good.py", "bernoulli(gap=0.3, delay=lag(1))"

    def regret(key):
        series = arena_server.play(mine, house, arms=3, horizon=200, seed=key, in_process=True)
        return series.matches[0].policy_regret

    assert (place.matches, place.score) == (1, regret(course.final.final_key))
    assert place.score != regret(SEED)


def test_the_grade_sheet_is_the_finals_and_the_code_can_be_saved(course):
    store, code = course.server.store, course.folder / "code"
    grades = arena_here("export", store, "--standings")
    assert ["not the final" in each.stderr for each in (course.early, grades)] == [True, False]
    sheet = {row["entrant"]: row for row in rows(grades.stdout)}
    [place] = [each for each in course.final.standings if each.entrant == NAME]
    row = sheet[f"'{NAME}"]
    assert (row["version"], float(row["score"]), row["faults"]) == ("1", place.score, "0")
    saved = rows(arena_here("export", store, "--submissions", code).stdout)
    assert [each["trial"] for each in saved] == ["passed", "failed"]
    assert [each["main"] for each in saved] == ["good.py", "broken.py"]
    assert sorted(path.name for path in code.rglob("*.py")) == ["broken.py", "good.py", "tuning.py"]


def test_the_log_names_events_and_holds_no_secret(course):
    assert '"event": "trial ended"' in course.log
    for secret in (SEED, course.final.final_key, course.token, "no_such_package"):
        assert secret not in course.log


def test_the_store_is_its_owners_alone(course):
    assert Store(course.server.store).database.path.stat().st_mode & 0o077 == 0
