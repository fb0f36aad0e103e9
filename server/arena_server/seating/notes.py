"""What a bot tells the user who started it, such as what it read from a table."""

import sys
from collections.abc import Iterable

from arena_proto.escaping import printable
from arena_proto.messages import Hello


def show_notes(hellos: Iterable[Hello]) -> None:
    """Print each note on standard error, once, though a sweep reads one table many times."""
    for note in dict.fromkeys(note for hello in hellos for note in hello.notes):
        print(printable(note), file=sys.stderr)
