"""A Python lane's messages. They are the protocol's own, and as little trusted as over gRPC."""

from typing import Any

from google.protobuf.message import DecodeError

from arena_proto.errors import Foul
from arena_proto.messages import Answer, Hello, Question
from arena_proto.rules import Seat
from arena_proto.wire import codec_for
from arena_proto.wire.piped import ANSWERS, HEADER_BYTES, framed, size_of
from arena_proto.wire.shared import check_bytes, decode_hello
from arena_server.seating.adapter.lane import Pipes, Talk


class PythonSpeaker:
    def __init__(self, pipes: Pipes, seat: Seat) -> None:
        self._pipes, self._codec, self._parse = pipes, codec_for(seat), ANSWERS[seat].FromString

    def hello(self) -> Talk[Hello]:
        message = yield from self._message()
        if not message.HasField("hello"):
            raise Foul("protocol", "began with no Hello")
        return decode_hello(message.hello)

    def answer(self, question: Question) -> Talk[Answer]:
        self._pipes.send(framed(self._codec.encode_question(question)))
        return self._codec.decode_answer((yield from self._message()))

    def _message(self) -> Talk[Any]:
        pipes, received = self._pipes, self._pipes.received
        while len(received) < HEADER_BYTES or pipes.unsent:
            yield
        check_bytes(size := size_of(received[:HEADER_BYTES]))
        while len(received) < (end := HEADER_BYTES + size):
            yield
        data = bytes(received[HEADER_BYTES:end])
        del received[:end]
        try:
            return self._parse(data)
        except DecodeError:
            raise Foul("protocol", "sent bytes that are no message of the protocol") from None
