"""A referee on a server, for a caller that plays the learner from a loop of its own."""

from collections.abc import Generator
from queue import SimpleQueue
from typing import Any

from arena_clients.lobby import published, reserve
from arena_clients.remote import Remote
from arena_proto.bandit_arena.v1.referee_pb2_grpc import RefereeServiceStub
from arena_proto.messages import Answer, Hello, Question, Score
from arena_proto.rules import LEARNER
from arena_proto.wire.learner import LearnerCodec


class RemoteReferee:
    def __init__(self, remote: Remote, against: str | None, room: str | None) -> None:
        self._remote, self._against, self._room = remote, against, room
        self.game = published(self._remote).rules.for_learner()

    def match(self, seed: int, replicate: int) -> Generator[Question | Score, Answer, None]:
        """What the referee says, ending with a score. The host draws a seed of its own."""
        with reserve(self._remote, LEARNER, against=self._against, room=self._room) as reservation:
            ticket = reservation.ticket
        codec, outbox = LearnerCodec(), SimpleQueue[Any]()
        outbox.put(codec.encode_hello(Hello(), ticket.code))
        with self._remote.calling() as channel:
            try:
                for message in RefereeServiceStub(channel).PlayLearner(iter(outbox.get, None)):
                    answer = yield codec.decode_question(message)
                    outbox.put(codec.encode_answer(answer))
            finally:
                outbox.put(None)
        yield Score([])
