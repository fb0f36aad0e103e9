"""The `[sandbox]` table of a tournament file."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, StrictInt, StrictStr

from arena_proto.errors import Foul
from arena_server.config.sections import Section

SandboxKind: TypeAlias = Literal["bubblewrap", "docker", "none"]


class SandboxSection(Section):
    """What confined bots run on, and the limits of each.

    `python` is an interpreter: under bubblewrap one of this machine, and under Docker one in
    `image`. `processes` counts threads too, and a bot that uses the SDK has about ten.
    """

    python: Annotated[StrictStr, Field(min_length=1)] | None = None
    image: Annotated[StrictStr, Field(min_length=1)] | None = None
    memory_mb: Annotated[StrictInt, Field(ge=256, le=2**20)] = 1024
    disk_mb: Annotated[StrictInt, Field(ge=1, le=2**20)] = 64
    processes: Annotated[StrictInt, Field(ge=16, le=4096)] = 64
    cpu_seconds: Annotated[StrictInt, Field(ge=1, le=10**9)] = 3600

    @property
    def out_of_memory(self) -> Foul:
        return Foul("limit", f"used more than its {self.memory_mb:,} MB of memory")

    @property
    def out_of_cpu(self) -> Foul:
        return Foul("limit", f"used more than its {self.cpu_seconds:,} s of CPU time")
