"""The house's practice opponents."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from arena_proto.errors import suggest
from arena_proto.rules import Seat
from arena_server.model.refusals import NotOffered
from arena_server.seating.adapter.adapter import adapted
from arena_server.seating.bot_stream import BotStream
from arena_server.seating.clock import Clock
from arena_server.seating.launch import Unconfined, has_adapter
from arena_server.seating.over_grpc import Seated
from arena_server.seating.private_service import PrivateService
from arena_server.seating.timer import Timer
from arena_server.strategies import Strategy


class House:
    """`opponents` are those of each seat, by name. Only they can reach `service`.

    Those that read no file share one lasting process, so that a match costs no start-up and
    little memory. The host's own files and programs get a process for each match.
    """

    def __init__(
        self,
        opponents: Mapping[Seat, Mapping[str, Strategy]],
        service: PrivateService,
        clock: Clock,
    ) -> None:
        self._opponents, self._service, self._clock = opponents, service, clock
        self._process: asyncio.subprocess.Process | None = None
        self._starting = asyncio.Lock()

    def find(self, seat: Seat, name: str | None) -> tuple[str, Strategy]:
        """The opponent in `seat` that is called `name`, or with no name the first."""
        offered = self._opponents[seat]
        if name is not None and name in offered:
            return name, offered[name]
        for label, strategy in offered.items():
            if name is None or label.replace(" ", "") == name.replace(" ", ""):
                return label, strategy
        if not offered:
            raise NotOffered(f"the house offers no {seat} for practice; meet one in a room")
        name = str(name)[:200]  # The search for a near name takes time.
        raise NotOffered(f'the house has no {seat} "{name}"; {suggest(name, offered)}')

    @asynccontextmanager
    async def seat(self, strategy: Strategy) -> AsyncIterator[Seated]:
        if has_adapter(strategy, Unconfined()):
            async with adapted(strategy, Unconfined(), self._clock) as adapter:
                yield adapter
            return
        if strategy.files or strategy.kind.is_command:
            async with self._service.seat(strategy, Unconfined(), self._clock) as stream:
                yield stream
            return
        with self._service.reserve(strategy.seat) as reservation:
            await self._tell([strategy.seat, str(strategy.spec), reservation.ticket])
            yield BotStream(reservation, Timer(self._clock, lanes=1))

    async def close(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()

    async def _tell(self, order: list[str]) -> None:
        async with self._starting:
            if self._process is None or self._process.returncode is not None:
                self._process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "arena_server.practice.house_process"),
                    self._service.address,
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.DEVNULL,
                    start_new_session=True,
                )
        assert self._process.stdin is not None
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
