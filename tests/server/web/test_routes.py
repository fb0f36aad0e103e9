"""The pages and the JSON, from a contest in this process that plays no match."""

import asyncio
import hashlib
import html
import re
import shlex
import shutil
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
from fastapi.testclient import TestClient

from arena_proto.errors import HostError
from arena_proto.messages import Fault
from arena_proto.rules import Rules
from arena_server.config.listening import Endpoint
from arena_server.contest.ladder import Backlog
from arena_server.contest.opening import open_contest
from arena_server.contest.phases import move_on
from arena_server.serve.server import Site
from arena_server.store import Store
from arena_server.web import create_app
from arena_server.web.rendering import render
from classroom import enrol, score
from records import result, void
from serving import CONTEST, SEED, learner

LIMITS = "[limits]\nupload_mb = 0.01\nsubmissions_per_day = 3\n"
LIMIT = 10_485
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
    tokens = enrol(folder, CONTEST + LIMITS, ["ada", "bob", "eve"])
    score(folder, SPECIAL)
    return folder, {name: {"Authorization": f"Bearer {token}"} for name, token in tokens.items()}


@pytest.fixture
def folder(enrolled, tmp_path):
    return shutil.copytree(enrolled[0], tmp_path / "copy")


@pytest.fixture
def signed(enrolled):
    return enrolled[1]


@contextmanager
def browsing(folder):
    with open_contest(None, folder / "store", "none", workers=1) as contest:
        app = create_app(contest)
        app.state.site = Site(referee=Endpoint("0.0.0.0", 50051))
        with TestClient(app) as client:
            client.contest = contest
            yield client


@pytest.fixture
def web(folder):
    with browsing(folder) as client:
        yield client


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())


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
    assert row["ada"] is None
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
    assert cells["ada", "ada"] == ("apart", "")


def test_before_the_close_nothing_gives_away_an_instance(web):
    terms, shown = web.contest.terms, everything(web)
    hashes = [each.strategy for seat in terms.house.values() for each in seat]
    for secret in (SEED, terms.final_key, "bernoulli", "best arm", "best_action", *hashes):
        assert secret not in shown
    assert hashlib.sha256(SEED.encode()).hexdigest() in web.get("/rules").text
    opponents = web.get("/api/entry?seat=learner&label=ada").json()["opponents"]
    assert [each["curve"] for each in opponents if each["label"] == "bob"] == [None]


def test_after_the_close_the_keys_and_the_reasons_of_faults_are_shown(folder, signed):
    move_on(Store(folder / "store"), "open", "closed")
    score(folder, SPECIAL, final=True)
    with browsing(folder) as web:
        assert SEED in web.get("/rules").text
        keys = {"ladder": SEED, "final": web.contest.terms.final_key}
        assert web.get("/api/rules").json()["keys"] == keys
        assert html.escape(TOLD) in web.get("/entry?seat=learner&label=bob").text
        assert "live.js" not in everything(web)
        assert 'type="file"' not in web.get("/submit").text
        late = web.post("/api/submissions?file=a.py", content=learner(), headers=signed["ada"])
        assert late.status_code == 409


def test_a_contest_with_no_result_yet_has_all_its_pages(tmp_path):
    enrol(tmp_path, CONTEST, ["ada", "bob", "eve"])
    with browsing(tmp_path) as web:
        shown = everything(web)
    assert ">to play<" in shown
    assert "None" not in re.sub("None[,:] ", "", shown)


def test_the_standings_show_the_queue_and_the_projected_time(web):
    backlog = Backlog(
        played=10,
        left=1200,
        seconds_left=3 * 86_400,
        final_seconds=5 * 3600,
        places={"bob": 1, None: 2},
        waiting={"bob": 1199, None: 1},
    )
    shown = words(render("standings", web.contest.about, web.contest.leaderboard, backlog=backlog))
    assert "10 matches played, 1,200 to play in about 3 days. A final would take about 5" in shown
    assert "bob 1,199 matches the house 1 match" in shown


def test_the_rules_give_commands_for_the_host_that_the_reader_reached(web):
    page = web.get("/rules", headers={"Host": "arena.example:8080"}).text
    lines = html.unescape("\n".join(re.findall("<pre>(.*?)</pre>", page, re.S))).splitlines()
    assert "export ARENA_SERVER=arena.example:50051" in lines
    assert "arena check mine.py --arms 3 --horizon 200 --span 2 --memory 1" in lines
    assert f"numpy {web.contest.about.packages['numpy']}" in words(page)


def test_the_rules_suit_a_convex_game_and_quote_a_name_for_the_shell(web):
    rules = Rules(
        body="ball", dimension=2, lipschitz=1.0, horizon=9, span=1, memory=0, disclose=True
    )
    name = "it's $(x); y"
    about = replace(web.contest.about, rules=rules, practice={"adversary": [name]})
    facts = {"keys": {}, "site": web.app.state.site, "server": "here:1"}
    page = render("rules", about, web.contest.leaderboard, **facts)
    assert "the unit ball in 2 dimensions" in page
    assert "--horizon 9 --span 1 --memory 0 --disclose</pre>" in page
    connect = html.unescape(re.search("<pre>(arena connect.*?)</pre>", page)[1])
    assert shlex.split(connect)[3:] == [f"--against={name}"]


def test_with_no_sandbox_the_reason_stands_in_place_of_the_upload(web):
    about = replace(web.contest.about, sandbox=None, refusal="install bubblewrap")
    page = render("submit", about, web.contest.leaderboard)
    assert "Install bubblewrap" in page
    assert 'type="file"' not in page


def test_every_page_and_the_health_check_say_when_submissions_are_off(folder, monkeypatch):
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
def test_a_wrong_address_is_explained_as_a_page_and_as_json(web, path, status, message):
    page, data = web.get(path), web.get(f"/api{path}")
    assert page.status_code == data.status_code == status
    assert message in words(page.text)
    assert message in data.json()["error"]
    sheet = re.search('href="(.*page.css)"', page.text)[1]
    assert web.get(page.url.join(sheet)).status_code == 200


def test_an_upload_is_kept_and_only_its_author_reads_its_log(web, signed):
    path = "/api/submissions?file=new.py&seat=learner"
    sent = web.post(path, content=learner(), headers=signed["ada"])
    assert sent.status_code == 202
    assert sent.json().items() >= {"seat": "learner", "version": 2, "trial": "pending"}.items()
    own = web.get("/api/submissions", headers=signed["ada"]).json()
    assert (own["submissions"][-1], own["submissions_left"]) == (sent.json(), 0)
    assert web.get("/api/submissions/learner/2", headers=signed["bob"]).status_code == 404
    log = web.get("/api/submissions/learner/1", headers=signed["bob"])
    assert (log.json()["log"], log.headers["Cache-Control"]) == ("The log of bob", "no-store")
    for path in ("/api/submissions", "/api/submissions/learner/1"):
        assert web.get(path).status_code == 401
    assert "The log of" not in everything(web)


def test_a_refused_upload_is_told_why(web, signed):
    def send(name, content):
        path = f"/api/submissions?file={name}&seat=learner"
        answer = web.post(path, content=content, headers=signed["ada"])
        return answer.status_code, answer.json().get("error", "")

    assert send("a.pdf", "x") == (400, 'a submission is a .py file or a .zip, not "a.pdf"')
    assert send("a.py", learner().ljust(LIMIT, "#")) == (202, "")
    status, message = send("a.py", learner())
    assert status == 429
    assert "the limit is 3" in message


async def post(app, body, headers):
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(transport=transport, base_url="http://testserver") as client:
        path = "/api/submissions?file=a.py&seat=learner"
        return await client.post(path, content=body, headers=headers)


@pytest.mark.parametrize(
    ("headers", "status", "kilobytes"),
    [
        ({"Authorization": "Bearer arena_wrong"}, 401, 0),
        ({"Content-Length": str(LIMIT + 1)}, 413, 0),
        ({}, 413, LIMIT // 1000 + 1),
    ],
)
def test_an_upload_is_read_no_further_than_its_refusal(web, signed, headers, status, kilobytes):
    read = []

    async def body():
        for _ in range(1000):
            read.append(b"#" * 1000)
            yield read[-1]

    answer = asyncio.run(post(web.app, body(), signed["ada"] | headers))
    assert (answer.status_code, len(read)) == (status, kilobytes)


def test_stalled_uploads_hold_up_only_their_own_entrant(web, signed):
    async def crowd():
        begun, resume = asyncio.Semaphore(0), asyncio.Event()

        async def stalled():
            begun.release()
            await resume.wait()
            yield learner().encode()

        slow = [asyncio.create_task(post(web.app, stalled(), signed["ada"])) for _ in range(2)]
        for _ in slow:
            await begun.acquire()
        quick = [await post(web.app, learner(), signed[name]) for name in ("ada", "bob")]
        resume.set()
        return [answer.status_code for answer in quick + await asyncio.gather(*slow)]

    assert asyncio.run(crowd()) == [429, 202, 202, 202]
