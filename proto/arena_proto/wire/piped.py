"""The same messages on a pipe, between an adapter and a Python lane: each follows its length."""

from struct import Struct
from typing import Any

from arena_proto.bandit_arena.v1 import referee_pb2 as pb
from arena_proto.rules import ADVERSARY, LEARNER, Seat

HEADER = Struct("<I?")  # The size of what follows, and whether that is of `arena_proto.brief`.

QUESTIONS: dict[Seat, Any] = {LEARNER: pb.PlayLearnerResponse, ADVERSARY: pb.PlayAdversaryResponse}
ANSWERS: dict[Seat, Any] = {LEARNER: pb.PlayLearnerRequest, ADVERSARY: pb.PlayAdversaryRequest}


def framed(message: Any) -> bytes:
    """`message` with its header. It is a protobuf message, or the bytes of a brief one."""
    brief = isinstance(message, bytes)
    data: bytes = message if brief else message.SerializeToString()
    return HEADER.pack(len(data), brief) + data
