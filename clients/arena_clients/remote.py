"""Calling an arena that someone else hosts."""

import os
import re
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from arena_clients.connection import Address
from arena_proto.errors import HostError, InputError

__all__ = ["Remote"]

CALL_SECONDS = 60

_SERVER = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+):\d{1,5}")
_REFUSALS = {
    grpc.StatusCode.ALREADY_EXISTS,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.NOT_FOUND,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.UNAUTHENTICATED,
}


@dataclass(frozen=True)
class Remote:
    """A hosted arena, and the token by which it knows the caller."""

    address: Address
    token: str | None = field(default=None, repr=False)

    @classmethod
    def at(
        cls,
        server: str,
        token: str | None = None,
        tls: bool = False,
        roots: str | os.PathLike[str] | None = None,
    ) -> "Remote":
        """The arena at `"host:port"`. `roots`, a file of certificates to trust, implies `tls`.

        What is left out comes from `ARENA_TOKEN`, `ARENA_TLS` and `ARENA_TLS_ROOTS`.
        """
        if not _SERVER.fullmatch(server := server.strip()):
            raise InputError(f'a server is HOST:PORT, as in localhost:50051, not "{server}"')
        token = (token or os.environ.get("ARENA_TOKEN", "")).strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError("the token has a space or an odd character in it; copy it again")
        if roots := roots or os.environ.get("ARENA_TLS_ROOTS"):
            try:
                ssl.create_default_context(cafile=roots)
            except OSError as error:
                raise InputError(f"cannot read certificates from {roots}: {error}") from None
        if (switch := os.environ.get("ARENA_TLS", "").strip()) not in ("", "0", "1"):
            raise InputError(f'ARENA_TLS is 1 or 0, not "{switch}"')
        tls = tls or bool(roots) or switch == "1"
        return cls(Address(server, tls, Path(roots) if roots else None), token or None)

    def warn_of_plain_text(self) -> None:
        if self.token and not (self.address.tls or self.address.local):
            print("Without --tls, your token crosses the network in plain text.", file=sys.stderr)

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    @contextmanager
    def calling(self) -> Iterator[grpc.Channel]:
        """A channel on which a refusal is an `InputError`, and any other failure a `HostError`."""
        try:
            with self.address.blocking_channel() as channel:
                yield channel
        except grpc.RpcError as error:
            if error.code() in _REFUSALS:
                raise InputError(error.details()) from None
            raise HostError(self._explain(error)) from None

    def _explain(self, error: grpc.RpcError) -> str:
        server, details = self.address.server, error.details()
        if error.code() != grpc.StatusCode.UNAVAILABLE:
            return f"the arena at {server} failed: {details}"
        if self.address.ping_seconds:  # The server named that interval, so it was there.
            return f"lost the connection to {server} ({details})"
        if self.address.tls:
            tls = "a certificate that this machine trusts (--tls-roots names one)"
        else:
            tls = "TLS off (else add --tls)"
        return f"no answer from {server}; is an arena there, with {tls}? ({details})"
