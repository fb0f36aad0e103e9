"""The classes of a seat that a bot's files define, as far as parsing can tell. Nothing is run."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from arena_proto.neighbours import parse_python
from arena_proto.rules import ADVERSARY, LEARNER, Seat

PARSED_BYTES = 128 * 2**10
"""Python's parser can take a thousand times a file's size in memory, so it gets no more in all."""

_SDKS = {LEARNER: "arena_clients", ADVERSARY: "arena_adversaries"}


@dataclass(frozen=True)
class BotClass:
    """It is `plain` if its first base is named after the seat, as `Learner` and `LaneLearner` are.

    One that is not, such as `class Mine(Exp3)`, is more often an opponent kept for practice.
    """

    script: str
    name: str
    plain: bool


def parse_scripts(files: Mapping[str, bytes]) -> dict[str, ast.Module | None]:
    """Each `.py` file that may define a class. None is for one that is broken or too large."""
    scripts = [name for name in files if name.endswith(".py") and b"class" in files[name]]
    trees, room = {}, PARSED_BYTES
    for name in sorted(scripts, key=lambda name: ("/" in name, len(files[name]))):
        fits = len(files[name]) <= room
        # As text, or the file could name any codec for this process to run.
        trees[name] = parse_python(files[name].decode("utf-8-sig", "replace")) if fits else None
        room -= len(files[name]) * fits
    return trees


def bot_classes(seat: Seat, trees: Mapping[str, ast.Module | None]) -> list[BotClass]:
    """The top-level classes that descend from a class of the seat's SDK, going by names."""
    parsed = {script: tree for script, tree in trees.items() if tree}
    heirs: dict[str, list[BotClass]] = {}
    for script, tree in parsed.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and (bases := [*map(_dotted, node.bases)]):
                heir = BotClass(script, node.name, bases[0][-1].endswith(seat.title()))
                for word in {word for base in bases for word in (base[0], base[-1])}:
                    heirs.setdefault(word, []).append(heir)
    names = [seat.title(), f"Lane{seat.title()}"]
    names += [name for tree in parsed.values() for name in _imported(tree, _SDKS[seat])]
    found: list[BotClass] = []
    while names:
        found += (generation := heirs.pop(names.pop(), []))
        names += [heir.name for heir in generation]
    return list(dict.fromkeys(found))


def _dotted(base: ast.expr) -> list[str]:
    """The words of a base class, as in `arena_clients.Learner`."""
    words = []
    while isinstance(base, ast.Attribute):
        words.append(base.attr)
        base = base.value
    return [base.id if isinstance(base, ast.Name) else "", *reversed(words)]


def _imported(tree: ast.Module, package: str) -> Iterator[str]:
    """The names that `tree` binds to `package`, or to something in it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                source = node.module if isinstance(node, ast.ImportFrom) else alias.name
                if (source or "").partition(".")[0] == package:
                    yield alias.asname or alias.name.partition(".")[0]
