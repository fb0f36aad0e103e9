"""What every call to a public server passes: who is calling, and how a refusal reaches them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from urllib.parse import unquote

import structlog
from grpc import StatusCode

from arena_proto.errors import HostError, InputError
from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_server.model.refusals import (
    NotNow,
    NotOffered,
    OverLimit,
    Quota,
    RateLimit,
    Unauthorised,
)
from arena_server.seating.service import Context, RefereeService

log = structlog.get_logger()

_CODES: dict[type[Exception], StatusCode] = {
    Unauthorised: StatusCode.UNAUTHENTICATED,
    OverLimit: StatusCode.RESOURCE_EXHAUSTED,
    NotOffered: StatusCode.NOT_FOUND,
    NotNow: StatusCode.FAILED_PRECONDITION,
}
# A status travels in a header, where gRPC allows 8 KiB and a character can take 12 bytes.
_REFUSAL_LENGTH = 600


class Admission:
    """`identify` gives the name of a token's entrant, or raises `Unauthorised`."""

    def __init__(
        self, identify: Callable[[str], str], streams_per_address: int, calls_per_second: int
    ) -> None:
        self._identify = identify
        self._rate = RateLimit(calls_per_second, burst=streams_per_address)
        refusal = f"your address has {streams_per_address} calls open, which is the host's limit"
        self._streams = Quota(streams_per_address, refusal)

    @asynccontextmanager
    async def call(self, context: Context) -> AsyncIterator[None]:
        """Count a call against its address, and end it with the status of any error inside."""
        try:
            with self._streams.hold(caller := address(context)):
                # Refusing a flood would cost as much as serving it. Waiting costs nothing.
                if delay := self._rate.delay(caller, time.monotonic()):
                    await asyncio.sleep(delay)
                yield
        except InputError as error:
            code = _CODES.get(type(error), StatusCode.INVALID_ARGUMENT)
            log.info("refused", address=address(context), status=code.name)
            await context.abort(code, str(error)[:_REFUSAL_LENGTH])
        except HostError as error:
            log.error("call failed", error=str(error))
            await context.abort(StatusCode.INTERNAL, str(error)[:_REFUSAL_LENGTH])

    async def entrant(self, context: Context) -> str:
        return await asyncio.to_thread(self._identify, token(context))


class PublicService(RefereeService):
    """A referee whose streams count against their address."""

    def __init__(self, admission: Admission) -> None:
        super().__init__()
        self._admission = admission

    async def admit(self, seat: Seat, context: Context) -> None:
        async with self._admission.call(context):
            await super().admit(seat, context)


def token(context: Context) -> str:
    """The call's token, or the empty string."""
    headers = (
        value for key, value in context.invocation_metadata() or () if key == "authorization"
    )
    return str(next(headers, "")).removeprefix("Bearer ").strip()


def address(context: Context) -> str:
    """The caller's address. gRPC names a peer as in `ipv4:192.0.2.1:40000`."""
    return unquote(context.peer()).partition(":")[2].rpartition(":")[0]


def as_seat(word: str) -> Seat:
    if word not in (LEARNER, ADVERSARY):
        raise InputError(f'a seat is "learner" or "adversary", not "{word}"')
    return LEARNER if word == LEARNER else ADVERSARY
