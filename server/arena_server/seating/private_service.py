"""A referee's service that only the bots which it starts can reach."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from arena_proto.spec import StrategyKind
from arena_server.processes.reaper import reaped
from arena_server.seating.bot_stream import BotStream
from arena_server.seating.clock import Clock
from arena_server.seating.launch import LEAVING_SECONDS, Launcher, seating
from arena_server.seating.service import RefereeService, listen, new_server
from arena_server.seating.timer import Timer
from arena_server.strategies import Strategy

_SOCKET_PATH_BYTES = 100


class PrivateService(RefereeService):
    address: str

    @asynccontextmanager
    async def seat(
        self, strategy: Strategy, launcher: Launcher, clock: Clock | None, lanes: int = 1
    ) -> AsyncIterator[BotStream]:
        """Start `strategy` in its seat, and kill it afterwards.

        A user's own bot first gets a moment to exit. Other bots have no files to save, and waiting
        for Python to exit is slow.
        """
        with self.reserve(strategy.seat) as reservation:
            variables = seating(strategy, self.address, reservation.ticket)
            async with launcher.launch(strategy, variables) as running:
                timer = Timer(clock, lanes, running.usage, launcher.confines(strategy))
                yield BotStream(reservation, timer, running.exit, running.kill)
                scored = reservation.arrival.done() and reservation.arrival.result().done.is_set()
                if (
                    scored
                    and strategy.kind is not StrategyKind.INSTALLED
                    and not launcher.confines(strategy)
                ):
                    await asyncio.wait([running.exit], timeout=LEAVING_SECONDS)


@asynccontextmanager
async def private_service(callers: int | None = None) -> AsyncIterator[PrivateService]:
    """A referee on a unix socket, or on a loopback port where there can be no such socket.

    It takes at most `callers` connections and streams, so that no bot can use up its files.
    """
    service = PrivateService()
    server = new_server(service, callers, callers)
    with tempfile.TemporaryDirectory(prefix="arena-") as folder, reaped(folder):
        socket = Path(folder, "referee")
        if sys.platform == "win32" or len(os.fsencode(socket)) > _SOCKET_PATH_BYTES:
            service.address = f"127.0.0.1:{listen(server, '127.0.0.1:0')}"
        else:
            service.address = f"unix:{socket}"
            listen(server, service.address)
        await server.start()
        try:
            yield service
        finally:
            await server.stop(None)
