"""Standings that need a token."""

import re

import pytest

from arena_server.contest import rulings
from arena_server.web.access import SESSIONS_PER_TOKEN
from classroom import enrol, score
from serving import CONTEST, learner

ENTRY = "/entry?seat=learner&label="
PRIVATE = [
    "/",
    "/matrix",
    f"{ENTRY}lovelace",
    "/api/standings",
    "/api/matrix",
    f"/api{ENTRY}lovelace",
]
OPEN = ["/rules", "/api/rules", "/submit", "/health", "/starters/learner.py"]


@pytest.fixture
def web(tmp_path, browsing):
    terms = CONTEST + '[contest]\nstandings = "entrants"\n'
    tokens = enrol(tmp_path, terms, ["lovelace", "babbage"])
    score(tmp_path)
    with browsing(tmp_path) as client:
        client.token = tokens["babbage"]
        client.signed = {"Authorization": f"Bearer {client.token}"}
        yield client


def statuses(web, paths, headers=None):
    return {web.get(path, headers=headers).status_code for path in paths}


def test_without_a_token_nothing_of_the_standings_shows_even_once_they_are_cached(web, words):
    for path in PRIVATE:
        shown = web.get(path, headers=web.signed)
        assert "lovelace" in shown.text
        assert shown.headers["Cache-Control"] == "no-store"
        tag = {"If-None-Match": shown.headers["ETag"]}
        assert web.get(path, headers=tag | web.signed).status_code == 304
        assert web.get(path, headers=tag).status_code == 401
    assert "3 learners · 3 adversaries" in words(web.get("/", headers=web.signed).text)
    assert statuses(web, OPEN) == {200}
    for headers in ({}, {"Authorization": "Bearer arena_" + "0" * 40}, {"Cookie": "a=b"}):
        assert statuses(web, PRIVATE, headers) == {401}
        for path in [*PRIVATE, *OPEN, "/no/page", "/entry?seat=x", "/?learners=x"]:
            shown = words(web.get(path, headers=headers).text)
            assert not re.search(r"lovelace|babbage|\d (learner|adversar)|\d matches played", shown)


def test_a_stranger_cannot_tell_who_has_entered(web):
    for path in (ENTRY, f"/api{ENTRY}"):
        assert web.get(f"{path}lovelace").text == web.get(f"{path}nobody").text


def test_the_cookie_opens_the_standings_and_nothing_else(web):
    cookie = web.post("/session", headers=web.signed).headers["Set-Cookie"]
    assert cookie.split("; ")[1:] == ["HttpOnly", "SameSite=lax"]
    assert statuses(web, PRIVATE) == {200}
    [session] = web.cookies.values()
    for headers in ({}, {"Authorization": f"Bearer {session}"}):
        own = ["/api/submissions", "/api/submissions/learner/1", "/api/faults"]
        assert statuses(web, own, headers) == {401}
        for path in ("/api/submissions?file=a.py", "/session"):
            assert web.post(path, content=learner(), headers=headers).status_code == 401


def test_the_cookie_of_an_encrypted_page_is_never_sent_in_plain_text(web):
    direct = web.post("https://testserver/session", headers=web.signed)
    proxied = web.post("/session", headers=web.signed | {"Origin": "https://testserver"})
    assert all("; Secure" in answer.headers["Set-Cookie"] for answer in (direct, proxied))


def test_a_revoked_token_stops_at_once(web):
    web.post("/session", headers=web.signed)
    assert statuses(web, PRIVATE) == {200}
    rulings.revoke(web.contest.store, "babbage")
    assert statuses(web, PRIVATE) == statuses(web, PRIVATE, web.signed) == {401}
    assert "replaced or revoked" in web.get("/").text


def test_a_copy_of_the_cookie_is_worthless_after_signing_out(web):
    copy = {"Cookie": web.post("/session", headers=web.signed).headers["Set-Cookie"].split(";")[0]}
    assert statuses(web, PRIVATE, copy) == {200}
    web.delete("/session")
    assert not web.cookies
    assert statuses(web, PRIVATE, copy) == {401}


def test_one_token_keeps_only_so_many_sessions(web):
    answers = [web.post("/session", headers=web.signed) for _ in range(SESSIONS_PER_TOKEN + 1)]
    cookies = [{"Cookie": answer.headers["Set-Cookie"].split(";")[0]} for answer in answers]
    assert [web.get("/", headers=each).status_code for each in cookies[:2]] == [401, 200]
