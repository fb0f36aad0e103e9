"""A contest's web pages, and the same data as JSON. docs/web.md lists the routes."""

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from arena_server.contest.contest import Contest
from arena_server.web import downloads, joining, private, public, standings
from arena_server.web.access import Access
from arena_server.web.errors import explain_errors
from arena_server.web.headers import with_headers

__all__ = ["create_app"]


def create_app(contest: Contest) -> FastAPI:
    """The server sets `state.site`, from which the pages tell entrants where to connect."""
    app, access = FastAPI(openapi_url=None), Access(contest)
    for router in (standings.pages(contest), standings.data(contest)):
        app.include_router(router, dependencies=[Depends(access.reader)])
    app.include_router(private.routes(contest, access))
    app.include_router(public.routes(contest))
    app.include_router(joining.routes(contest))
    app.include_router(access.routes())
    app.include_router(downloads.routes())
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
    app.add_middleware(with_headers)
    explain_errors(app, contest)
    return app
