"""Sending a bot over HTTP."""

import asyncio

import httpx
import pytest

from classroom import enrol
from serving import CONTEST, learner

LIMITS = "[limits]\nupload_mb = 0.01\nsubmissions_per_day = 3\n"
LIMIT = 10_485


@pytest.fixture
def signed(tmp_path):
    tokens = enrol(tmp_path, CONTEST + LIMITS, ["ada", "bob"])
    return {name: {"Authorization": f"Bearer {token}"} for name, token in tokens.items()}


@pytest.fixture
def web(tmp_path, signed, browsing):
    with browsing(tmp_path) as client:
        yield client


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


def test_a_refused_upload_is_told_why(web, signed):
    def send(name, content):
        path = f"/api/submissions?file={name}&seat=learner"
        answer = web.post(path, content=content, headers=signed["ada"])
        return answer.status_code, answer.json().get("error", "")

    status, message = send("a.pdf", "x")
    assert status == 400
    cause, offer = message.split("; ")
    assert cause == '"a.pdf" is no .zip, and in no language on offer'
    assert offer.startswith("this contest takes Python (.py)")  # The rest is this machine's.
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
