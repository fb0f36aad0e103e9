"""The process in which the house's built-in strategies play all their practice matches.

Each line of its input orders one match. It ends when its input does, however the referee ended.
"""

import asyncio
import json
import sys
from contextlib import suppress

import grpc

from arena_adversaries.building import adversary_bot
from arena_clients.building import learner_bot
from arena_clients.connection import Address, Ticket, take_seat
from arena_proto.rules import LEARNER, Seat
from arena_proto.spec import parse


async def serve(referee: Address) -> None:
    matches: set[asyncio.Task[None]] = set()
    while order := await asyncio.to_thread(sys.stdin.readline):
        match = asyncio.create_task(play(referee, *json.loads(order)))
        matches.add(match)
        match.add_done_callback(matches.discard)


async def play(referee: Address, seat: Seat, spec: str, ticket: str) -> None:
    build = learner_bot if seat == LEARNER else adversary_bot
    with suppress(grpc.RpcError):  # The match is over, or was called off.
        await take_seat(Ticket(referee, seat, ticket), lambda: build(parse(spec)))


if __name__ == "__main__":
    asyncio.run(serve(Address(sys.argv[1])))
