"""A contest's web pages, and the same data as JSON. docs/web.md lists the routes."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from arena_server.contest.contest import Contest
from arena_server.web import documents, private, public
from arena_server.web.errors import explain_errors
from arena_server.web.headers import with_headers

__all__ = ["create_app"]


def create_app(contest: Contest) -> FastAPI:
    """The server sets `state.site`, from which the rules page tells entrants where to connect."""
    app = FastAPI(openapi_url=None)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return documents.health(contest.about, contest.leaderboard)

    for routes in (public.pages, public.data, private.submissions):
        app.include_router(routes(contest))
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
    app.add_middleware(with_headers)
    explain_errors(app, contest)
    return app
