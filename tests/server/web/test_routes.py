"""The pages and the JSON, from a contest in this process that plays no match."""

import hashlib
import hmac
import html
import re
import shlex
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from arena_proto.errors import HostError
from arena_proto.messages import Fault
from arena_proto.rules import Rules
from arena_server.contest import rulings
from arena_server.contest.ladder import Backlog
from arena_server.contest.phases import move_on
from arena_server.standings import text
from arena_server.store import Store
from arena_server.web.downloads import WHEEL
from arena_server.web.rendering import render
from classroom import enrol, score
from records import result, void
from serving import CONTEST, SEED, learner

TOLD = "the best arm is 2 <b>"
SPECIAL = {
    ("ada", "coins"): [result(0, 30.0, horizon=200), result(1, 50.0, horizon=200)],
    ("ada", "bob"): [result(0, 7.0, horizon=200)],
    ("bob", "coins"): [
        result(r, 90.0, horizon=200, faults=(Fault("learner", 7, TOLD),)) for r in (0, 1)
    ],
    ("patient", "eve"): [void(0), void(1)],
}
ENTRIES = [
    f"/entry?seat={seat}&label={label}"
    for seat, house in (("learner", "patient"), ("adversary", "coins"))
    for label in (house, "ada", "bob", "eve")
]
PAGES = ["/", "/matrix", "/rules", "/submit", *ENTRIES]
DATA = [f"/api{path}" for path in ("/standings", "/matrix", "/rules", *ENTRIES)]


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    tokens = enrol(folder, CONTEST, ["ada", "bob", "eve"])
    score(folder, SPECIAL)
    return folder, {name: {"Authorization": f"Bearer {token}"} for name, token in tokens.items()}


@pytest.fixture
def folder(enrolled, tmp_path):
    return shutil.copytree(enrolled[0], tmp_path / "copy")


@pytest.fixture
def signed(enrolled):
    return enrolled[1]


@pytest.fixture
def web(folder, browsing):
    with browsing(folder) as client:
        yield client


def everything(web):
    return "\n".join(web.get(path).raise_for_status().text for path in PAGES + DATA)


def test_the_json_gives_the_standings_the_matrix_and_an_entry(web):
    standings, matrix = web.get("/api/standings").json(), web.get("/api/matrix").json()
    ada = next(place for place in standings["learners"] if place["label"] == "ada")
    assert (ada["score"], ada["against"], ada["version"]) == (40, "coins", 1)
    assert ada["provisional"]
    assert matrix["learners"] == [place["label"] for place in standings["learners"]]
    row = matrix["pairings"][matrix["learners"].index("ada")]
    row = dict(zip(matrix["adversaries"], row, strict=True))
    assert row["ada"]["matches"] == 2
    assert row["bob"] == {"mean": 7, "matches": 1, "replicates": 2, "faults": 0, "void": False}
    entry = web.get("/api/entry?seat=learner&label=ada").json()
    coins = next(each for each in entry["opponents"] if each["label"] == "coins")
    assert entry.items() >= ada.items()
    assert coins["curve"] == pytest.approx([40 * rounds / 200 for rounds in entry["rounds"]])


def test_the_matrix_marks_worst_cases_faults_and_what_is_unfinished(web):
    rows = re.findall(
        r'<tr><th scope="row">.*?>(\w+)</a></th>(.*?)</tr>', web.get("/matrix").text, re.S
    )
    columns = web.get("/api/matrix").json()["adversaries"]
    cells = {
        (row, column): cell
        for row, line in rows
        for column, cell in zip(columns, re.findall('class="(.*?)">(.*?)</td>', line), strict=True)
    }
    assert cells["ada", "coins"] == ("h11 worst", "40.0")
    assert cells["ada", "bob"] == ("h2 partial", "7.00")
    assert cells["bob", "coins"] == ("h11 worst", "90.0†")
    assert cells["patient", "eve"] == ("quiet", "void")


def test_before_the_close_nothing_gives_away_an_instance(web):
    terms, shown = web.contest.terms, everything(web)
    hashes = [each.strategy for seat in terms.house.values() for each in seat]
    for secret in (SEED, terms.final_key, "bernoulli", "best arm", "best_action", *hashes):
        assert secret not in shown
    assert hashlib.sha256(SEED.encode()).hexdigest() in web.get("/rules").text
    opponents = web.get("/api/entry?seat=learner&label=ada").json()["opponents"]
    assert [each["curve"] for each in opponents if each["label"] == "bob"] == [None]


def test_pairs_that_do_not_meet_are_blank(tmp_path, browsing):
    enrol(tmp_path, CONTEST + '[contest]\npairings = "house"\n', ["ada"])
    with browsing(tmp_path) as web:
        assert web.get("/api/matrix").json()["pairings"][1][1] is None
        assert web.get("/matrix").text.count('<td class="apart"></td>') == 1


def test_an_entrys_page_gives_its_gap_to_the_leader_and_explains_the_house(web, words):
    for seat, plural in (("learner", "learners"), ("adversary", "adversaries")):
        leader, second, *_ = web.get("/api/standings").json()[plural]
        best, other = (f"/entry?seat={seat}&label={each['label']}" for each in (leader, second))
        gap = abs(second["score"] - leader["score"])
        assert web.get(f"/api{other}").json()["gap"] == gap > 0
        shown = words(web.get(other).text)
        assert re.search(f"Gap to the leader{text.number(gap)}[a-z ]+ {leader['label']}", shown)
        assert "its score against the host’s own bots alone" in shown
        assert "Gap to the leader0it has the best score" in words(web.get(best).text)


def test_an_adversary_shows_how_many_scores_it_decides(web, words):
    standings = web.get("/api/standings").json()
    hardest = [place["against"] for place in standings["learners"]]
    decided = {place["label"]: place["decides"] for place in standings["adversaries"]}
    assert decided["coins"] == hardest.count("coins") == 2
    assert {place["decides"] for place in standings["learners"]} == {None}
    assert "decides 2 learners’ scores" in words(web.get("/").text)
    assert "Decides2learners’" in words(web.get("/entry?seat=adversary&label=coins").text)


def test_after_the_close_the_keys_are_public_and_a_faults_words_are_its_owners(
    folder, signed, browsing
):
    with browsing(folder) as web:
        assert web.get("/api/faults", headers=signed["bob"]).status_code == 409
    move_on(Store(folder / "store"), "open", "closed")
    score(folder, SPECIAL, final=True)
    with browsing(folder) as web:
        assert SEED in web.get("/rules").text
        keys = {"ladder": SEED, "final": web.contest.terms.final_key}
        assert web.get("/api/rules").json()["keys"] == keys
        assert "best arm" not in everything(web)
        own = {name: web.get("/api/faults", headers=signed[name]).json() for name in signed}
        told = [(f["stage"], f["opponent"], f["reason"], f["count"]) for f in own["bob"]["faults"]]
        assert told == [("final", "coins", TOLD, 2), ("ladder", "coins", TOLD, 2)]
        assert own["ada"] == {"faults": []}
        assert web.get("/api/faults").status_code == 401
        assert "live.js" not in everything(web)


@pytest.mark.parametrize("phase", ["closing", "final", "closed"])
def test_after_the_close_no_page_invites_an_entry_and_no_file_is_taken(
    folder, signed, browsing, phase
):
    move_on(Store(folder / "store"), "open", phase)
    with browsing(folder) as web:
        invitations = 'type="file"|How.to.enter|arena submit mine|Submissions close |enter a bot'
        assert not re.search(invitations, everything(web))
        for source in (learner(top="# 0"), learner(top="# new")):
            late = web.post("/api/submissions?file=bot.py", content=source, headers=signed["ada"])
            assert late.status_code == 409
        own = web.get("/api/submissions", headers=signed["ada"]).json()
        assert (own["submissions_left"], "closed" in own["refusal"]) == (0, True)


def test_while_an_extension_is_open_the_form_stays_and_names_no_one(folder, signed, browsing):
    rulings.extend(Store(folder / "store"), "eve", datetime(2999, 1, 1, tzinfo=UTC))
    move_on(Store(folder / "store"), "open", "closing")
    with browsing(folder) as web:
        form = web.get("/submit").text
        assert 'type="file"' in form
        assert "except for those with an extension" in form
        assert not re.search(r"\beve\b|2999", form)
        assert "How to enter" in web.get("/rules").text
        assert web.get("/api/standings").json()["extended"]
        until = [
            web.get("/api/submissions", headers=each).json()["until"] for each in signed.values()
        ]
        assert until == [None, None, "2999-01-01T00:00:00Z"]


def test_the_hidden_entries_are_published_at_the_close_and_give_their_hash(tmp_path, browsing):
    hidden = 'final_adversaries = [{ spec = "bernoulli(gap=0.123)", label = "<b>secret" }]'
    enrol(tmp_path, f"{CONTEST}[contest]\n{hidden}\n", [])
    with browsing(tmp_path) as web:
        before, page = web.get("/api/rules"), web.get("/rules").text
    promised = before.json()["final_hash"]
    assert promised in page
    assert before.json()["final_entries"] is None
    assert not re.search(r"0\.123|b(>|&gt;)secret", before.text + page)
    move_on(Store(tmp_path / "store"), "open", "closed")
    with browsing(tmp_path) as web:
        after, page = web.get("/api/rules").json(), web.get("/rules").text
    [entry] = after["final_entries"]
    line = "{seat}\t{label}\t{spec}\t{strategy}\n".format(**entry)
    assert (
        hmac.new(after["keys"]["ladder"].encode(), line.encode(), "sha256").hexdigest() == promised
    )
    assert all(html.escape(value) in page for value in entry.values())


@pytest.mark.parametrize(
    ("rounds", "said"),
    [(50, "cut to about 50 rounds"), (200, "whole horizon"), (None, "whole horizon")],
)
def test_the_form_and_the_rules_say_how_long_a_trial_is(web, rounds, said):
    web.contest.about = replace(web.contest.about, trial_rounds=rounds)
    assert all(said in web.get(path).text for path in ("/submit", "/rules"))


def test_a_contest_with_no_result_yet_has_all_its_pages(tmp_path, browsing):
    enrol(tmp_path, CONTEST, ["ada", "bob", "eve"])
    with browsing(tmp_path) as web:
        shown = everything(web)
    assert ">to play<" in shown
    assert "None" not in re.sub("None[,:]", "", shown)


def test_the_standings_show_the_queue_and_the_projected_time(web, words, monkeypatch):
    backlog = Backlog(
        played=10,
        left=1200,
        seconds_left=3 * 86_400,
        final_seconds=5 * 3600,
        places={"bob": 1, None: 2},
        waiting={"bob": 1199, None: 1},
    )
    monkeypatch.setattr(type(web.contest), "backlog", backlog)
    shown = words(web.get("/").text)
    assert "10 matches played, 1,200 to play in about 3 days. A final would take about 5" in shown
    assert "bob 1,199 matches the house 1 match" in shown


def test_the_rules_give_commands_for_the_host_that_the_reader_reached(web, words):
    page = web.get("/rules", headers={"Host": "arena.example:8080"}).text
    blocks = "\n".join(re.findall("<pre>(.*?)</pre>", page, re.S))
    lines = html.unescape(re.sub("<.*?>", "", blocks)).splitlines()
    assert f'pip install "http://arena.example:8080/install/{WHEEL}"' in lines
    assert 'export ARENA_SERVER="arena.example:50051"' in lines
    assert 'submit(Mine, server="arena.example:50051", token="your_token")' in lines
    assert "arena check mine.py --arms 3 --horizon 200 --span 2 --memory 1" in lines
    assert f"numpy {web.contest.about.packages['numpy']}" in words(page)


def test_the_rules_suit_a_convex_game_and_quote_a_name_for_the_shell(web):
    rules = Rules(
        body="ball", dimension=2, lipschitz=1.0, horizon=9, span=1, memory=0, disclose=True
    )
    name = "it's $(x); y"
    web.contest.about = replace(web.contest.about, rules=rules, practice={"adversary": [name]})
    page = web.get("/rules").text
    assert "the unit ball in 2 dimensions" in page
    assert "The starters are for a game with arms" in page
    assert "--horizon 9 --span 1 --memory 0 --disclose</pre>" in page
    connect = html.unescape(re.search("<pre>(arena connect.*?)</pre>", page)[1])
    assert shlex.split(connect)[3:] == [f"--against={name}"]


def test_with_no_sandbox_the_reason_stands_in_place_of_the_upload(web):
    about = replace(web.contest.about, sandbox=None, refusal="install bubblewrap")
    page = render("submit", about, web.contest.leaderboard)
    assert "Install bubblewrap" in page
    assert 'type="file"' not in page


def test_every_page_and_the_health_check_say_when_submissions_are_off(
    folder, browsing, monkeypatch
):
    def broken(*_, **__):
        raise HostError("no user namespaces")

    with browsing(folder) as web:
        assert web.get("/health").json() == {"status": "serving", "submissions": "open"}
        assert "Submissions are off" not in web.get("/").text
    monkeypatch.setattr("arena_server.contest.opening.open_sandbox", broken)
    with browsing(folder) as web:
        assert web.get("/health").json() == {"status": "serving", "submissions": "off"}
        assert all("Submissions are off" in web.get(path).text for path in PAGES[:5])
        assert "no user namespaces" in web.get("/submit").text
    move_on(Store(folder / "store"), "open", "closing")
    with browsing(folder) as web:
        assert web.get("/health").json()["submissions"] == "closed"


def test_every_response_allows_only_this_servers_own_files(web):
    for path in ("/", "/submit", "/api/rules", "/static/live.js", "/nowhere", "/health"):
        policy = web.get(path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';")
        sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
        assert sources == {"'self'", "'none'"}


def test_an_unchanged_page_is_not_sent_again(web):
    first = web.get("/matrix")
    again = web.get("/matrix", headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status_code, again.content) == (304, b"")
    plain = web.get("/matrix", headers={"Accept-Encoding": "identity"})
    assert first.headers["Content-Encoding"] == "gzip"
    assert "Content-Encoding" not in plain.headers
    assert plain.text == first.text


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/entry?seat=learner&label=<b>", 404, 'o learner is called "<b>"'),
        ("/entry?seat=referee&label=ada", 400, "'learner' or 'adversary'"),
        ("/entry?seat=learner", 400, "abel: Field required"),
        ("/no/such/page", 404, "Not Found"),
    ],
)
def test_a_wrong_address_is_explained_as_a_page_and_as_json(web, words, path, status, message):
    page, data = web.get(path), web.get(f"/api{path}")
    assert page.status_code == data.status_code == status
    assert message in words(page.text)
    assert message in data.json()["error"]
    sheet = re.search('href="(.*page.css)"', page.text)[1]
    assert web.get(page.url.join(sheet)).status_code == 200


def test_no_public_answer_holds_a_trials_log(web):
    assert "The log of" not in everything(web)
