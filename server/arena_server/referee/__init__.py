"""The referee. `core` holds the seven rules; gRPC and in-process play only carry its messages."""

from arena_server.referee.core import Ask, Referee
from arena_server.referee.resources import Resources, Stopped
from arena_server.referee.setup import Setup
from arena_server.referee.sizes import SharedStreamFault, TooManyLanes, most_lanes

__all__ = [
    "Ask",
    "Referee",
    "Resources",
    "Setup",
    "SharedStreamFault",
    "Stopped",
    "TooManyLanes",
    "most_lanes",
]
