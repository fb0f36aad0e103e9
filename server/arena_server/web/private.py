"""What takes a token: an entrant's uploads, versions and trial logs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from arena_proto.rules import Seat
from arena_server.config.contest import LimitsSection
from arena_server.contest.contest import Contest
from arena_server.contest.uploads import check_size
from arena_server.model.refusals import OverLimit, Quota, Unauthorised
from arena_server.web import documents

_UPLOADS_AT_ONCE = 2
_SILENT_SECONDS = 30

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def submissions(contest: Contest) -> APIRouter:
    router = APIRouter(prefix="/api/submissions")
    uploads = Quota(_UPLOADS_AT_ONCE, f"you have {_UPLOADS_AT_ONCE} uploads under way already")

    def identify(bearer: Bearer) -> str:
        if bearer is None:
            raise Unauthorised('this needs your token, as the header "Authorization: Bearer TOKEN"')
        return contest.identify(bearer.credentials)

    @router.get("")
    def status(entrant: Annotated[str, Depends(identify)]) -> documents.Document:
        return documents.status(contest.status(entrant), contest.backlog)

    @router.get("/{seat}/{version}")
    def submission(
        entrant: Annotated[str, Depends(identify)],
        seat: Seat,
        version: Annotated[int, Path(ge=1, le=2**31)],
    ) -> documents.Document:
        sent, log = contest.submission(entrant, seat, version)
        return documents.submission(sent) | {"log": log}

    # The body is the file itself. A multipart form would be spooled before its token was read.
    @router.post("", status_code=202)
    async def submit(
        entrant: Annotated[str, Depends(identify)],
        request: Request,
        file: str,
        seat: Seat | None = None,
        main: str | None = None,
    ) -> documents.Document:
        with uploads.hold(entrant):
            content = await _body(request, contest.about.limits)
            sent = await contest.receive(entrant, file, content, seat, main)
        return documents.submission(sent)

    return router


async def _body(request: Request, limits: LimitsSection) -> bytes:
    content, chunks = bytearray(), request.stream()
    try:
        check_size(int(request.headers.get("Content-Length", 0)), limits)
        while chunk := await asyncio.wait_for(anext(chunks), _SILENT_SECONDS):
            check_size(len(content) + len(chunk), limits)
            content += chunk
    except OverLimit as error:
        raise HTTPException(413, str(error)) from None
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the upload broke off; send it again") from None
    return bytes(content)
