"""The options of every command that calls a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from arena_clients.remote import Remote


_SERVER = typer.Option(metavar="HOST:PORT", envvar="ARENA_SERVER", help="The contest's server.")

Server = Annotated[str, _SERVER]
OptionalServer = Annotated[str | None, _SERVER]
Token = Annotated[
    str | None,
    typer.Option("--token", metavar="TOKEN", help="Yours, from the host.  [env var: ARENA_TOKEN]"),
]
Tls = Annotated[bool, typer.Option("--tls", help="The server uses TLS.  [env var: ARENA_TLS=1]")]
TlsRoots = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Trust these certificates, and imply --tls.  [env var: ARENA_TLS_ROOTS]",
    ),
]


def reach(server: str, token: str | None, tls: bool, roots: Path | None) -> "Remote":
    from arena_clients.remote import Remote

    remote = Remote.at(server, token, tls, roots)
    remote.warn_of_plain_text()
    return remote
