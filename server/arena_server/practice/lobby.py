"""Seating remote bots, against the house or each other, and refereeing their matches."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
)
from dataclasses import dataclass, field

import structlog

from arena_proto.errors import Foul, InputError
from arena_proto.messages import Score
from arena_proto.rules import ADVERSARY, LEARNER, Rules, Seat
from arena_server.config.contest import LimitsSection
from arena_server.model.refusals import NotNow, Quota, RateLimit
from arena_server.model.results import Result
from arena_server.practice.capacity import Allowance, Capacity
from arena_server.practice.house import House
from arena_server.referee.resources import Stopped
from arena_server.referee.setup import Setup, new_key
from arena_server.seating.bot_stream import BotStream
from arena_server.seating.over_grpc import Seated, drive
from arena_server.seating.service import Connection, RefereeService
from arena_server.seating.timer import Timer
from arena_server.strategies import Strategy

log = structlog.get_logger()

ROOM_LENGTH = 100


class CalledOff(Exception):
    """Why a match was not played."""


@dataclass(eq=False)
class Caller:
    """A caller who wants `seat`. It is known as an `entrant`, or else only by its `address`.

    It has two calls, the one that reserved its seat and its bot's stream, and may end either.
    """

    seat: Seat
    entrant: str | None
    address: str
    opponent: str = ""
    matched: bool = False
    ticket: asyncio.Future[str] = field(default_factory=asyncio.Future, repr=False)
    end: asyncio.Future[Result | CalledOff] = field(default_factory=asyncio.Future)
    quotas: ExitStack = field(default_factory=ExitStack)
    reservation_ended: asyncio.Event = field(default_factory=asyncio.Event)
    stream_ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def name(self) -> str:
        return self.entrant or self.address

    def watch(self, arrival: asyncio.Future[Connection]) -> None:
        arrival.result().context.add_done_callback(lambda _: self.stream_ended.set())  # type: ignore[arg-type]


class Lobby:
    def __init__(
        self, referee: RefereeService, house: House, rules: Rules, limits: LimitsSection
    ) -> None:
        self._referee, self._house, self._rules = referee, house, rules
        self._clock = limits.practice_clock
        self._rooms: dict[str, Caller] = {}
        self._matches: set[asyncio.Task[None]] = set()
        self._capacity = Capacity(int(limits.practice_disk_gb * 2**30))
        self._threads = ThreadPoolExecutor(limits.practice_matches)
        self._rate = RateLimit(limits.practice_per_second, burst=limits.practice_per_address)

        def quota(most: int, whose: str) -> Quota:
            return Quota(most, f"{whose} at the limit of {most} practice matches at once")

        self._in_all = quota(limits.practice_matches, "the server is")
        self._by_entrant = quota(limits.practice_per_entrant, "you are")
        self._by_address = quota(limits.practice_per_address, "your address is")

    async def pace(self, caller: Caller) -> None:
        """Starting a match is costly, so a caller who starts one after another has to wait."""
        await asyncio.sleep(self._rate.delay(caller.name, time.monotonic()))

    def against_house(self, caller: Caller, name: str | None) -> None:
        other: Seat = ADVERSARY if caller.seat == LEARNER else LEARNER
        caller.opponent, strategy = self._house.find(other, name)
        self._count(caller, new_match=True)
        self._start([caller], strategy)

    @contextmanager
    def in_room(self, caller: Caller, room: str) -> Iterator[bool]:
        """Put `caller` in `room`, and yield whether it is alone. If nobody joins, it leaves."""
        if not 1 <= len(room) <= ROOM_LENGTH:
            raise InputError(f"a room's name has 1 to {ROOM_LENGTH} characters, not {len(room)}")
        first = self._rooms.get(room)
        if first and first.seat == caller.seat:
            raise NotNow(f'the {caller.seat}\'s seat in the room "{room}" is taken')
        self._count(caller, new_match=first is None)
        if first:
            self._start([self._rooms.pop(room), caller], None)
        else:
            self._rooms[room] = caller
        try:
            yield first is None
        finally:
            if self._rooms.get(room) is caller:
                self._rooms.pop(room).quotas.close()

    async def close(self) -> None:
        for match in self._matches:
            match.cancel()
        await asyncio.gather(*self._matches, return_exceptions=True)
        self._threads.shutdown()

    def _count(self, caller: Caller, new_match: bool) -> None:
        with ExitStack() as held:
            own = self._by_entrant if caller.entrant else self._by_address
            held.enter_context(own.hold(caller.name))
            if new_match:
                held.enter_context(self._in_all.hold())
            caller.quotas = held.pop_all()

    def _start(self, callers: Sequence[Caller], house: Strategy | None) -> None:
        for caller in callers:
            caller.matched = True
        match = asyncio.create_task(self._match(callers, house))
        self._matches.add(match)
        match.add_done_callback(self._matches.discard)

    async def _match(self, callers: Sequence[Caller], house: Strategy | None) -> None:
        # The adversary decides how much disk and solving a match takes.
        payer = next((caller for caller in callers if caller.seat == ADVERSARY), callers[0])
        allowance = Allowance(self._capacity, payer.name)
        end: Result | CalledOff = CalledOff("the host failed, or is shutting down")
        watching = asyncio.create_task(_stop_when_all_have_left(callers, allowance))
        names = {caller.seat: caller.name for caller in callers}
        try:
            with closing(allowance):
                end = await self._play(callers, house, allowance)
            log.info("practice played", **names, faults=[fault.seat for fault in end.faults])
        except CalledOff as reason:
            end = reason
            log.info("practice called off", **names)
        except Exception:
            log.exception("practice failed", **names)
        finally:
            watching.cancel()
            # In this order, so that a caller who has heard the end can start another at once.
            for caller in callers:
                caller.quotas.close()
                caller.end.set_result(end)

    async def _play(
        self, callers: Sequence[Caller], house: Strategy | None, allowance: Allowance
    ) -> Result:
        own = "the house's adversary" if house and house.seat == ADVERSARY else None
        # A remote bot can remember, so it gets one lane, and a key that no other match has.
        setup = Setup(
            self._rules, new_key(), own_adversary=own, second_try=bool(own), resources=allowance
        )
        streams: dict[Seat, BotStream] = {}

        def start(seat: Seat) -> AbstractAsyncContextManager[Seated]:
            if house and house.seat == seat:
                return self._house.seat(house)
            return nullcontext(streams[seat])

        async with AsyncExitStack() as stack:
            for caller in callers:
                reservation = stack.enter_context(self._referee.reserve(caller.seat))
                streams[caller.seat] = BotStream(reservation, Timer(self._clock, lanes=1))
                reservation.arrival.add_done_callback(caller.watch)
                caller.ticket.set_result(reservation.ticket)
            try:
                for seat, stream in streams.items():
                    await self._welcome(seat, stream)
                learner = await stack.enter_async_context(start(LEARNER))
                [result] = await drive(setup, learner, lambda: start(ADVERSARY), self._threads)
            except (CalledOff, InputError, Stopped) as reason:
                await asyncio.gather(*(stream.finish(Score([])) for stream in streams.values()))
                raise CalledOff(str(reason)) from None
            return result

    async def _welcome(self, seat: Seat, stream: BotStream) -> None:
        try:
            (await stream.hello()).needs.check(self._rules, f"the {seat}")
        except Foul as foul:
            raise CalledOff(f"the {seat} {foul.reason}") from None


async def _stop_when_all_have_left(callers: Sequence[Caller], allowance: Allowance) -> None:
    for caller in callers:
        await caller.reservation_ended.wait()
        await caller.stream_ended.wait()
    allowance.stop("every caller has left")
