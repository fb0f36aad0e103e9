"""Reading a request's body, no further than its limit."""

import asyncio
from collections.abc import Callable

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from arena_server.model.refusals import OverLimit

_SILENT_SECONDS = 30


async def read_body(request: Request, check_size: Callable[[int], None]) -> bytes:
    """`check_size` raises `OverLimit` for a number of bytes that is too many."""
    content, chunks = bytearray(), request.stream()
    try:
        check_size(int(request.headers.get("Content-Length", 0)))
        while chunk := await asyncio.wait_for(anext(chunks), _SILENT_SECONDS):
            check_size(len(content) + len(chunk))
            content += chunk
    except OverLimit as error:
        raise HTTPException(413, str(error)) from None
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the upload broke off; send it again") from None
    return bytes(content)
