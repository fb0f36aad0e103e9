"""A confined bot's side of the pipes to its adapter. It plays one lane, and imports no gRPC."""

import os
from collections.abc import Callable

from arena_clients.guarded import Guarded
from arena_proto.messages import Bot, Score
from arena_proto.rules import Seat
from arena_proto.wire import codec_for
from arena_proto.wire.adversary import AdversaryCodec
from arena_proto.wire.learner import LearnerCodec
from arena_proto.wire.piped import HEADER, QUESTIONS, framed


def play_lane(seat: Seat, build: Callable[[], Bot]) -> None:
    # The pipes move aside before the bot is built, so that what it prints goes to its log.
    with os.fdopen(os.dup(0), "rb") as questions, os.fdopen(os.dup(1), "wb") as answers:
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        bot, codec = Guarded(build), codec_for(seat)
        message: object = codec.encode_hello(bot.hello, "")
        while True:
            answers.write(framed(message))
            answers.flush()
            if not (header := questions.read(HEADER.size)):
                return
            size, brief = HEADER.unpack(header)
            message = reply_to(questions.read(size), brief, bot, seat, codec)


def reply_to(
    data: bytes, brief: bool, bot: Guarded, seat: Seat, codec: LearnerCodec | AdversaryCodec
) -> object:
    if brief:
        answer = bot.answer_briefly(data)
    else:
        question = codec.decode_question(QUESTIONS[seat].FromString(data))
        assert not isinstance(question, Score)  # The adapter keeps that.
        answer = bot.answer(question)
    return answer if isinstance(answer, bytes) else codec.encode_answer(answer)
