"""A confined bot's side of the pipes to its adapter. It plays one lane, and imports no gRPC."""

import os
from collections.abc import Callable

from arena_clients.guarded import Guarded
from arena_proto.messages import Bot, Score
from arena_proto.rules import Seat
from arena_proto.wire import codec_for
from arena_proto.wire.piped import HEADER_BYTES, QUESTIONS, framed, size_of


def play_lane(seat: Seat, build: Callable[[], Bot]) -> None:
    # The pipes move aside before the bot is built, so that what it prints goes to its log.
    with os.fdopen(os.dup(0), "rb") as questions, os.fdopen(os.dup(1), "wb") as answers:
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        bot, codec, parse = Guarded(build), codec_for(seat), QUESTIONS[seat].FromString
        message = codec.encode_hello(bot.hello, "")
        while True:
            answers.write(framed(message))
            answers.flush()
            if not (header := questions.read(HEADER_BYTES)):
                return
            question = codec.decode_question(parse(questions.read(size_of(header))))
            if isinstance(question, Score):
                return
            message = codec.encode_answer(bot.answer(question))
