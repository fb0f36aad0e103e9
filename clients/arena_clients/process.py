"""The main function of a bot's process, for either seat."""

import asyncio
import gc
import os
import sys
from collections.abc import Callable

import grpc

from arena_clients.connection import Ticket, take_seat
from arena_proto.heap import keep_freed_memory
from arena_proto.messages import Bot
from arena_proto.rules import Seat
from arena_proto.spec import Spec, parse


def run(seat: Seat, build: Callable[[Spec], Bot]) -> None:
    """Play the spec in `ARENA_SPEC`, in the seat that the environment names."""
    ticket, spec = Ticket.from_environment(seat), os.environ["ARENA_SPEC"]
    keep_freed_memory()
    gc.freeze()  # Collections, those at exit above all, then skip the modules loaded so far.
    try:
        asyncio.run(take_seat(ticket, lambda: build(parse(spec))))
    except grpc.aio.AioRpcError as error:
        sys.exit(f"the {seat} lost its referee: {error.details()}")
