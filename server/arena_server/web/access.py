"""Who is asking: a token in a header, or for private standings a browser that has signed in."""

import secrets
import threading
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from arena_server.contest.contest import Contest
from arena_server.model.refusals import Unauthorised

SESSION_PATH = "/session"
"""At the top, because a cookie with no path covers its route's folder, under any proxy's prefix."""

SESSIONS_PER_TOKEN = 16

_HEADER = 'the header "Authorization: Bearer TOKEN"'

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class NotSignedIn(Unauthorised):
    """The standings are private, and the reader has shown no token at all."""


class Access:
    """A cookie holds only a session's random name, so whoever gets one cannot submit with it.

    Browsers send a cookie to every port of a host, and keep it on a shared computer.
    """

    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        self._cookie = f"arena-session-{contest.about.key_hash[:8]}"
        self._tokens: dict[str, str] = {}  # By session, oldest first.
        self._lock = threading.Lock()

    def entrant(self, bearer: Bearer) -> str:
        """A dependency of all that is an entrant's own."""
        return self._contest.identify(_token(bearer))

    async def reader(self, request: Request, bearer: Bearer) -> None:
        """A dependency of all that shows the standings."""
        if not self._contest.about.private:
            return
        request.state.private = True
        session = request.cookies.get(self._cookie, "")
        token = bearer.credentials if bearer else self._tokens.get(session)
        if token is None:
            raise NotSignedIn(f"these standings are private; send your token as {_HEADER}")
        # Each time, so that a token that is revoked stops at once.
        await run_in_threadpool(self._contest.identify, token)

    def routes(self) -> APIRouter:
        router = APIRouter()

        @router.post(SESSION_PATH)
        def sign_in(request: Request, response: Response, bearer: Bearer) -> dict[str, str]:
            entrant = self.entrant(bearer)
            # Behind a proxy that ends TLS, only the browser knows that the page is encrypted.
            page = request.headers.get("Origin", ""), str(request.url)
            secure = any(address.startswith("https:") for address in page)
            session = self._begin(_token(bearer))
            response.set_cookie(self._cookie, session, path=None, secure=secure, httponly=True)
            return {"entrant": entrant}

        @router.delete(SESSION_PATH)
        def sign_out(request: Request, response: Response) -> dict[str, str]:
            with self._lock:
                self._tokens.pop(request.cookies.get(self._cookie, ""), None)
            response.set_cookie(self._cookie, "", max_age=0, path=None, httponly=True)
            return {}

        return router

    def _begin(self, token: str) -> str:
        with self._lock:
            self._tokens[session := secrets.token_urlsafe()] = token
            own = [each for each, known in self._tokens.items() if known == token]
            if len(own) > SESSIONS_PER_TOKEN:
                del self._tokens[own[0]]
        return session


def _token(bearer: Bearer) -> str:
    if bearer is None:
        raise Unauthorised(f"this needs your token, as {_HEADER}")
    return bearer.credentials.strip()
