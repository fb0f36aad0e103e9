"""The limit on open files: raising it, and sharing it out so that a server never reaches it."""

import sys
from contextlib import suppress
from dataclasses import dataclass

from arena_proto.errors import HostError

# The lower is for macOS, which can report no hard limit and still refuse more than that.
_TARGETS = (65_536, 10_240)
_WEB_CONNECTIONS = 512
_FOR_THE_SERVER, _FOR_A_WORKER = 64, 16
# Two bots with two connections each, and one to spare for a caller who is to be refused.
_MATCH_CONNECTIONS = 5
# The spool, and the socket and the pipe of a house bot.
_MATCH_FILES = 3


def raise_limit() -> int:
    """Raise this process's soft limit towards its hard one, and return the new limit."""
    if sys.platform == "win32":
        return _TARGETS[0]  # Sockets have no such limit there.
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (sys.maxsize if each == resource.RLIM_INFINITY else each for each in limits)
    for wanted in (min(target, hard) for target in _TARGETS):
        if soft < wanted:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, limits[1]))
                soft = wanted
    return min(soft, 2**20)


@dataclass(frozen=True)
class OpenFiles:
    """The most that a server may hold at once within its `limit` of open files.

    `needed` is the limit that would allow all the practice matches that its host asks for.
    """

    limit: int
    needed: int
    practice_matches: int
    grpc_connections: int
    web_connections: int

    @classmethod
    def within(cls, limit: int, practice_matches: int, workers: int) -> "OpenFiles":
        fixed = _FOR_THE_SERVER + _FOR_A_WORKER * workers
        per_match = _MATCH_CONNECTIONS + _MATCH_FILES
        needed = fixed + _WEB_CONNECTIONS + per_match * practice_matches
        web = min(_WEB_CONNECTIONS, (limit - fixed) // 4)
        matches = min(practice_matches, (limit - fixed - web) // per_match)
        connections = limit - fixed - web - _MATCH_FILES * matches
        open_files = cls(limit, needed, matches, connections, web)
        if matches < 1:
            raise HostError(
                f"a limit of {limit} open files is too low to serve; {open_files.remedy}"
            )
        return open_files

    @property
    def remedy(self) -> str:
        return (
            f"raise the hard limit to {self.needed} or more: by nofile in "
            "/etc/security/limits.conf, LimitNOFILE= under systemd, or --ulimit nofile= in Docker"
        )
