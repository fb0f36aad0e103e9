"""The referee's end of one bot's stream, with a deadline on every wait."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError

from arena_proto.errors import Foul
from arena_proto.messages import Answer, Hello, Question, Score
from arena_proto.wire import codec_for
from arena_proto.wire.shared import check_size
from arena_server.processes.child import Child
from arena_server.seating.clock import Timer
from arena_server.seating.service import Connection, Reservation
from arena_server.seating.stopwatch import STEP_SECONDS, Stopwatch

T = TypeVar("T")

# A dead process's last message can still be on its way, and a broken stream's process still dying.
_GRACE_SECONDS = 1.0
_SCORE_SECONDS = 2.0
_BROKEN = (grpc.aio.BaseError, grpc.RpcError, asyncio.InvalidStateError)


class BotStream:
    """`process` is the bot's, if the arena started it. It is killed if it misses a deadline."""

    def __init__(
        self, reservation: Reservation, timer: Timer, process: Child | None = None
    ) -> None:
        self._arrival, self._timer, self._process = reservation.arrival, timer, process
        self._exit = process.exit if process else None
        self._codec = codec_for(reservation.seat)
        self._loop = asyncio.get_running_loop()
        self._connection: Connection | None = None
        self._waiting: asyncio.Timeout | None = None
        self._next_step: asyncio.Handle | None = None
        if self._exit:
            self._exit.add_done_callback(lambda _: self._hurry())

    async def hello(self) -> Hello:
        """Wait for the bot to arrive."""
        if self._connection is None:
            self._connection = await self._within(
                self._timer.allow(None), asyncio.shield(self._arrival)
            )
        return self._connection.hello

    async def ask(self, question: Question) -> Answer:
        """The bot's answer. Raises a `Foul` if none comes, or none that can be read."""
        if self._connection is None:
            await self.hello()
        assert self._connection is not None
        if failure := self._connection.hello.failure:
            raise failure.foul
        message = self._codec.encode_question(question)
        reply = await self._within(
            self._timer.allow(question), _exchange(self._connection, message)
        )
        if reply is grpc.aio.EOF:
            if self._exit:
                await asyncio.wait([self._exit], timeout=_GRACE_SECONDS)
            raise self._ended() or Foul("ended", "disconnected")
        check_size(reply)
        return self._codec.decode_answer(reply)

    async def finish(self, score: Score) -> None:
        """Send the score, if the bot is there to take it, and end the stream."""
        if not self._arrival.done():
            return
        connection = self._arrival.result()
        with suppress(TimeoutError, *_BROKEN):
            async with asyncio.timeout(_SCORE_SECONDS):
                await connection.context.write(self._codec.encode_question(score))
        connection.done.set()

    async def _within(self, seconds: float | None, wait: Awaitable[T]) -> T:
        watch = Stopwatch(self._loop.time(), self._process.usage if self._process else None)
        try:
            async with asyncio.timeout(None) as self._waiting:
                if seconds is not None:
                    self._time(watch, seconds)
                self._hurry()
                return await wait
        except TimeoutError:
            foul = self._ended() or self._timer.missed
            if self._process:
                self._process.kill()
            raise foul from None
        finally:
            if self._next_step:
                self._next_step.cancel()
            self._waiting = self._next_step = None
            watch.step(self._loop.time())
            self._timer.spent(watch.seconds)

    def _time(self, watch: Stopwatch, seconds: float) -> None:
        """End the wait once `watch` shows `seconds`."""

        def step() -> None:
            watch.step(self._loop.time())
            watch.excuse()
            if watch.seconds < seconds:
                self._time(watch, seconds)
            elif self._waiting and not self._waiting.expired():
                self._waiting.reschedule(self._loop.time())

        self._next_step = self._loop.call_later(min(seconds - watch.seconds, STEP_SECONDS), step)

    def _hurry(self) -> None:
        """Cut the wait short if the process has ended, even where no clock runs."""
        if self._waiting and self._ended() and not self._waiting.expired():
            self._waiting.reschedule(self._loop.time() + _GRACE_SECONDS)

    def _ended(self) -> Foul | None:
        return self._exit.result() if self._exit and self._exit.done() else None


async def _exchange(connection: Connection, message: Any) -> Any:
    # A bot that has hung up may have said why first, so read even if the write fails.
    with suppress(*_BROKEN):
        await connection.context.write(message)
    try:
        return await connection.context.read()
    except _BROKEN:
        return grpc.aio.EOF
    except DecodeError:
        raise Foul("protocol", "sent bytes that are no message of the protocol") from None
