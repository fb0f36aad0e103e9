"""What a bot tells the user who started it, such as what it read from a table."""

import sys
from collections.abc import Iterable, Mapping

from arena_proto.messages import Hello
from arena_server.model.escaping import printable


def show_notes(hellos: Iterable[Hello]) -> None:
    """Print each note on standard error, once, though a sweep reads one table many times."""
    for note in dict.fromkeys(note for hello in hellos for note in hello.notes):
        print(printable(note), file=sys.stderr)


def arm_names(hellos: Mapping[str, Hello]) -> dict[str, tuple[str, ...]]:
    """The names that strategies give the arms, by the id of each strategy that gives any."""
    return {id: hello.arm_names for id, hello in hellos.items() if hello.arm_names}
