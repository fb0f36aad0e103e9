"""What anyone may read, even where the standings are private."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from arena_server.contest.contest import Contest
from arena_server.model.refusals import NotOffered
from arena_server.web import documents
from arena_server.web.addresses import reached
from arena_server.web.rendering import render


def routes(contest: Contest) -> APIRouter:
    router = APIRouter()

    def page(name: str, **facts: object) -> Response:
        return HTMLResponse(render(name, contest.about, contest.leaderboard, root="", **facts))

    @router.get("/health")
    async def health() -> dict[str, str]:
        return documents.health(contest.about, contest.leaderboard)

    @router.get("/rules")
    def rules(request: Request) -> Response:
        return page("rules", keys=contest.keys, hidden=contest.final_entries, at=reached(request))

    @router.get("/api/rules")
    def rules_document() -> documents.Document:
        return documents.rules(contest.about, contest.keys, contest.final_entries)

    @router.get("/instructions")
    def instructions() -> Response:
        if not contest.about.instructions:
            raise NotOffered("the host has written no instructions")
        return page("instructions")

    @router.get("/submit")
    def submit() -> Response:
        return page("submit")

    return router
