"""What anyone may read: each page, and the same as JSON under /api."""

import json
from collections.abc import Callable, Hashable

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from arena_proto.rules import Seat
from arena_server.config.listening import Endpoint
from arena_server.contest.contest import Contest
from arena_server.contest.leaderboard import Leaderboard
from arena_server.model.refusals import NotOffered
from arena_server.web import documents
from arena_server.web.cache import Cache
from arena_server.web.rendering import render


def pages(contest: Contest) -> APIRouter:
    router, about = APIRouter(), contest.about
    # Apart, so that a class watching its own entries does not slow the projected leaderboards.
    overall, entries = Cache("text/html"), Cache("text/html")

    @router.get("/")
    async def standings(request: Request) -> Response:
        leaderboard, backlog = contest.leaderboard, contest.backlog
        return await overall.respond(
            request,
            "standings",
            (leaderboard.revision, backlog),
            lambda: render("standings", about, leaderboard, backlog=backlog),
        )

    @router.get("/matrix")
    async def matrix(request: Request) -> Response:
        leaderboard = contest.leaderboard
        return await overall.respond(
            request, "matrix", leaderboard.revision, lambda: render("matrix", about, leaderboard)
        )

    @router.get("/entry")
    async def entry(request: Request, seat: Seat, label: str) -> Response:
        leaderboard, backlog = contest.leaderboard, contest.backlog
        return await entries.respond(
            request,
            _known(leaderboard, seat, label),
            (leaderboard.revision, backlog),
            lambda: render(
                "entry", about, leaderboard, entry=contest.entry(seat, label), backlog=backlog
            ),
        )

    @router.get("/rules")
    def rules(request: Request) -> Response:
        site = request.app.state.site
        server = _as_reached(site.referee, request)
        page = render(
            "rules", about, contest.leaderboard, keys=contest.keys, site=site, server=server
        )
        return HTMLResponse(page)

    @router.get("/submit")
    def submit() -> Response:
        return HTMLResponse(render("submit", about, contest.leaderboard))

    return router


def data(contest: Contest) -> APIRouter:
    router, cache = APIRouter(prefix="/api"), Cache("application/json")

    async def respond(
        request: Request, key: Hashable, state: object, make: Callable[[], documents.Document]
    ) -> Response:
        return await cache.respond(request, key, state, lambda: json.dumps(make()))

    @router.get("/standings")
    async def standings(request: Request) -> Response:
        leaderboard, backlog = contest.leaderboard, contest.backlog
        state = leaderboard.revision, backlog
        return await respond(
            request, "standings", state, lambda: documents.standings(leaderboard, backlog)
        )

    @router.get("/matrix")
    async def matrix(request: Request) -> Response:
        leaderboard = contest.leaderboard
        return await respond(
            request, "matrix", leaderboard.revision, lambda: documents.matrix(leaderboard)
        )

    @router.get("/entry")
    async def entry(request: Request, seat: Seat, label: str) -> Response:
        leaderboard = contest.leaderboard
        key = _known(leaderboard, seat, label)
        return await respond(
            request,
            key,
            leaderboard.revision,
            lambda: documents.entry(contest.entry(seat, label)),
        )

    @router.get("/rules")
    async def rules() -> Response:
        return JSONResponse(documents.rules(contest.about, contest.keys))

    return router


def _known(leaderboard: Leaderboard, seat: Seat, label: str) -> tuple[Seat, str]:
    """An entry's key in a cache, where a name that a caller made up must not get a place."""
    if not any(place.entry.label == label for place in leaderboard.seats[seat]):
        raise NotOffered(f'no {seat} is called "{label[:80]}"')
    return seat, label


def _as_reached(referee: Endpoint, request: Request) -> str:
    """A referee that listens on every interface is where the reader found this page."""
    everywhere = referee.hostname in ("0.0.0.0", "::")
    return str(Endpoint((everywhere and request.url.hostname) or referee.hostname, referee.port))
