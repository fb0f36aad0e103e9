"""A class's contest by the host's commands, with no server and every match in this process."""

import shutil
from datetime import UTC, datetime

import pytest

from arena_server.contest import closing, ladder, submissions
from arena_server.contest.faults import ranked_faults
from arena_server.contest.leaderboard import Snapshot
from arena_server.contest.opening import open_contest
from arena_server.contest.pairings import update_pairings
from arena_server.contest.phases import move_on, phase_of
from arena_server.contest.terms import Terms, terms_of
from arena_server.model.refusals import NotNow
from arena_server.scheduling.workers import ThisProcess
from arena_server.seating import drivers
from arena_server.store import Store
from arena_server.strategies import from_files
from release.releases import arena, rows
from serving import SEED, adversary, learner

CONTEST = f"""
seed = "{SEED}"
replicates = 2
learners = ["steady", {{ spec = "fixed(arm=2)", label = "third" }}]
adversaries = [{{ spec = "bernoulli(means=[0.1, 0.9, 0.9])", label = "coins" }}]
game = {{ arms = 3, horizon = 60, span = 2 }}
grading.pass = "steady"

[contest]
pairings = "house"
final_replicates = 4
final_adversaries = [{{ spec = "bernoulli(means=[0.2, 0.7, 0.7])", label = "surprise" }}]
"""
ROSTER = """\
id,name,team,alias
01,Best Bea,Owls,
02,Best Ben,Owls,
03,Copy Cat,,Copier
04,Idle Ida,,Idler
05,Fail Fay,,Failer
06,Flaky Flo,,Flaky
07,Only Oz,,Opposer
08,Worst Wu,,=Worst
"""
COPY = "from arena_clients.learners.steady import Steady as Base\nclass Mine(Base): pass"
FLAKY = learner("0 / 0 if os.environ.get('FLAKY') else 0", "import os")
SENT = [
    ("Owls", "learner", learner("0"), "passed"),
    ("Owls", "adversary", adversary(), "passed"),
    ("Copier", "learner", COPY, "passed"),
    ("Failer", "learner", "", "failed"),
    ("Flaky", "learner", FLAKY, "passed"),
    ("Opposer", "adversary", adversary(top="# disguised"), "passed"),
    ("=Worst", "learner", learner("1"), "passed"),
]


@pytest.fixture(scope="module", autouse=True)
def in_this_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drivers.OverGrpc, "greet", drivers.InProcess.greet)
        patch.setattr(Terms, "driver", lambda *_: drivers.InProcess())
        patch.setattr(ladder, "Pool", lambda _: ThisProcess())
        patch.setattr(ladder, "_TICK_SECONDS", 0.01)
        patch.setattr(closing, "_POLL_SECONDS", 0.01)
        patch.setattr("arena_server.serve.logs.start_logging", lambda *_: None)
        patch.setattr("arena_server.sandbox.Sandbox.packages", lambda _: {})
        yield


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """The contest when all is sent, and when it has closed with Flaky at fault in the final."""
    folder = tmp_path_factory.mktemp("class")
    (folder / "contest.toml").write_text(CONTEST)
    (folder / "class.csv").write_text(ROSTER)
    arena("invite", "--roster", folder / "class.csv", "--store", folder / "open")
    with open_contest(folder / "contest.toml", folder / "open", "none", 1) as contest:
        store, terms = contest.store, contest.terms
        for entrant, seat, code, trial in SENT:
            bot = from_files(seat, {"bot.py": code.encode()})
            sent = submissions.add(store, terms, entrant, bot, datetime.now(UTC))
            submissions.judge(store, sent, trial, "")
        with store.database.writing() as db:
            update_pairings(db, terms)
    shutil.copytree(folder / "open", folder / "closed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLAKY", "1")
        arena("close", "--store", folder / "closed", "--yes")
    return folder


class Host:
    def __init__(self, source, folder):
        self.store = Store(shutil.copytree(source, folder / "store"))

    def __call__(self, *words, **how):
        return arena(*words, "--store", self.store.folder, **how)

    def export(self, *flags):
        return rows(arena("export", self.store.folder, *flags))

    def grades(self, *flags):
        return {row["id"]: row for row in self.export("--grades", *flags)}

    def log(self):
        return [(r["decision"], r["entrant"], r["ids"], r["reason"]) for r in self.export("--log")]


@pytest.fixture
def during(stores, tmp_path):
    return Host(stores / "open", tmp_path)


@pytest.fixture
def after(stores, tmp_path):
    return Host(stores / "closed", tmp_path)


def test_the_grades_have_a_row_for_each_person_and_none_for_the_house(after):
    grades = after.grades()
    assert [(id, row["entrant"], row["status"], row["passed"]) for id, row in grades.items()] == [
        ("01", "Owls", "graded", "True"),
        ("02", "Owls", "graded", "True"),
        ("03", "Copier", "graded", "True"),
        ("04", "Idler", "nothing sent", "False"),
        ("05", "Failer", "failed its trial", "False"),
        ("06", "Flaky", "graded", "False"),
        ("07", "Opposer", "adversary only", "False"),
        ("08", "'=Worst", "graded", "False"),
    ]
    assert grades["01"] | {"id": "02", "name": "Best Ben"} == grades["02"]
    assert [id for id, row in grades.items() if row["adversary_score"]] == ["01", "02", "07"]


def test_a_score_is_the_worst_mean_over_the_house_and_the_difference_is_from_the_marks(after):
    regrets = {}
    for row in after.export():
        regrets.setdefault((row["learner"], row["adversary"]), []).append(row["policy_regret"])

    def score(label):
        return max(sum(map(float, regrets[label, x])) / 4 for x in ("coins", "surprise"))

    for flags, mark in [((), "steady"), (("--pass", "third"), "third")]:
        row = after.grades(*flags)["08"]
        assert float(row["low"]) < float(row["score"]) == pytest.approx(score("'=Worst"))
        low, difference, high = (float(row[f"difference{end}"]) for end in ("_low", "", "_high"))
        assert (
            low < difference == pytest.approx(score("'=Worst") - score(mark)) and difference < high
        )


def test_a_copy_is_named_however_it_is_disguised(after):
    grades = after.grades()
    assert {id: row["same_as"] for id, row in grades.items() if row["same_as"]} == {
        "01": "Opposer (adversary)",
        "02": "Opposer (adversary)",
        "03": "steady",
        "07": "Owls (adversary)",
    }
    assert {grades["03"][f"difference{end}"] for end in ("", "_low", "_high")} == {"0.0"}


def test_no_one_is_failed_for_matches_that_are_still_to_be_played(during, capsys):
    row = during.grades()["01"]
    assert (row["status"], row["passed"]) == ("awaiting its matches", "")
    assert "not the final standings" in capsys.readouterr().err


@pytest.mark.parametrize("phase", ["open", "closing", "final", "closed"])
def test_the_finals_own_opponents_are_named_only_when_it_is_over(during, phase):
    store = during.store
    move_on(store, "open", phase)
    with store.database.writing() as db:
        update_pairings(db, terms_of(store))
    shown = repr(Snapshot.of(store, 0).leaderboard) + repr(during.export("--standings"))
    assert ("surprise" in shown, "0.7" in shown) == (phase == "closed",) * 2
    assert ("hidden adversary 1" in shown) == (phase == "final")


def test_nothing_public_holds_a_rosters_name(after):
    snapshot = Snapshot.of(after.store, 0)
    public = repr(snapshot.leaderboard) + repr(snapshot.entry("learner", "Owls"))
    assert "Owls" in public
    assert not any(row["name"] in public for row in rows(ROSTER))


def test_close_returns_at_once_with_no_keys_while_an_extension_is_open(during):
    during("extend", "04", "--until", "2099-01-01T12:00+02:00", "--reason", "illness")
    said = during("close", "--yes")
    assert "until 2099-01-01T10:00:00Z" in said
    assert (SEED in said, phase_of(during.store), during.export()) == (False, "closing", [])
    assert SEED in during("reveal", "--yes", "--reason", "she is done")
    assert during.grades()["01"]["status"] == "graded"
    during("extend", "04", "--until", "2099-01-01T12:00Z", status=2)
    assert during.log() == [
        ("extend", "Idler", "04", "illness"),
        ("close", "", "", ""),
        ("reveal", "", "", "she is done"),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["extend", "04", "--until", "2099-01-01T12:00"], "an offset from UTC"),
        (["extend", "04", "--until", "2001-01-01T12:00Z"], "has passed"),
        (["extend", "04"], "either --until TIME or --undo"),
        (["extend", "04", "--undo"], "has no extension"),
        (["disqualify", "Idle Ida"], "use the id: 04"),
        (["disqualify", "4"], 'did you mean "04"'),
        (["disqualify", "04", "--undo"], "is not disqualified"),
        (["disqualify", "04", "--reason", "x" * 2001], "at most 2,000 characters"),
        (["entrants", "--rename", "04", "owls"], 'the name "Owls" is taken'),
        (["entrants", "--move", "03", "Owls"], "add --withdraw"),
        (["entrants", "--move", "04", "Flaky"], 'the name "Flaky" is taken'),
    ],
)
def test_a_command_that_is_refused_says_why_and_changes_nothing(during, capsys, words, message):
    before = during("entrants")
    during(*words, status=2)
    assert message in capsys.readouterr().err
    assert (during("entrants"), during.log()) == (before, [])


def test_a_disqualification_after_the_close_can_be_undone_without_a_trace_in_the_grades(after):
    before = after.grades()
    after("disqualify", "02", "--reason", "=shared code")
    grades = after.grades()
    assert [(grades[id]["status"], grades[id]["score"]) for id in ("01", "02")] == [
        ("disqualified", "")
    ] * 2
    assert "Owls" not in {row["label"] for row in after.export("--standings")}
    after("disqualify", "owls", "--undo")
    assert after.grades() == before
    assert after.log()[1:] == [
        ("disqualify", "Owls", "01; 02", "'=shared code"),
        ("undo disqualify", "Owls", "01; 02", ""),
    ]


def test_one_who_was_kept_out_of_the_final_plays_it_when_that_is_undone(
    during, stores, monkeypatch
):
    monkeypatch.setenv("FLAKY", "1")
    during("disqualify", "Owls")
    with pytest.raises(NotNow, match="disqualified"):
        submissions.admit(during.store, terms_of(during.store), "Owls", [], datetime.now(UTC))
    during("close", "--yes")
    during("disqualify", "Owls", "--undo")
    assert during.export("--grades") == rows(arena("export", stores / "closed", "--grades"))


def test_a_rejudge_plays_only_the_entrants_faulted_matches_again(after, capsys):
    before = after.export()
    after("rejudge", "06", "--reason", "the machine was overloaded")
    assert "Played 8 matches again. Flaky is at fault in 0." in capsys.readouterr().err
    changed = [was for was, now in zip(before, after.export(), strict=True) if was != now]
    assert changed == [row for row in before if row["fault"]]
    assert after.export("--log")[-1]["details"].split() == [row["match"] for row in changed]
    assert after.grades()["06"]["same_as"] == "Owls"


def test_only_its_owner_reads_a_ranked_traceback_and_only_after_the_close(after, stores):
    terms = terms_of(after.store)
    faults = ranked_faults(after.store, terms, "Flaky")
    assert [(f.opponent, f.count) for f in faults] == [("coins", 4), ("surprise", 4)]
    assert "0 / 0" in faults[0].details
    assert ranked_faults(after.store, terms, "Owls") == []
    assert "ZeroDivision" not in repr(Snapshot.of(after.store, 0).entry("learner", "Flaky"))
    with pytest.raises(NotNow):
        ranked_faults(Store(stores / "open"), terms, "Flaky")


def test_a_new_name_keeps_every_figure_even_after_the_close(after):
    before = after.grades()["08"]
    after("entrants", "--rename", "08", "Modest")
    assert after.grades()["08"] == before | {"entrant": "Modest"}
    assert "Worst" not in repr(after.export("--standings"))


def test_a_team_outlasts_a_member_and_an_empty_entrant_leaves_only_its_code(during, tmp_path):
    during("entrants", "--remove", "02")
    during("entrants", "--move", "03", "Owls", "--withdraw")
    during("entrants", "--remove", "Flaky")
    grades = during.grades()
    assert [id for id in grades if grades[id]["entrant"] == "Owls"] == ["01", "03"]
    assert not {"02", "06"} & grades.keys()
    labels = {row["label"] for row in during.export("--standings") if row["seat"] == "learner"}
    assert labels == {"steady", "third", "Owls", "'=Worst"}
    saved = during.export("--submissions", tmp_path / "code")
    assert {"Copier (removed)", "Flaky (removed)"} < {row["entrant"] for row in saved}
    during("invite", "Flaky")
    assert during.grades()["Flaky"]["status"] == "nothing sent"


@pytest.mark.parametrize("words", [["entrants", "--move", "02", "Fresh"], ["rejudge", "02"]])
def test_a_disqualification_must_be_undone_first(after, capsys, words):
    after("disqualify", "Owls")
    after(*words, status=2)
    assert "is disqualified; undo that first" in capsys.readouterr().err


def test_after_the_close_no_removal_changes_the_standings(after, capsys):
    after("entrants", "--remove", "04")
    after("entrants", "--remove", "Flaky", status=2)
    assert "`arena disqualify`" in capsys.readouterr().err
    assert after.grades().keys() == {"01", "02", "03", "05", "06", "07", "08"}
