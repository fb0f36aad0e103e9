"""A class of a thousand, from its roster to its grades, in the container and a real browser."""

import os
import re
import shutil
import subprocess
import sys

from containers import inside, serve_contest, terminate
from playwright.sync_api import expect, sync_playwright

from commands import arena, wait_until
from serving import adversary, learner, rows

CONTEST = """
name = "Bandits"
replicates = 2
learners = ["steady"]
adversaries = [{ spec = "bernoulli(means=[0, 0, 0])", label = "calm" }]
game = { arms = 3, horizon = 120, span = 2 }
grading.pass = "steady"

[contest]
pairings = "house"
final_replicates = 3
final_adversaries = [{ spec = "bernoulli(means=[0.2, 1, 1])", label = "surprise" }]
standings = "entrants"
trial_rounds = "all"
join_code = "open sesame"
instructions = "instructions.md"
"""
TEAM = "<img src=x onerror=alert(1)>"
ROSTER = f"""\
ID;Name;Team;Alias
007;Private One;{TEAM};
008;Private Two;{TEAM};
009;Private Three;;=Copier
010;Private Four;;Late
011;Private Five;;Broken
""" + "".join(f"s{n};Private Other;;\n" for n in range(995))

NOTEBOOK = """
from arena_clients import submit
from arena_clients.learners.steady import Steady

class Mine(Steady):
    pass

assert submit(Mine).passed
"""
# It passes its trial and the ladder. Only the hidden adversary charges it 1 so often.
BRITTLE = (
    learner("1")
    + """
    ones = 0

    def observe(self, observed):
        self.ones += observed == 1
        assert self.ones < 85, "a secret of mine"
"""
)
PAGES = ["/", "/matrix", "/rules", "/api/standings", "/api/matrix", "/api/rules"]


def upload(page, token, source, verdict):
    page.goto("/submit")
    page.get_by_label("Your token").fill(token)
    file = {"name": "bot.py", "mimeType": "text/x-python", "buffer": source.encode()}
    page.get_by_label("Your bot").set_input_files(file)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("status")).to_contain_text(verdict)


def test_a_class_goes_from_its_roster_to_its_grades(run, tmp_path):
    (folder := tmp_path / "contest").mkdir()
    (folder / "contest.toml").write_text(CONTEST)
    (folder / "instructions.md").write_text("Beat **steady**. <script>alert(1)</script>")
    (folder / "class.csv").write_text(ROSTER, encoding="utf-8-sig", newline="\r\n")
    container, referee, web = serve_contest(run, folder)

    def host(*words):
        return inside(container, *words, "--store", "/data")

    def grades():
        return {row["id"]: row for row in rows(inside(container, "export", "/data", "--grades"))}

    def public_text():
        return "".join(window.request.get(path).text() for path in PAGES)

    tokens = {r["id"]: r["token"] for r in rows(host("invite", "--roster", "/contest/class.csv"))}
    assert len(tokens) == 1000
    expect.set_options(timeout=180_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        window, trouble = chromium.new_context(base_url=f"http://{web}"), []
        window.on("weberror", lambda error: trouble.append(error.error))
        window.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page = window.new_page()

        # With only the page, a student reads the task, and gets a starter and the package.
        page.goto("/instructions")
        expect(page.locator("main strong")).to_have_text("steady")
        page.goto("/rules")
        with page.expect_download() as download:
            page.get_by_role("link", name="learner.py").first.click()
        starter = download.value.path().read_text()
        [wheel] = set(re.findall(r'pip install "(http.*?)"', page.locator("main").inner_text()))
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target"]
        plain = os.environ | {"no_proxy": "*"}
        subprocess.run([*install, tmp_path / "site", wheel], env=plain, check=True)

        # A team shares its entries. One student submits a class, with the package just installed.
        upload(page, tokens["007"], starter, "Version 1 of your learner passed")
        tokens["008"] = host("invite", "--id", "008").strip()
        upload(page, tokens["008"], adversary(), "Version 1 of your adversary passed")
        upload(page, tokens["011"], learner("7"), "failed its trial")
        (tmp_path / "notebook.py").write_text(NOTEBOOK)
        env = {"PYTHONPATH": str(tmp_path / "site"), "ARENA_SERVER": referee}
        env |= {"ARENA_TOKEN": tokens["009"]}
        subprocess.run([sys.executable, "notebook.py"], cwd=tmp_path, env=plain | env, check=True)
        page.goto("/join")
        page.get_by_label("Join code").fill("open sesame")
        page.get_by_label("Your name").fill("Guest")
        page.get_by_role("button", name="Join").click()
        expect(page.get_by_role("region", name="Your new token")).to_contain_text("arena_")

        # The standings take a token, and show nothing private or hidden.
        assert page.goto("/").status == 401
        assert arena("status", "--server", referee).returncode == 2
        page.get_by_label("Your token").fill(tokens["s0"])
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#learners").get_by_role("link", name=TEAM)).to_be_visible()
        host("entrants", "--rename", "009", "=Twin")
        expect(page.locator("#learners").get_by_role("link", name="=Twin")).to_be_visible()
        assert not re.search("Private|surprise", public_text())

        # An extension holds back the final, and only its holder can still submit.
        host("extend", "010", "--until", "2099-01-01T00:00Z", "--reason", "ill")
        assert "key is" not in host("close", "--yes")
        upload(page, tokens["011"], starter, "closed to submissions")
        upload(page, tokens["010"], BRITTLE, "Version 1 of your learner passed")
        assert window.request.get("/api/rules").json()["keys"] is None
        host("disqualify", "=Twin", "--reason", "copied")
        assert "The final's key is" in host("reveal", "--yes")
        wait_until(lambda: window.request.get("/api/standings").json()["phase"] == "closed")
        assert grades()["009"]["status"] == "disqualified"
        host("disqualify", "009", "--undo")
        page.goto("/")
        wait_until(lambda: "=Twin" in window.request.get("/").text())

        # Only its owner reads a ranked traceback.
        shown = public_text() + window.request.get("/entry?seat=learner&label=Late").text()
        assert "surprise" in shown
        assert not re.search("Private|a secret of mine", shown)
        page.goto("/submit")
        page.get_by_label("Your token").fill(tokens["010"])
        page.get_by_role("button", name="Show my versions").click()
        expect(page.locator("#faults")).to_contain_text("a secret of mine")
        own = arena("status", "--faults", "--server", referee, "--token", tokens["010"])
        assert "assert self.ones < 85" in own.stdout
        assert not trouble

    before = grades()
    host("rejudge", "Late", "--reason", "appeal")
    assert grades() == before
    assert len(before) == 1001
    assert [(before[id]["entrant"], before[id]["status"]) for id in list(tokens)[:5]] == [
        (TEAM, "graded"),
        (TEAM, "graded"),
        ("'=Twin", "graded"),
        ("Late", "graded"),
        ("Broken", "failed its trial"),
    ]
    assert before["007"]["adversary_score"]
    assert (before["009"]["same_as"], before["009"]["passed"]) == ("steady", "True")
    assert (before["010"]["passed"], before["s0"]["status"]) == ("False", "nothing sent")
    log = rows(inside(container, "export", "/data", "--log"))
    assert [(row["decision"], row["reason"]) for row in log] == [
        ("replace token", ""),
        ("rename", ""),
        ("extend", "ill"),
        ("close", ""),
        ("disqualify", "copied"),
        ("reveal", ""),
        ("undo disqualify", ""),
        ("rejudge", "appeal"),
    ]
    terminate(container)
