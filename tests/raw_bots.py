"""Bots on the bare protocol, with none of the SDK's checks between them and the referee.

A bot is a coroutine function of a gRPC call that has said hello.
"""

import asyncio
import contextlib
import struct

import grpc

from arena_proto.bandit_arena.v1 import referee_pb2 as pb
from arena_server.referee.setup import Setup
from arena_server.seating.bot_stream import BotStream
from arena_server.seating.over_grpc import drive
from arena_server.seating.timer import Timer

LearnerSays, AdversarySays = pb.PlayLearnerRequest, pb.PlayAdversaryRequest


def doubles(values):
    return struct.pack(f"<{len(values)}d", *values)


def move(now, arm, hold=1):
    return LearnerSays(move=pb.Move(round=now, actions=pb.Actions(arms=[arm]), hold=hold))


def splits(amounts, count, lags=(), rows=None):
    parts = pb.Parts(count=count, amounts=doubles(amounts), lags=lags)
    ahead = None if rows is None else pb.Rows(values=doubles(rows))
    return AdversarySays(splits=pb.Splits(parts=parts, rows=ahead))


def learner(moves, heard=None, instead=None):
    """Plays `moves`, each an arm and a hold. In round t it first awaits `instead[t](call)`."""

    async def bot(call):
        now, coming = 0, iter(moves)
        while (data := await call.read()) is not grpc.aio.EOF:
            message = pb.PlayLearnerResponse.FromString(data)
            if message.HasField("score"):
                return message.score
            if heard is not None:
                heard.append(data)
            now += len(message.sums.values) // 8
            if instead and now in instead:
                await instead[now](call)
            elif message.HasField("start") or message.sums.your_move:
                await call.write(move(now, *next(coming)))
            else:
                await call.write(LearnerSays(no_move=pb.Pass()))
        return None

    return bot


def adversary(row, lag=lambda t: 1, instead=None):
    """Charges `row(t)`, `lag(t)` rounds late. `instead` has its answers at a step or a round."""
    instead = instead or {}

    async def bot(call):
        while (data := await call.read()) is not grpc.aio.EOF:
            message = pb.PlayAdversaryResponse.FromString(data)
            kind = message.WhichOneof("message")
            if kind == "score":
                return message.score
            asked = getattr(message, kind)
            if (key := asked.round if kind == "turn" else kind) in instead:
                await instead[key](call)
                continue
            if kind in ("block", "turn"):
                rounds = range(asked.round, asked.round + asked.rounds)
            if kind == "start":
                answer = AdversarySays(plan=pb.Plan(parts=asked.powers.span))
            elif kind == "block":
                rows = pb.Rows(values=doubles([loss for t in rounds for loss in row(t)]))
                answer = AdversarySays(baseline=pb.Baseline(rows=rows))
            elif kind == "begin":
                answer = AdversarySays(ready=pb.Pass())
            else:
                [arm] = asked.actions.arms
                answer = splits([row(t)[arm] for t in rounds], 1, [lag(t) for t in rounds])
            await call.write(answer)
        return None

    return bot


def says(*messages):
    async def act(call):
        for message in messages:
            await call.write(message)

    return act


async def hangs(call):
    """Says nothing, but goes on listening."""


async def quits(call):
    call.cancel()


async def match(service, rules, learner, adversary, clock=None):
    """The result, and the score that each bot was sent."""
    bots = {"learner": learner, "adversary": adversary}
    with contextlib.ExitStack() as stack:
        seats = {seat: stack.enter_context(service.reserve(seat)) for seat in bots}
        playing = [connect(service, seat, seats[seat].ticket, bots[seat]) for seat in bots]
        streams = {seat: BotStream(seats[seat], Timer(clock, 1)) for seat in bots}
        setup = Setup(rules, "key", second_try=False)

        async def referee():
            # A bot that came after the match was voided would wait for ever for its score.
            for seat in seats.values():
                await seat.arrival
            theirs = contextlib.nullcontext(streams["adversary"])
            return await drive(setup, streams["learner"], lambda: theirs)

        [result], *scores = await asyncio.gather(referee(), *playing)
    return result, dict(zip(bots, scores, strict=True))


async def connect(service, seat, ticket, bot, quiet=True):
    async with grpc.aio.insecure_channel(service.address) as channel:
        call = channel.stream_stream(
            f"/bandit_arena.v1.RefereeService/Play{seat.capitalize()}",
            request_serializer=lambda m: m if isinstance(m, bytes) else m.SerializeToString(),
        )()
        hello = (LearnerSays if seat == "learner" else AdversarySays)(hello=pb.Hello(ticket=ticket))
        broken = (grpc.aio.AioRpcError, asyncio.InvalidStateError, asyncio.CancelledError)
        with contextlib.suppress(*(broken if quiet else ())):
            await call.write(hello)
            return await bot(call)
