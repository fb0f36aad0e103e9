"""Running bots that nobody has vouched for."""

from arena_server.sandbox.launcher import Sandbox, describe_sandbox, open_sandbox
from arena_server.sandbox.secret import check_secret

__all__ = ["Sandbox", "check_secret", "describe_sandbox", "open_sandbox"]
