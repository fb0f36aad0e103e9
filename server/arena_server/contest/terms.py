"""A contest's terms: its file with every spec and rule resolved, as the store keeps them."""

import hashlib
import hmac
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from arena_proto.rules import ADVERSARY, LEARNER, Rules, Seat
from arena_server.config.contest import LimitsSection
from arena_server.config.sandbox import SandboxSection
from arena_server.model.pairings import Entry
from arena_server.sandbox import Sandbox
from arena_server.seating.drivers import Driver, OverGrpc
from arena_server.seating.launch import Unconfined
from arena_server.store import Store
from arena_server.store.damage import require

SEATS: tuple[Seat, Seat] = (LEARNER, ADVERSARY)


class Terms(BaseModel):
    """`house` holds the ranked house entries of each seat, and `practice` those to practise on.

    `lanes` are the house's strategies that can play several lanes on a stream.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    key: str = Field(repr=False)
    rules: Rules
    replicates: int
    final_replicates: int
    pairings: Literal["all", "house"]
    deadline: datetime | None
    house: dict[Seat, list[Entry]]
    practice: dict[Seat, list[Entry]]
    lanes: frozenset[str]
    arm_names: dict[str, tuple[str, ...]] = {}
    limits: LimitsSection
    sandbox: SandboxSection

    @classmethod
    def kept_in(cls, store: Store) -> Self | None:
        """The terms under which `store` was last served, if it holds a contest."""
        key = store.setting("key")

        def load(kept: object) -> Terms:
            terms = cls.model_validate(kept)
            require(key in (None, terms.key))
            return terms

        terms: Self | None = store.setting("contest", load)
        return terms

    @property
    def key_hash(self) -> str:
        """Public from the start. It binds the host to the final's key too."""
        return hashlib.sha256(self.key.encode()).hexdigest()

    @property
    def final_key(self) -> str:
        return hmac.new(self.key.encode(), b"final", "sha256").hexdigest()[:32]

    def driver(self, sandbox: Sandbox | None) -> Driver:
        """The driver of ranked matches, which runs the house's bots outside the sandbox."""
        house = frozenset(entry.strategy for seat in SEATS for entry in self.house[seat])
        return OverGrpc(sandbox or Unconfined(), self.limits.clock, house)
