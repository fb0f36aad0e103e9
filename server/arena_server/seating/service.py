"""The gRPC service, which matches each arriving stream with the seat that its ticket opens."""

import asyncio
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from arena_proto.bandit_arena.v1 import referee_pb2_grpc
from arena_proto.errors import HostError
from arena_proto.messages import Hello
from arena_proto.rules import ADVERSARY, LEARNER, Seat
from arena_proto.wire.shared import MESSAGE_BYTES, decode_hello

Context = grpc.aio.ServicerContext[Any, Any]

HELLO_SECONDS = 10


@dataclass(frozen=True)
class Connection:
    """A bot that has said hello. Its stream stays open until `done` is set."""

    context: Context
    hello: Hello
    done: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(frozen=True)
class Reservation:
    seat: Seat
    ticket: str = field(repr=False)
    arrival: asyncio.Future[Connection]


class RefereeService(referee_pb2_grpc.RefereeServiceServicer):
    def __init__(self) -> None:
        self._reservations: dict[tuple[Seat, str], Reservation] = {}

    @contextmanager
    def reserve(self, seat: Seat) -> Iterator[Reservation]:
        """Keep `seat` for the first stream that shows its ticket, and end that stream after."""
        arrival: asyncio.Future[Connection] = asyncio.get_running_loop().create_future()
        ticket = secrets.token_urlsafe(16)
        self._reservations[seat, ticket] = reservation = Reservation(seat, ticket, arrival)
        try:
            yield reservation
        finally:
            self._reservations.pop((seat, ticket), None)
            if arrival.done():
                arrival.result().done.set()

    async def PlayLearner(self, request_iterator: Any, context: Context) -> None:  # type: ignore[override]
        await self.admit(LEARNER, context)

    async def PlayAdversary(self, request_iterator: Any, context: Context) -> None:  # type: ignore[override]
        await self.admit(ADVERSARY, context)

    async def admit(self, seat: Seat, context: Context) -> None:
        """Serve one stream, from its hello to the end of its match."""
        try:
            first = await asyncio.wait_for(context.read(), HELLO_SECONDS)
        except (TimeoutError, DecodeError):
            first = grpc.aio.EOF
        if first is grpc.aio.EOF or not first.HasField("hello"):
            await context.abort(grpc.StatusCode.INVALID_ARGUMENT, "a stream begins with a Hello")
        reservation = self._reservations.pop((seat, first.hello.ticket), None)
        if reservation is None:
            refusal = f"this ticket opens no {seat}'s seat, or has been used"
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, refusal)
        connection = Connection(context, decode_hello(first.hello))
        reservation.arrival.set_result(connection)
        await connection.done.wait()


def new_server(
    service: RefereeService,
    max_streams: int | None = None,
    max_connections: int | None = None,
    pings: Iterable[tuple[str, int]] = (),
) -> grpc.aio.Server:
    # Otherwise a second server would bind a taken port without a word.
    options = [("grpc.so_reuseport", 0), *pings]
    # Above our own limit: past this gRPC ends the stream, and a bot is told no fault or score.
    options += [("grpc.max_receive_message_length", 4 * MESSAGE_BYTES)]
    if max_connections:
        options += [("grpc.max_allowed_incoming_connections", max_connections)]
        options += [("grpc.max_concurrent_streams", max_streams)] if max_streams else []
    server = grpc.aio.server(options=options, maximum_concurrent_rpcs=max_streams)
    referee_pb2_grpc.add_RefereeServiceServicer_to_server(service, server)
    return server


def listen(server: grpc.aio.Server, address: str, tls: grpc.ServerCredentials | None = None) -> int:
    """Bind `address`, and return the port."""
    try:
        if tls:
            return server.add_secure_port(address, tls)
        return server.add_insecure_port(address)
    except RuntimeError:
        raise HostError(f"cannot listen on {address}; is it in use?") from None
