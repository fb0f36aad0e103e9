"""Playing a seat over gRPC."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from arena_clients.guarded import Guarded
from arena_proto.bandit_arena.v1.referee_pb2_grpc import RefereeServiceStub
from arena_proto.keepalive import ping_options
from arena_proto.messages import Answer, Bot, Failure, Hello, Question, Score
from arena_proto.rules import LEARNER, Seat
from arena_proto.wire import codec_for

_LOCAL = ("unix:", "localhost:", "127.", "[::1]:")


@dataclass(frozen=True)
class Address:
    """Where a referee listens. Under `tls`, `roots` is a certificate file to trust it by.

    With `ping_seconds`, a channel pings after so much silence, and so notices a dropped link.
    """

    server: str
    tls: bool = False
    roots: Path | None = None
    ping_seconds: float | None = None

    @property
    def local(self) -> bool:
        return self.server.startswith(_LOCAL)

    def channel(self) -> grpc.aio.Channel:
        channel: grpc.aio.Channel = self._open(grpc.aio)
        return channel

    def blocking_channel(self) -> grpc.Channel:
        channel: grpc.Channel = self._open(grpc)
        return channel

    def _open(self, api: Any) -> Any:
        # Otherwise `http_proxy` would capture even loopback.
        options = [("grpc.enable_http_proxy", 0)] if self.local else []
        if self.ping_seconds:
            options += ping_options(self.ping_seconds)
        if not self.tls:
            return api.insecure_channel(self.server, options)
        credentials = grpc.ssl_channel_credentials(self.roots.read_bytes() if self.roots else None)
        return api.secure_channel(self.server, credentials, options)


@dataclass(frozen=True)
class Ticket:
    """What a bot needs to take its seat."""

    address: Address
    seat: Seat
    code: str = field(repr=False)

    @classmethod
    def from_environment(cls, seat: Seat) -> "Ticket":
        roots = os.environ.get("ARENA_TLS_ROOTS")
        tls = os.environ.get("ARENA_TLS") == "1"
        address = Address(os.environ["ARENA_ADDRESS"], tls, Path(roots) if roots else None)
        return cls(address, seat, os.environ["ARENA_TICKET"])

    def to_environment(self) -> dict[str, str]:
        return {
            "ARENA_ADDRESS": self.address.server,
            "ARENA_TICKET": self.code,
            "ARENA_SEAT": self.seat,
            "ARENA_TLS": str(int(self.address.tls)),
            "ARENA_TLS_ROOTS": str(self.address.roots.absolute()) if self.address.roots else "",
        }


async def take_seat(ticket: Ticket, build: Callable[[], Bot]) -> Score | None:
    """Play the bot that `build` makes, and return its score, or None if the referee hung up.

    An exception in the bot is reported to the referee, with its traceback, as a `Failure`.
    """
    bot = Guarded(build)

    async def answer(question: Question) -> Answer | Failure:
        return bot.answer(question)

    return await play_seat(ticket, bot.hello, answer)


async def play_seat(
    ticket: Ticket, hello: Hello, answer: Callable[[Question], Awaitable[Answer | Failure]]
) -> Score | None:
    """Say `hello`, and send the `answer` to each question until the score comes."""
    codec = codec_for(ticket.seat)
    async with ticket.address.channel() as channel:
        stub = RefereeServiceStub(channel)
        call: Any = stub.PlayLearner() if ticket.seat == LEARNER else stub.PlayAdversary()
        await _send(call, codec.encode_hello(hello, ticket.code))
        while (message := await call.read()) is not grpc.aio.EOF:
            question = codec.decode_question(message)
            if isinstance(question, Score):
                return question
            await _send(call, codec.encode_answer(await answer(question)))
    return None


async def _send(call: Any, message: object) -> None:
    """Send `message`, unless the referee has ended the stream: the next read then says why."""
    with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        await call.write(message)
