"""One contest, with a learner in C. slow_tests/ has the other languages."""

import shutil

import httpx
import pytest

from arena_clients import entering, submit
from arena_clients.lobby import published
from arena_proto.errors import InputError
from arena_server.scaffold import starter
from arena_server.store import Store
from release.releases import arena
from serving import CONTEST, rows, serving

pytestmark = pytest.mark.skipif(
    not (shutil.which("bwrap") and shutil.which("gcc")), reason="needs bubblewrap and gcc"
)

LANGUAGES = """
[languages]
cpp = false
javascript = false
rust = false
nim = { suffixes = ".nim", build = "no-such-compiler {source}", run = "./bot" }
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    with serving(folder, CONTEST + LANGUAGES, sandbox="bubblewrap", web=True) as running:
        yield running


def send(remote, server, name, text):
    (server.folder / name).write_text(text)
    return submit(server.folder / name, server.address, remote.token, seat="learner")


def test_the_languages_on_offer_are_those_that_the_host_allows_and_that_work(server):
    assert published(server.remote()).languages == {"Python": (".py",), "C": (".c",)}
    with httpx.Client(base_url=server.web, trust_env=False) as web:
        assert list(web.get("/api/rules").json()["languages"]) == ["python", "c"]
        assert 'accept=".py,.c,.zip"' in web.get("/submit").text
        page = web.get("/rules").text
        assert 'href="starters/adversary.c"' in page
        assert "learner.rs" not in page
        assert web.get("/starters/learner.c").text == starter("learner", "c")


@pytest.mark.parametrize("suffix", ["rs", "nim"])
def test_a_language_that_is_not_on_offer_costs_no_submission(server, suffix):
    remote = server.remote(suffix)
    with pytest.raises(InputError, match=r"takes Python \(.py\), C \(.c\)$"):
        send(remote, server, f"bot.{suffix}", "")
    assert entering.status(remote).submissions_left == 20


def test_a_failed_build_is_a_failed_trial_with_the_compilers_message(server):
    sent = send(server.remote("bob"), server, "broken.c", "int main(void) {\n  return oops;\n}\n")
    assert sent.passed is False
    assert "broken.c:2:10: error" in sent.log


def test_a_bot_is_built_once_and_ranked_and_its_backup_plays_it_again(server, tmp_path):
    source = starter("learner", "c")
    assert send(server.remote("ada"), server, "mine.c", source).passed
    [ada] = (each for each in server.settled(3).standings if each.entrant == "ada")
    assert (ada.matches, ada.faults) == (2, 0)
    assert [event["entrant"] for event in server.events("built")] == ["ada"]

    arena("backup", tmp_path / "backup", "--store", server.store)
    arena("restore", tmp_path / "backup", "--store", store := tmp_path / "store")
    with Store(store).database.writing() as db:
        db.execute("UPDATE builds SET command = 'false'")
    match = next(row for row in rows(arena("export", store)) if row["learner"] == "ada")
    arena("replay", store, match["match"])

    arena("export", store, "--submissions", tmp_path / "saved")
    assert {f.name: f.read_text() for f in tmp_path.glob("saved/ada/*/*")} == {"mine.c": source}
