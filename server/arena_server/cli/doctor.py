"""`arena doctor`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_proto.errors import HostError, InputError
from arena_proto.escaping import printable
from arena_server.cli import hosting, options, remote

if TYPE_CHECKING:
    from arena_clients.remote import Remote


def doctor(
    file: hosting.ContestFile = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The store's folder.  [default: this one]")
    ] = None,
    sandbox: hosting.SandboxName = None,
    workers: options.Workers = None,
    server: remote.OptionalServer = None,
    token: remote.Token = None,
    tls: remote.Tls = False,
    tls_roots: remote.TlsRoots = None,
) -> None:
    """Test that this machine has what a host or an entrant needs. Exits 1 if anything fails."""
    from arena_server.doctor.checks import HostMachine, check_match
    from arena_server.model.refusals import check_counts
    from arena_server.processes.room import cores
    from arena_server.store import disk

    check_counts(workers=workers)
    arena = remote.reach(server, token, tls, tls_roots) if server else None
    passed = [_try("match", check_match)]
    if arena and not (file or store or sandbox):
        _print("skipped", "hosting", "an entrant needs none of it; add --store DIR to try it")
    else:
        machine, folder = HostMachine(file, store, sandbox, workers or cores()), store or Path()
        passed.append(confined := _try("sandbox", machine.check_sandbox))
        if confined:
            passed.append(_try("languages", machine.check_languages))
        else:
            _print("skipped", "languages", "they need the sandbox")
        passed += [
            _try("open files", machine.check_open_files),
            _try("store", machine.check_store),
            _try("disk space", lambda: disk.check_space(folder)),
            _try("local disk", lambda: disk.check_local(folder)),
            _try("locks", lambda: disk.check_locks(folder)),
        ]
    if arena is None:
        _print("skipped", "server", "name one with --server or ARENA_SERVER")
    else:
        passed.append(reached := _try("server", lambda: _check_server(arena)))
        if reached and arena.token:
            passed.append(_try("token", lambda: _check_token(arena)))
        elif reached:
            _print("skipped", "token", "give yours with --token or ARENA_TOKEN")
        else:
            _print("skipped", "token", "it needs the server")
    raise typer.Exit(not all(passed))


def _check_server(arena: "Remote") -> str:
    from arena_clients.lobby import published

    offer = published(arena)
    takes = f", which takes {', '.join(offer.languages)}" if offer.languages else ""
    return f'{arena.address.server} hosts "{offer.name}"{takes}'


def _check_token(arena: "Remote") -> str:
    from arena_clients.entering import status

    return f'the server knows you as "{status(arena).entrant}"'


def _try(name: str, check: Callable[[], str | None]) -> bool:
    try:
        found = check()
    except (InputError, HostError, OSError) as error:
        _print("FAILED", name, str(error))
        return False
    _print("ok" if found else "skipped", name, found or "this system does not tell")
    return True


def _print(mark: str, name: str, text: str) -> None:
    print(f"{mark:<8} {name:<11} {printable(text)}", flush=True)
