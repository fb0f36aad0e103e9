"""`arena list`."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Annotated, Any

import typer

from arena_proto.errors import InputError, suggest
from arena_proto.spec import render


def list_built_ins(
    name: Annotated[str | None, typer.Argument(help="Describe this one in full.")] = None,
) -> None:
    """List the learners, adversaries and delays, with their parameters."""
    from arena_adversaries.delays import DELAYS
    from arena_adversaries.losses import ADVERSARIES
    from arena_clients.learners import LEARNERS

    catalogs = LEARNERS, ADVERSARIES, DELAYS
    known = [each for catalog in catalogs for each in catalog.names()]
    if name and name not in known:
        raise InputError(f'nothing is called "{name}"; {suggest(name, known)}')
    for catalog in catalogs:
        if not name:
            print(f"{catalog.group.capitalize()}\n")
        for each in catalog.names():
            if name in (None, each) and (make := catalog.find(each)):
                about = inspect.getdoc(make) or ""
                spec = call(each, make)
                print(textwrap.fill(spec, 100, initial_indent="  ", subsequent_indent=" " * 8))
                shown = about if name else about.partition("\n")[0]
                print(textwrap.indent(shown, " " * 6), end="\n\n")


def call(name: str, make: Callable[..., Any]) -> str:
    """The spec that names every parameter, with its default."""
    parameters = [
        str(p.replace(annotation=p.empty))  # It keeps the stars of *args and **kwargs.
        if p.default is p.empty
        else f"{p.name}={render(p.default)}"
        for p in inspect.signature(make).parameters.values()
    ]
    return f"{name}({', '.join(parameters)})" if parameters else name
