"""A contest with more entries than a page has rows."""

import html
import re

import pytest

from arena_server.contest.ladder import Backlog
from arena_server.web import paging
from classroom import enrol, score
from serving import CONTEST

NAMES = [f"team{number}" for number in range(7)]


@pytest.fixture
def web(tmp_path, browsing, monkeypatch):
    monkeypatch.setattr(paging, "ROWS", 3)
    enrol(tmp_path, CONTEST, NAMES)
    score(tmp_path)
    with browsing(tmp_path) as client:
        yield client


def rows(page, seat):
    return re.findall(rf'scope="(?:row|col)">\s*<a [^>]*seat={seat}&amp;label=(\w+)', page)


@pytest.mark.parametrize(
    ("path", "seat", "name"),
    [
        ("/", "learner", "Learners"),
        ("/", "adversary", "Adversaries"),
        ("/matrix", "learner", "Learners"),
        ("/matrix", "adversary", "Adversaries"),
        ("/entry?seat=adversary&label=coins", "learner", "Opponents"),
    ],
)
def test_the_links_between_pages_reach_every_entry_once_and_in_order(web, path, seat, name):
    first = web.get(path)
    links = re.search(f'aria-label="{name}, by page".*?</nav>', first.text, re.S)[0]
    addresses = [first.url.join(html.unescape(each)) for each in re.findall('href="(.*?)"', links)]
    pages = [rows(web.get(address).text, seat) for address in addresses]
    assert [len(page) for page in pages] == [3, 3, 2]
    assert [label for page in pages for label in page] == [
        place.entry.label for place in web.contest.leaderboard.seats[seat]
    ]


def test_a_page_past_either_end_is_the_nearest_and_the_json_is_whole(web):
    for path in ("/?learners=", "/matrix?adversaries=", "/entry?seat=learner&label=team0&page="):
        assert (
            web.get(f"{path}{10**30}").text == web.get(f"{path}3").text != web.get(f"{path}1").text
        )
        assert web.get(f"{path}-1").text == web.get(f"{path}1").text
    assert len(web.get("/api/standings").json()["learners"]) == 8


def test_a_long_queue_says_how_many_more_wait(web, words, monkeypatch):
    places = {name: place for place, name in enumerate(NAMES, start=1)}
    monkeypatch.setattr(type(web.contest), "backlog", Backlog(left=7, places=places))
    assert "team2 0 matches And 4 more." in words(web.get("/").text)
