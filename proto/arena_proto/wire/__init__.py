"""Translation between `messages` and protobuf. A codec serves one stream, at either end of it."""

from arena_proto.rules import LEARNER, Seat
from arena_proto.wire.adversary import AdversaryCodec
from arena_proto.wire.learner import LearnerCodec


def codec_for(seat: Seat) -> LearnerCodec | AdversaryCodec:
    return LearnerCodec() if seat == LEARNER else AdversaryCodec()
