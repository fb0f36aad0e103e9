"""The main function of a bot's process, for either seat."""

import gc
import os
import sys
from collections.abc import Callable

from arena_proto.heap import keep_freed_memory
from arena_proto.messages import Bot
from arena_proto.rules import Seat
from arena_proto.spec import Spec, parse


def is_lane() -> bool:
    """Whether this process talks to an adapter through its pipes, and not to a referee."""
    return sys.argv[1:] == ["--lane"]


def run(seat: Seat, build: Callable[[Spec], Bot]) -> None:
    """Play the spec in `ARENA_SPEC`, in the seat that the environment names."""
    spec = os.environ["ARENA_SPEC"]
    keep_freed_memory()
    if is_lane():
        from arena_clients.lane_process import play_lane

        del sys.argv[1:]  # A bot may parse its arguments.
        gc.freeze()  # Collections, those at exit above all, then skip the modules loaded so far.
        play_lane(seat, lambda: build(parse(spec)))
    else:
        _play_over_grpc(seat, lambda: build(parse(spec)))


def _play_over_grpc(seat: Seat, build: Callable[[], Bot]) -> None:
    import asyncio

    import grpc

    from arena_clients.connection import Ticket, take_seat

    gc.freeze()
    try:
        asyncio.run(take_seat(Ticket.from_environment(seat), build))
    except grpc.aio.AioRpcError as error:
        sys.exit(f"the {seat} lost its referee: {error.details()}")
