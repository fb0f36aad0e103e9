"""Joining by a code, and the host's page of instructions."""

import asyncio
import re
from collections import Counter
from types import SimpleNamespace

import httpx
import pytest

from arena_server.contest.phases import move_on
from arena_server.store import Store
from arena_server.web import joining
from arena_server.web.joining import WRONG_CODES
from classroom import AWKWARD, enrol
from serving import CONTEST

TERMS = """
[contest]
join_code = "open sesame"
instructions = "page.md"
[limits]
joins = 3
"""
PAGE = """\
# Week 3
Read **this**, <script>alert(1)</script> [not this](javascript:alert(1)) {{ 7 * 7 }}

| Prize | Euros |
|---|--:|
| first | 10 |
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "page.md").write_text(PAGE)
    enrol(tmp_path, CONTEST + TERMS, [])
    return tmp_path


@pytest.fixture
def web(folder, browsing):
    with browsing(folder) as client:
        yield client


def join(web, name="", code="open sesame"):
    return web.post("/api/join", json={"code": code, "name": name})


def test_the_code_gives_a_token_that_works_until_the_stated_limit(web, words):
    assert "Up to 3 entrants may join" in words(web.get("/join").text)
    answers = [join(web, name) for name in (AWKWARD[0], "", "ada")]
    assert {(a.status_code, a.headers["Cache-Control"]) for a in answers} == {(201, "no-store")}
    for joined in (answer.json() for answer in answers):
        own = web.get("/api/submissions", headers={"Authorization": f"Bearer {joined['token']}"})
        assert own.json()["entrant"] == joined["entrant"] != ""
    assert answers[0].json()["entrant"] == AWKWARD[0]
    assert join(web, "late").status_code == 429


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"code": "open says me"}', 401),
        (b'{"code": "open sesame", "name": "ADA"}', 400),
        (b'{"code": "open sesame", "name": "a\\u0000b"}', 400),
        (b'{"code": "open sesame", "name": "\\ud800"}', 400),
        (b'{"code": "open sesame", "nmae": "bob"}', 400),
        (b'{"code": 7}', 400),
        (b"\xff", 400),
        (b"", 400),
        (b"[" * 4000, 400),
        (b'{"code": "open sesame"}' + b" " * 4096, 413),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_refused_application_is_told_why_and_takes_no_place(web, body, status):
    join(web, "ada")
    answer = web.post("/api/join", content=body)
    assert (answer.status_code, bool(answer.json()["error"])) == (status, True)
    assert [join(web).status_code for _ in range(2)] == [201, 201]


def test_wrong_codes_sent_together_stop_their_own_address_for_a_minute(web, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100.0)
    monkeypatch.setattr(joining, "time", clock)

    async def send(address, code):
        transport = httpx.ASGITransport(web.app, client=(address, 1))
        async with httpx.AsyncClient(transport=transport, base_url="http://testserver") as client:
            return await client.post("/api/join", json={"code": code})

    async def guess():
        guesses = await asyncio.gather(*(send("one", str(n)) for n in range(WRONG_CODES + 5)))
        assert Counter(each.status_code for each in guesses) == {401: WRONG_CODES, 429: 5}
        clock.monotonic = lambda: 159.0
        right = await send("one", "open sesame")
        assert (right.status_code, right.headers["Retry-After"]) == (429, "1")
        assert f"{WRONG_CODES} wrong codes in a minute" in right.json()["error"]
        assert (await send("another", "open sesame")).status_code == 201
        clock.monotonic = lambda: 160.0
        assert (await send("one", "open sesame")).status_code == 201

    asyncio.run(guess())


def test_no_page_shows_the_code(web):
    for path in ("/", "/join", "/rules", "/api/rules", "/instructions"):
        assert "sesame" not in web.get(path).raise_for_status().text


def test_no_one_joins_after_the_close(folder, browsing):
    move_on(Store(folder / "store"), "open", "closing")
    with browsing(folder) as web:
        assert join(web).status_code == 409
        assert not re.search('<form|href="join"', web.get("/join").text)


def test_the_instructions_are_markdown_in_which_html_stays_text(web, words):
    assert 'href="instructions"' in web.get("/").text
    page = re.search("<article.*</article>", web.get("/instructions").text, re.S)[0]
    assert "<h1>Week 3</h1>\n<p>Read <strong>this</strong>" in page
    assert '<td class="right">10</td>' in page
    assert "<script>alert(1)</script> [not this](javascript:alert(1)) {{ 7 * 7 }}" in words(page)
    assert web.get("/api/rules").json()["instructions"] == PAGE


def test_a_contest_with_no_code_and_no_instructions_offers_neither(tmp_path, browsing):
    enrol(tmp_path, CONTEST, [])
    with browsing(tmp_path) as web:
        assert not re.search('href="(join|instructions)"', web.get("/rules").text)
        answers = web.get("/join"), web.get("/instructions"), join(web)
        assert [answer.status_code for answer in answers] == [404] * 3
