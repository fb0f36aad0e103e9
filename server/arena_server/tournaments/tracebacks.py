"""Showing users why their own bots crashed."""

import sys
from collections.abc import Iterable

from arena_proto.escaping import printable
from arena_server.model.pairings import Pairing
from arena_server.model.results import Result


class Tracebacks:
    """Prints each distinct crash once, however many matches it ends."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, str]] = set()

    def show(self, pairing: Pairing, results: Iterable[Result]) -> None:
        for fault in (fault for result in results for fault in result.faults if fault.details):
            label = getattr(pairing, fault.seat).label
            crash = label, fault.details.removesuffix(fault.reason + "\n")
            if crash not in self._shown:
                self._shown.add(crash)
                heading = f"The {fault.seat} {label} crashed in round {fault.round}:"
                lines = heading, *fault.details.splitlines()  # A sandboxed bot wrote these.
                print(*map(printable, lines), sep="\n", file=sys.stderr)
