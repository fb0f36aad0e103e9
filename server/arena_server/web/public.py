"""What anyone may read: each page, and the same as JSON under /api."""

import json
from collections.abc import Callable, Hashable

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from arena_proto.rules import Seat
from arena_server.config.listening import Endpoint
from arena_server.contest.contest import Contest
from arena_server.contest.leaderboard import Board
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
        board, progress = contest.board, contest.progress
        return await overall.respond(
            request,
            "standings",
            (board.revision, progress),
            lambda: render("standings", about, board, progress=progress),
        )

    @router.get("/matrix")
    async def matrix(request: Request) -> Response:
        board = contest.board
        return await overall.respond(
            request, "matrix", board.revision, lambda: render("matrix", about, board)
        )

    @router.get("/entry")
    async def entry(request: Request, seat: Seat, label: str) -> Response:
        board, progress = contest.board, contest.progress
        return await entries.respond(
            request,
            _known(board, seat, label),
            (board.revision, progress),
            lambda: render(
                "entry", about, board, profile=contest.profile(seat, label), progress=progress
            ),
        )

    @router.get("/rules")
    def rules(request: Request) -> Response:
        site = request.app.state.site
        server = _as_reached(site.referee, request)
        page = render("rules", about, contest.board, keys=contest.keys, site=site, server=server)
        return HTMLResponse(page)

    @router.get("/submit")
    def submit() -> Response:
        return HTMLResponse(render("submit", about, contest.board))

    return router


def data(contest: Contest) -> APIRouter:
    router, cache = APIRouter(prefix="/api"), Cache("application/json")

    async def respond(
        request: Request, key: Hashable, state: object, make: Callable[[], documents.Document]
    ) -> Response:
        return await cache.respond(request, key, state, lambda: json.dumps(make()))

    @router.get("/standings")
    async def standings(request: Request) -> Response:
        board, progress = contest.board, contest.progress
        state = board.revision, progress
        return await respond(
            request, "standings", state, lambda: documents.standings(board, progress)
        )

    @router.get("/matrix")
    async def matrix(request: Request) -> Response:
        board = contest.board
        return await respond(request, "matrix", board.revision, lambda: documents.matrix(board))

    @router.get("/entry")
    async def entry(request: Request, seat: Seat, label: str) -> Response:
        board = contest.board
        key = _known(board, seat, label)
        return await respond(
            request, key, board.revision, lambda: documents.entry(contest.profile(seat, label))
        )

    @router.get("/rules")
    async def rules() -> Response:
        return JSONResponse(documents.rules(contest.about, contest.keys))

    return router


def _known(board: Board, seat: Seat, label: str) -> tuple[Seat, str]:
    """An entry's key in a cache, where a name that a caller made up must not get a place."""
    if not any(place.entry.label == label for place in board.seats[seat]):
        raise NotOffered(f'no {seat} is called "{label[:80]}"')
    return seat, label


def _as_reached(referee: Endpoint, request: Request) -> str:
    """A referee that listens on every interface is where the reader found this page."""
    everywhere = referee.host in ("0.0.0.0", "::")
    return str(Endpoint((everywhere and request.url.hostname) or referee.host, referee.port))
