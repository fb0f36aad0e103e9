"""A Python bot that comes as a whole folder of files, as entrants hand one in."""

import hashlib
import unicodedata
from collections.abc import Mapping
from itertools import pairwise, takewhile
from pathlib import PurePosixPath

from arena_proto.errors import InputError, suggest
from arena_proto.escaping import printable
from arena_proto.files import is_litter
from arena_proto.rules import Seat
from arena_proto.spec import StrategyKind, split_target
from arena_server.strategies.classes import bot_classes, parse_scripts
from arena_server.strategies.strategy import Strategy

FOLDER = "/submission"

_NAME_BYTES, _PATH_BYTES = 255, 1024


def from_files(seat: Seat, files: Mapping[str, bytes], main: str | None = None) -> Strategy:
    """The bot in `files`, which have relative names. Nothing is imported.

    `main` names its file, as in "mine.py" or "mine.py:Class", where `find_main` could not tell.
    """
    named = unwrapped(files)
    target = main or find_main(seat, named)
    if (script := split_target(target)[0]) not in named:
        way_out = suggest(script[:60], named)  # Its time grows with the square of the length.
        raise InputError(f'there is no file "{printable(script)}"; {way_out}')

    identity = hashlib.sha256(f"{seat} {target}".encode())
    for name, data in named.items():
        identity.update(hashlib.sha256(name.encode()).digest() + hashlib.sha256(data).digest())
    return Strategy(
        seat=seat,
        id=identity.hexdigest()[:32],
        spec=StrategyKind.FILE.spec(f"{FOLDER}/{target}"),
        folder=FOLDER,
        files={f"{FOLDER}/{name}": data for name, data in named.items()},
    )


def checked_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """`files` in order and less litter, if any system can write them all inside one folder."""
    kept = {checked_name(name).parts: data for name, data in files.items() if not is_litter(name)}
    paths = sorted(kept)
    for path, following in pairwise(paths):
        if following[: len(path)] == path:
            raise InputError(f'"{"/".join(path)}" is the name of both a file and a folder')
    return {"/".join(path): kept[path] for path in paths}


def unwrapped(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """`checked_files`, out of the folder in which Finder and Explorer wrap what they compress."""
    kept = checked_files(files)
    levels = zip(*(name.split("/")[:-1] for name in kept), strict=False)
    wrappers = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {name.split("/", wrappers)[-1]: data for name, data in kept.items()}


def main_of(bot: Strategy) -> str:
    """The file, and perhaps the class, that plays in a bot made by `from_files`."""
    return str(bot.spec.args[0]).removeprefix(f"{bot.folder}/")


def relative_files(bot: Strategy) -> dict[str, bytes]:
    """The files of a bot made by `from_files`, by their names inside its folder."""
    return {name.removeprefix(f"{bot.folder}/"): data for name, data in bot.files.items()}


def find_main(seat: Seat, files: Mapping[str, bytes]) -> str:
    """The top-level file that holds the bot."""
    scripts = sorted(name for name in files if name.endswith(".py") and "/" not in name)
    if not scripts:
        raise InputError("there is no .py file at the top of the folder")
    if len(scripts) == 1 or "bot.py" in scripts:
        return "bot.py" if "bot.py" in scripts else scripts[0]
    trees = parse_scripts(files)
    classes = [each for each in bot_classes(seat, trees) if each.script in scripts]
    defining = {each.script for each in classes}
    plain = {each.script for each in classes if each.plain}
    unread = {name for name in scripts if name in trees and not trees[name]}
    # A file that cannot be parsed may well be the bot, whose author then needs to see the error.
    plain = plain or {name for name in unread if seat.title().encode() in files[name]}
    # main.py comes last, because it is as often a script for practice.
    for candidates in (plain, defining, {"main.py"} & set(scripts)):
        if len(candidates) == 1:
            return min(candidates)
    choices = ", ".join(sorted(defining or scripts)[:5])
    raise InputError(f"cannot tell which of {choices} holds the bot; call that one bot.py")


def checked_name(name: str) -> PurePosixPath:
    """`name`, if any system can write it inside a folder."""
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts or ":" in name:
        raise InputError(f"{name!r} is no name for a file inside a bot's folder")
    # Normalised, because macOS puts a no-break space in the name of each screenshot.
    if not unicodedata.normalize("NFKC", name).isprintable():
        raise InputError(f"the name {name!r} has a character that cannot be printed")
    if len(name.encode()) > _PATH_BYTES or any(len(p.encode()) > _NAME_BYTES for p in path.parts):
        raise InputError(f"the name {name[:40]!r}… is too long for a file")
    return path
