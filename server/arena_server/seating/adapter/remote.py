"""Taking a seat on a server for a bot that reads and writes lines."""

import grpc

from arena_clients.connection import Ticket, play_seat
from arena_proto.errors import Foul
from arena_proto.messages import Answer, Failure, Question
from arena_proto.wire.shared import OWN_KINDS
from arena_server.seating.adapter.adapter import Adapter


async def play_remotely(adapter: Adapter, ticket: Ticket) -> Foul | None:
    """Returns a foul that no bot may report of itself. The server sees only that the bot left."""

    async def answer(question: Question) -> Answer | Failure:
        try:
            return await adapter.ask(question)
        except Foul as foul:
            if foul.kind not in OWN_KINDS:
                raise
            return Failure(foul.reason, foul.details, kind=foul.kind)

    try:
        if score := await play_seat(ticket, await adapter.hello(), answer):
            await adapter.finish(score)
    except Foul as foul:
        return foul
    except grpc.aio.AioRpcError:
        pass  # The referee has hung up, and knows why.
    return None
