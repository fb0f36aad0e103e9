"""The same messages on a pipe, between an adapter and a Python lane: each follows its length."""

from typing import Any

from arena_proto.bandit_arena.v1 import referee_pb2 as pb
from arena_proto.rules import ADVERSARY, LEARNER, Seat

HEADER_BYTES = 4

QUESTIONS: dict[Seat, Any] = {LEARNER: pb.PlayLearnerResponse, ADVERSARY: pb.PlayAdversaryResponse}
ANSWERS: dict[Seat, Any] = {LEARNER: pb.PlayLearnerRequest, ADVERSARY: pb.PlayAdversaryRequest}


def framed(message: Any) -> bytes:
    data: bytes = message.SerializeToString()
    return len(data).to_bytes(HEADER_BYTES, "little") + data


def size_of(header: bytes | bytearray) -> int:
    return int.from_bytes(header, "little")
